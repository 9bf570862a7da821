"""The options and the outputs that both wrappers share with the DSPy modules."""

from collections.abc import Mapping
from typing import Any

from sc_modules.core.report import Report
from sc_modules.programs.options import Options
from sc_modules.programs.self_consistent import SelfConsistent


def options_from(given: Mapping[str, Any]) -> Options:
    defaults = SelfConsistent.__init__.__kwdefaults__ or {}
    chosen = {name: given.get(name, default) for name, default in defaults.items()}
    # A LangChain reply can't be continued from a step.
    return Options.checked(**chosen | {"backtrack": False})


def verdict(prefix: str, report: Report | None) -> dict[str, Any]:
    """Plain data, which any checkpointer can store."""
    return {
        f"{prefix}confidence": float(report.confidence) if report else 0.0,
        f"{prefix}hallucination": bool(report.hallucination) if report else True,
        f"{prefix}consistency": report.model_dump(mode="json") if report else None,
    }
