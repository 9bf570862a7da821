"""Several voters as one."""

from collections.abc import Sequence
from dataclasses import dataclass

from sc_modules.core.samples import Sample
from sc_modules.core.voting.voter import Voter, checked_weights


@dataclass(frozen=True)
class Combined:
    """Multiplies the voters' weights. Each sees only the samples to which those before it left some."""

    voters: Sequence[Voter]

    def weigh(self, samples: Sequence[Sample]) -> Sequence[float]:
        weights = [1.0] * len(samples)
        for voter in self.voters:
            left = [at for at, weight in enumerate(weights) if weight]
            own = checked_weights(voter, [samples[at] for at in left]) if left else []
            for at, weight in zip(left, own, strict=True):
                weights[at] *= weight
        return weights
