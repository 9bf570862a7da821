"""The usual baseline, for benchmarks."""

from dataclasses import dataclass

from sc_modules.core.confidence.estimate import Estimate
from sc_modules.core.voting import Tally


@dataclass(frozen=True)
class VoteShare:
    """The winner's share of the weight, times the share of samples that have a vote."""

    def estimate(self, tally: Tally) -> Estimate:
        return Estimate(tally.weighted_votes[0] / len(tally.samples) if tally.groups else 0.0)
