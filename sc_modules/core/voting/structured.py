"""Voters that trust the most consistent steps (equation 25 of the structured self-consistency paper)."""

from collections.abc import Sequence
from dataclasses import dataclass

from sc_modules.core.samples import Sample
from sc_modules.core.voting.voter import path_scores


@dataclass(frozen=True)
class BestPath:
    """The path with the highest C_step + C_logic has all the weight."""

    def weigh(self, samples: Sequence[Sample]) -> Sequence[float]:
        scores = path_scores(self, samples)
        best = max(scores)
        return [float(score == best) for score in scores]


@dataclass(frozen=True)
class PathScore:
    """Each path weighs its C_step + C_logic."""

    def weigh(self, samples: Sequence[Sample]) -> Sequence[float]:
        return path_scores(self, samples)
