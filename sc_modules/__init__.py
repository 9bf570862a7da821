"""Tells an agent when not to trust its model."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sc_modules.catalogue import same_answer
    from sc_modules.core.answers import ByComparison, ByKey, Exact, extract_answer
    from sc_modules.core.gating import Decision, Rejection, ToolCall, ToolRule
    from sc_modules.core.gating.thresholds import tool_thresholds
    from sc_modules.core.report import Report
    from sc_modules.core.samples import Sample
    from sc_modules.core.steps.results import StepCheck
    from sc_modules.core.steps.verifier import Finding
    from sc_modules.errors import (
        BlockedCallError,
        CalibrationError,
        MetricError,
        MissingEvidenceError,
        StaleCalibrationWarning,
        TokenCapError,
        UnsupportedProgramError,
        UnusableReplyError,
    )
    from sc_modules.programs.agents.gated import gated
    from sc_modules.programs.agents.tool_gate import ToolGate
    from sc_modules.programs.calibration.calibrate import calibrate
    from sc_modules.programs.judge import LanguageJudge
    from sc_modules.programs.self_consistent import SelfConsistent
    from sc_modules.sampling.routed_lm import RoutedLM
    from sc_modules.standalone import check_steps, equivalent, vote

__all__ = [
    "BlockedCallError",
    "ByComparison",
    "ByKey",
    "CalibrationError",
    "Decision",
    "Exact",
    "Finding",
    "LanguageJudge",
    "MetricError",
    "MissingEvidenceError",
    "Rejection",
    "Report",
    "RoutedLM",
    "Sample",
    "SelfConsistent",
    "StaleCalibrationWarning",
    "StepCheck",
    "TokenCapError",
    "ToolCall",
    "ToolGate",
    "ToolRule",
    "UnsupportedProgramError",
    "UnusableReplyError",
    "calibrate",
    "check_steps",
    "equivalent",
    "extract_answer",
    "gated",
    "same_answer",
    "tool_thresholds",
    "vote",
]

# Names load on first use, from the lightest module that has them, so that the core needs no DSPy.
_HOMES = (
    "errors",
    "core.steps.verifier",
    "core.samples",
    "core.answers",
    "core.gating",
    "core.gating.thresholds",
    "catalogue",
    "standalone",
    "programs.judge",
    "programs.self_consistent",
    "programs.agents.gated",
    "programs.agents.tool_gate",
    "sampling.routed_lm",
    "programs.calibration.calibrate",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = (import_module(f"{__name__}.{home}") for home in _HOMES)
        globals()[name] = next(getattr(module, name) for module in modules if hasattr(module, name))
        return globals()[name]
