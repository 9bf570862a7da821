"""What calibrating learns, and how it judges a vote."""

import math
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from sc_modules.core.calibration.outcomes import Features
from sc_modules.core.confidence import UNCONFIRMED, ConfidenceModel, Estimate, Reason
from sc_modules.core.odds import logistic, logit
from sc_modules.core.voting import Tally

_Share = Annotated[float, Field(gt=0, lt=1)]
_SQUEEZED_ABOVE = 0.98


class Guarantee(BaseModel, frozen=True):
    """With probability 1 - `delta` over the examples, at most `risk` of unflagged answers are wrong."""

    risk: _Share
    delta: _Share
    examples: int
    """Those that it was tested on. Nothing that decides the flag was fitted on them."""
    passed: int
    """How many of them weren't flagged."""
    wrong: int
    """How many of those were wrong."""

    def __str__(self) -> str:
        return (
            f"at most {self.risk * 100:g}% of unflagged answers are wrong, with probability "
            f"{(1 - self.delta) * 100:g}% (of {self.examples} held-out examples, {self.passed} passed, "
            f"{self.wrong} of them wrong)"
        )


class Scale(BaseModel, frozen=True, allow_inf_nan=False):
    """Platt's map from a score to a chance. It keeps the order of scores, and so which answers pass."""

    slope: Annotated[float, Field(gt=0)] = 1.0
    shift: float = 0.0

    def chance(self, score: float) -> float:
        if not score:
            return 0.0
        chance = logistic(self.slope * logit(score) + self.shift)
        # A flat ceiling would merge scores from both sides of a threshold.
        chance = min(chance, (chance + _SQUEEZED_ABOVE) / 2)
        return chance if score > UNCONFIRMED else min(chance, UNCONFIRMED)


class Calibration(BaseModel, frozen=True, allow_inf_nan=False):
    version: Literal[1] = 1
    effort: Annotated[float, Field(gt=0)]
    model: ConfidenceModel
    scale: Scale
    cutoff: Annotated[float, Field(gt=UNCONFIRMED, lt=1)] | None = None
    """The lowest score that passes. None if the risk couldn't be met."""
    guarantee: Guarantee | None = None
    setup: dict[str, str] = {}
    """A digest of each thing that the examples' results depended on, by a name fit to show."""

    @property
    def min_confidence(self) -> float | None:
        return self.scale.chance(self.cutoff) if self.cutoff else None

    def chance(self, features: Features) -> float:
        return self.scale.chance(features.score(self.model))

    def estimate(self, tally: Tally) -> Estimate:
        if not (chance := self.chance(Features.of(tally))):
            return Estimate(0.0)
        reasons = self.model.estimate(tally).reasons
        rest = logit(chance) - math.fsum(reason.effect for reason in reasons)
        return Estimate(chance, (*reasons, Reason(text="how such votes fared on the examples", effect=rest)))

    def verdict(
        self, tally: Tally, default: Estimate, min_confidence: float, *, is_stale: bool
    ) -> tuple[Estimate, float]:
        """The confidence and its threshold, given those of the uncalibrated module.

        A stale calibration can only lower the confidence, and only flag more.
        """
        estimate, threshold = self.estimate(tally), self.min_confidence or min_confidence
        if not is_stale:
            return estimate, threshold
        lower = min(default, estimate, key=lambda one: one.chance)
        return lower, min_confidence if estimate.chance >= threshold else max(min_confidence, threshold)
