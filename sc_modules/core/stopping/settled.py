"""The default rule: stop when more samples are unlikely to change the answer."""

import math
from dataclasses import dataclass

from sc_modules.core.voting import Tally


@dataclass(frozen=True)
class Settled:
    effort: float = 1.0

    def more(self, tally: Tally) -> int:
        leader, *rivals = tally.weighted_votes or [0]
        lead = leader - max([len(tally.samples) - tally.votes, *rivals])
        margin = (2 + tally.is_guessable) * self.effort
        return max(0, math.ceil(margin - max(lead, 0) - 1e-9))
