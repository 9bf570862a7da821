"""Reasoning-pruning perplexity consistency (Zhou et al., NeurIPS 2025)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sc_modules.core.samples import Sample
from sc_modules.core.voting.perplexity import once_a_path
from sc_modules.core.voting.voter import probabilities


@dataclass(frozen=True)
class RPC:
    """PC, normalised, without the paths that are below the mean and in the low part of a Weibull mixture."""

    def weigh(self, samples: Sequence[Sample]) -> Sequence[float]:
        # SciPy takes a while to import, and the default voter doesn't need it.
        from sc_modules.core.voting.weibull import high_posteriors

        chances = probabilities(self, samples)
        mean = math.fsum(chances) / len(chances)
        if min(chances) < max(chances):
            pairs = zip(chances, high_posteriors(chances), strict=True)
            chances = [0.0 if high < 0.5 and chance < mean else chance for chance, high in pairs]
        weights = once_a_path(samples, chances)
        total = math.fsum(weights)
        return [weight / (total or 1) for weight in weights]
