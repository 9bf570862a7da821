"""Scores for answers that are numbers. An answer that isn't one agrees with nothing."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction
from statistics import pvariance

from sc_modules.core.answers.by_type import reading_of
from sc_modules.core.scores.score import Score, lone_values, pair_share, pairs_within
from sc_modules.core.voting import Tally
from sc_modules.errors import MissingEvidenceError

_EPSILON = 1e-12


@dataclass(frozen=True)
class NumericAgreement:
    """The share of pairs with n_i = n_j (10) or, given a tolerance, with |n_i - n_j| < tolerance (17)."""

    tolerance: float = 0.0
    name: str = "numeric_agreement"

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance < math.inf:
            raise ValueError("tolerance must be finite and at least 0.")

    def score(self, tally: Tally) -> float:
        return pair_share(sum(map(self._pairs, _by_unit(self, tally))), tally)

    def _pairs(self, numbers: list[Fraction]) -> int:
        if not self.tolerance:
            return pairs_within(Counter(numbers).values())
        numbers, tolerance = sorted(numbers), Fraction(str(self.tolerance))
        return 2 * sum(bisect_left(numbers, number + tolerance) - at - 1 for at, number in enumerate(numbers))


@dataclass(frozen=True)
class NumericStability:
    """1 - variance / max(reference variance, epsilon) (16), at least 0, times the share that are numbers."""

    reference_variance: float | None = None
    """By default the square of the mean, which makes the score independent of scale."""
    name: str = "numeric_stability"

    def score(self, tally: Tally) -> float:
        units = _by_unit(self, tally)
        if len(units) != 1 or len(numbers := units[0]) < 2:
            return 0.0
        mean = sum(numbers, Fraction()) / len(numbers)
        reference = mean**2 if self.reference_variance is None else Fraction(self.reference_variance)
        unstable = min(Fraction(1), pvariance(numbers) / max(reference, Fraction(_EPSILON)))
        return float(1 - unstable) * len(numbers) / len(tally.samples)


def _by_unit(score: Score, tally: Tally) -> list[list[Fraction]]:
    """Numbers in different units aren't comparable. Bare ones go with the unit if there is just one."""
    readings = [reading_of(value) for value in lone_values(score, tally)]
    units: defaultdict[object, list[Fraction]] = defaultdict(list)
    conflict = len({reading.unit for reading in readings} - {None}) > 1
    for reading in readings:
        if reading.number is not None:
            units[conflict and reading.unit].append(reading.number)
    if readings and not units:
        raise MissingEvidenceError(f"The score {score.name!r} needs answers that are numbers, and none is.")
    return list(units.values())
