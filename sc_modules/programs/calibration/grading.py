"""Turn what a DSPy metric returns into right or wrong."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import dspy

from sc_modules.core.answers.records import plain
from sc_modules.core.text import as_text, one_line
from sc_modules.errors import MetricError

Metric: TypeAlias = Callable[..., object]


@dataclass(frozen=True)
class Grader:
    metric: Metric
    threshold: float | None

    def is_right(self, example: dspy.Example, outputs: dict[str, Any]) -> bool:
        try:
            with dspy.context(trace=[]):
                result = self.metric(example, dspy.Prediction(outputs))
        except Exception as error:
            problem = f"raised {type(error).__name__}: {error}"
            raise MetricError(_complaint(problem, example)) from error
        score = plain(result)
        score = score.get("score") if isinstance(score, Mapping) else score
        if not isinstance(score, Real) or math.isnan(score):
            problem = f"returned {result!r}, and must return a bool, a number, or a Prediction with a score"
            raise MetricError(_complaint(problem, example))
        if self.threshold is not None:
            return float(score) >= self.threshold
        if score not in (0, 1):
            problem = f"returned {score}, not 0 or 1. Give metric_threshold, the lowest score that is right"
            raise MetricError(_complaint(problem, example))
        return bool(score)


def _complaint(problem: str, example: dspy.Example) -> str:
    inputs = one_line(as_text(example.inputs().toDict()), 120)
    return f"On the example {inputs}, the metric {one_line(problem, 400).rstrip('.')}."
