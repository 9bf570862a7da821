"""Published rules. Like their sources, they look only at the answers' counts."""

import math
from dataclasses import dataclass
from itertools import count

from sc_modules.core.voting import Tally

ALL = 1 << 30


@dataclass(frozen=True)
class Fixed:
    """All of `max_samples`, in one wave."""

    def more(self, tally: Tally) -> int:
        return ALL


@dataclass(frozen=True)
class AdaptiveConsistency:
    """With top counts a and b, stop when P(x > 1/2) >= `certainty` for x ~ Beta(a + 1, b + 1).

    From Aggarwal et al. They draw one sample at a time. Waves of the fewest samples that could end the
    vote stop at the same sample, and wait less.
    """

    certainty: float = 0.95

    def __post_init__(self) -> None:
        if not 0.5 < self.certainty < 1:
            raise ValueError("certainty must be between 0.5 and 1.")

    def more(self, tally: Tally) -> int:
        a, b = tally.top_counts
        return next(extra for extra in count() if chance_of_majority(a + extra, b) >= self.certainty)


def chance_of_majority(a: int, b: int) -> float:
    """P(x > 1/2) for x ~ Beta(a + 1, b + 1): the chance of more than b heads in a + b + 1 tosses."""
    tosses = a + b + 1
    return 1 - sum(math.comb(tosses, heads) for heads in range(b + 1)) / (1 << tosses)


@dataclass(frozen=True)
class EarlyStopping:
    """ESC, from Li et al.: draw windows of samples, and stop at the first unanimous one."""

    window: int = 5

    def __post_init__(self) -> None:
        if self.window < 2:
            raise ValueError("window must be at least 2.")

    def more(self, tally: Tally) -> int:
        drawn = len(tally.samples)
        if not drawn or drawn % self.window:
            return self.window - drawn % self.window
        latest = set(range(drawn - self.window, drawn))
        return 0 if any(latest <= set(group.members) for group in tally.groups) else self.window


@dataclass(frozen=True)
class ConSol:
    """Wald's test that the leader beats the runner-up with probability `p1` rather than 1/2, from Lee et al.

    It stops when a log(2 p1) + b log(2 - 2 p1) >= log((1 - beta) / alpha). By default, that is a lead of 3.
    """

    p1: float = 0.5001
    alpha: float = 0.05
    beta: float = 0.949976

    def __post_init__(self) -> None:
        if not (0.5 < self.p1 < 1 and 0 < self.alpha < 1 - self.beta < 1):
            raise ValueError("p1 must be between 0.5 and 1, and 0 < alpha < 1 - beta < 1.")

    def more(self, tally: Tally) -> int:
        a, b = tally.top_counts
        needed = math.log((1 - self.beta) / self.alpha) - b * math.log(2 - 2 * self.p1)
        return max(0, math.ceil(needed / math.log(2 * self.p1)) - a)
