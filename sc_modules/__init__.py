"""Tells an agent when not to trust its model."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sc_modules.catalogue import same_answer
    from sc_modules.core.answers import ByComparison, ByKey, Exact, extract_answer
    from sc_modules.core.report import Report
    from sc_modules.core.samples import Sample
    from sc_modules.core.steps.results import StepCheck
    from sc_modules.core.steps.verifier import Finding
    from sc_modules.errors import (
        CalibrationError,
        MetricError,
        MissingEvidenceError,
        StaleCalibrationWarning,
        TokenCapError,
        UnsupportedProgramError,
        UnusableReplyError,
    )
    from sc_modules.programs.calibration.calibrate import calibrate
    from sc_modules.programs.judge import LanguageJudge
    from sc_modules.programs.self_consistent import SelfConsistent
    from sc_modules.standalone import check_steps, equivalent, vote

__all__ = [
    "ByComparison",
    "ByKey",
    "CalibrationError",
    "Exact",
    "Finding",
    "LanguageJudge",
    "MetricError",
    "MissingEvidenceError",
    "Report",
    "Sample",
    "SelfConsistent",
    "StaleCalibrationWarning",
    "StepCheck",
    "TokenCapError",
    "UnsupportedProgramError",
    "UnusableReplyError",
    "calibrate",
    "check_steps",
    "equivalent",
    "extract_answer",
    "same_answer",
    "vote",
]

# Names load on first use, from the lightest module that has them, so that the core needs no DSPy.
_HOMES = (
    "errors",
    "core.steps.verifier",
    "core.samples",
    "core.answers",
    "catalogue",
    "standalone",
    "programs.judge",
    "programs.self_consistent",
    "programs.calibration.calibrate",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = (import_module(f"{__name__}.{home}") for home in _HOMES)
        globals()[name] = next(getattr(module, name) for module in modules if hasattr(module, name))
        return globals()[name]
