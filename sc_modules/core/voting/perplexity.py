"""Voters that trust the model's own probabilities (Zhou et al., NeurIPS 2025)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sc_modules.core.samples import Sample
from sc_modules.core.text import as_text
from sc_modules.core.voting.voter import probabilities


@dataclass(frozen=True)
class Perplexity:
    """PPL, or confidence-based filtering: the likeliest path has all the weight, which is its p."""

    def weigh(self, samples: Sequence[Sample]) -> Sequence[float]:
        chances = probabilities(self, samples)
        best = max(chances)
        return [chance if chance == best else 0.0 for chance in chances]


@dataclass(frozen=True)
class PerplexityConsistency:
    """PC: an answer's weight is the sum of p over its distinct paths."""

    def weigh(self, samples: Sequence[Sample]) -> Sequence[float]:
        return once_a_path(samples, probabilities(self, samples))


def once_a_path(samples: Sequence[Sample], weights: Sequence[float]) -> list[float]:
    """Copies of one path share its weight. With no rationale, log-probabilities tell paths apart."""
    taken = [(sample.rationale or sample.mean_logprob, as_text(sample.answer)) for sample in samples]
    copies = Counter(taken)
    return [weight / copies[path] for path, weight in zip(taken, weights, strict=True)]
