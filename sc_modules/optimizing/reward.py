"""A DSPy metric that rewards being right, calibrated and cheap."""

import inspect
from dataclasses import KW_ONLY, dataclass
from typing import Any

import dspy

from sc_modules.optimizing.feedback import Review
from sc_modules.optimizing.labels import matches_labels
from sc_modules.optimizing.stages import all_steps
from sc_modules.optimizing.verdicts import Verdict, outputs_of
from sc_modules.programs.calibration.grading import Grader, Metric
from sc_modules.programs.rehearsal import is_rehearsing
from sc_modules.sampling.run import TraceStep


@dataclass(frozen=True)
class Reward:
    """With r = 1 for a right answer and 0 for a wrong one, a call of confidence c that took t tokens scores

        (1 - calibration - cost) * r  +  calibration * (1 - (c - r)^2)  +  cost * r * tokens / (tokens + t)

    The middle term is the Brier score, so the best c is the true chance. Only a right answer earns the last,
    so giving up early doesn't pay.
    """

    metric: Metric = matches_labels
    """Says whether a prediction is right."""
    _: KW_ONLY
    metric_threshold: float | None = None
    """The lowest score of `metric` that is right, if it gives more than 0 and 1."""
    calibration: float = 0.2
    cost: float = 0.1
    tokens: int = 2000
    """A call of this many input and output tokens earns half of `cost`."""
    feedback: bool = False
    """Whether every score comes with its feedback, for SIMBA. GEPA gets it in any case."""
    prefix: str | None = None
    """The wrapper's, if the program returns its confidence alone."""

    def __post_init__(self) -> None:
        if not callable(self.metric):
            raise TypeError("metric must be a function of an example and a prediction.")
        if not (self.calibration >= 0 and self.cost >= 0 and self.calibration + self.cost < 0.5):
            raise ValueError(
                "calibration and cost must be 0 or more and add up to less than 0.5, "
                "so that a right answer always outscores a wrong one."
            )
        if not 0 < self.tokens < float("inf"):
            raise ValueError("tokens must be a positive number.")

    def __call__(
        self,
        example: dspy.Example,
        prediction: Any,
        trace: list[Any] | None = None,
        pred_name: str | None = None,
        pred_trace: list[Any] | None = None,
    ) -> float | bool | dspy.Prediction:
        """The score; with a `trace`, whether it is fit for a demo; with a `pred_name`, feedback too."""
        outputs = outputs_of(prediction)
        verdict = Verdict.among(outputs, self.prefix)
        is_right, remark = self._graded(example, prediction) if outputs else (False, None)
        if trace is not None and pred_name is None:
            return is_right and all(step.verdict != "refuted" for step in all_steps(trace, verdict.report))
        score = self._score(is_right, verdict)
        if pred_name is None and not self.feedback:
            return score
        review = Review(example, outputs, verdict, is_right, remark)
        stage = TraceStep(*pred_trace[0]) if pred_trace and len(trace or ()) > 1 else None
        return dspy.Prediction(score=score, feedback=review.text(trace or pred_trace or (), stage))

    def _score(self, is_right: bool, verdict: Verdict) -> float:
        if is_rehearsing():
            # A lone sample's confidence says nothing of the deployed vote's.
            honesty = float(is_right and not verdict.is_flagged)
        else:
            # An answer that comes with no doubt is asserted, so leaving the confidence out never pays.
            honesty = 1 - ((1 if verdict.confidence is None else verdict.confidence) - is_right) ** 2
        thrift = 0 if verdict.tokens is None else self.tokens / (self.tokens + verdict.tokens)
        return is_right * (1 - self.calibration - self.cost + self.cost * thrift) + self.calibration * honesty

    def _graded(self, example: dspy.Example, prediction: object) -> tuple[bool, str | None]:
        """Whether it is right, and the metric's own feedback. With no trace, it grades alike for everyone."""
        result = self.metric(example, prediction, *[None] * (_required(self.metric) - 2))
        is_right = Grader(lambda *_: result, self.metric_threshold).is_right(example, {})
        return is_right, outputs_of(result).get("feedback")


def _required(metric: Metric) -> int:
    """A metric that was written for one optimizer may have no defaults for the rest of its arguments."""
    parameters = inspect.signature(metric).parameters.values()
    return sum(one.default is one.empty and one.kind <= one.POSITIONAL_OR_KEYWORD for one in parameters)
