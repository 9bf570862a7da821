"""Find a wrapper's verdict among a prediction's outputs, whatever its prefix."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import dspy

from sc_modules.core.report import Report


class Verdict(NamedTuple):
    """A larger program may pass on any part of a verdict, or none, and a `ToolGate` has no report."""

    confidence: float | None
    is_flagged: bool
    report: Report | None

    @classmethod
    def among(cls, outputs: Mapping[str, Any], prefix: str | None = None) -> "Verdict":
        if prefix is None:
            prefix = _prefix(outputs)
        reports = (outputs.get(f"{prefix}consistency"), *outputs.values())
        report = next((one for one in reports if isinstance(one, Report)), None)
        confidence = outputs.get(f"{prefix}confidence", report and report.confidence)
        is_chance = isinstance(confidence, Real) and 0 <= float(confidence) <= 1
        is_flagged = outputs.get(f"{prefix}hallucination", report and report.hallucination) is True
        return cls(float(confidence) if is_chance else None, is_flagged, report)

    @property
    def tokens(self) -> int | None:
        """What the call would have cost with no cache."""
        cost = self.report and self.report.cost
        return cost.input_tokens + cost.output_tokens + cost.cached_tokens if cost else None


def outputs_of(prediction: object) -> dict[str, Any]:
    """Named as the wrapper names them. SIMBA passes None for a program that raised."""
    if isinstance(prediction, dspy.Example | Mapping):
        return dict(prediction.items())
    return {} if prediction is None else {"output": prediction}


def verdict_names(outputs: Mapping[str, Any]) -> list[str]:
    return [_prefix(outputs) + name for name in ("confidence", "hallucination", "consistency")]


def _prefix(outputs: Mapping[str, Any]) -> str:
    """Where the program has an output of the same name, ours is the longer one."""
    for suffix, kind in (("consistency", Report), ("hallucination", bool)):
        if names := [
            name for name, one in outputs.items() if name.endswith(suffix) and isinstance(one, kind)
        ]:
            return max(names, key=len).removesuffix(suffix)
    return ""
