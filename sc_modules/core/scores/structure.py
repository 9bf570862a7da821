"""Scores of the samples' steps."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from sc_modules.core.scores.score import Score, pair_share
from sc_modules.core.steps.results import StepCheck
from sc_modules.core.voting import Tally
from sc_modules.errors import MissingEvidenceError


@dataclass(frozen=True)
class ProofConsistency:
    """The mean over ordered pairs of the share of one's claims that the other makes too (6, 12, 13)."""

    name: str = "proof_consistency"

    def score(self, tally: Tally) -> float:
        checks = _checks(self, tally)
        shares = ([step.agreement for step in one.steps if step.agreement is not None] for one in checks)
        return pair_share(math.fsum(map(fmean, filter(None, shares))) * (len(checks) - 1), tally)


@dataclass(frozen=True)
class ProofValidity:
    """The share of samples whose every step is verified (7). A step that couldn't be checked isn't valid."""

    name: str = "proof_validity"

    def score(self, tally: Tally) -> float:
        return sum(check.validity is True for check in _checks(self, tally)) / len(tally.samples)


@dataclass(frozen=True)
class WinningPath:
    """A measure of the returned sample's steps, such as its logical flow."""

    name: str
    measure: Callable[[StepCheck], float]

    def score(self, tally: Tally) -> float:
        checks = _checks(self, tally)
        returned = tally.winner or max(tally.samples, key=lambda sample: sample.path_score)
        return self.measure(returned.check or checks[0])


def _checks(score: Score, tally: Tally) -> list[StepCheck]:
    if checks := [sample.check for sample in tally.samples if sample.check]:
        return checks
    raise MissingEvidenceError(f"The score {score.name!r} needs checked steps, and no sample has any.")
