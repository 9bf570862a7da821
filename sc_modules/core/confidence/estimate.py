"""The seam for confidence."""

from dataclasses import replace
from typing import NamedTuple, Protocol

from pydantic import BaseModel

from sc_modules.core.samples import Sample
from sc_modules.core.voting import Tally

DEFAULT_THRESHOLD = 0.7
UNCONFIRMED = 0.49
"""The most for a tie, a lone vote, or an answer that something was to confirm and didn't.

Under a half, so that `min_confidence=0.5` doesn't pass it."""


def unconfirmed(sample: Sample) -> Sample:
    """It keeps its vote, and can't make an answer pass."""
    return replace(sample, trust=min(sample.trust, UNCONFIRMED))


class Reason(BaseModel, frozen=True):
    text: str
    effect: float
    """What it adds to the log-odds of being right."""


class Estimate(NamedTuple):
    chance: float
    reasons: tuple[Reason, ...] = ()
    """Their effects add up to the log-odds of `chance`."""


class Estimator(Protocol):
    def estimate(self, tally: Tally) -> Estimate:
        """The chance that the tally's winner is right."""
