"""The seam for scores, and what several of them share."""

from collections.abc import Iterable
from typing import Protocol, runtime_checkable

from sc_modules.core.voting import Tally
from sc_modules.errors import MissingEvidenceError


@runtime_checkable
class Score(Protocol):
    @property
    def name(self) -> str:
        """Its key in the report."""

    def score(self, tally: Tally) -> float:
        """Failed samples are in the tally, and agree with nothing."""


def pair_share(agreeing_pairs: float, tally: Tally) -> float:
    """Out of the k(k - 1) ordered pairs. One sample has nothing to agree with, and scores 0."""
    k = len(tally.samples)
    return agreeing_pairs / (k * (k - 1)) if k > 1 else 0.0


def pairs_within(sizes: Iterable[int]) -> int:
    return sum(size * (size - 1) for size in sizes)


def lone_values(score: Score, tally: Tally) -> list[object]:
    """The answers of the samples that have a vote, for a score that takes one field."""
    answers = [sample.answer for sample in tally.samples if sample.failure is None]
    if any(len(answer) != 1 for answer in answers):
        raise MissingEvidenceError(f"The score {score.name!r} takes one field. The vote is on several.")
    return [value for answer in answers for value in answer.values()]
