"""A solution's siblings, each weighed by how likely it is to be right."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from sc_modules.core.steps.consensus.solutions import Solution

_Key = TypeVar("_Key", bound=Hashable)

# Siblings that are all unreliable don't add up to a consensus.
_UNHEARD = 0.15
_MOST_CLAIMS = 12


class Panel:
    def __init__(self, members: Iterable[tuple[Solution, float]]) -> None:
        self.members = list(members)
        """Each with the chance that it is right."""
        self._total = math.fsum(chance for _, chance in self.members) + _UNHEARD

    def __iter__(self) -> Iterator[tuple[Solution, float]]:
        """Each sibling with its share of the say."""
        return ((sibling, chance / self._total) for sibling, chance in self.members)

    def shares(self, held: Callable[[Solution], Iterable[_Key]]) -> defaultdict[_Key, float]:
        """For each thing that `held` lists, the share of the panel that holds it."""
        shares: defaultdict[_Key, float] = defaultdict(float)
        for sibling, share in self:
            for key in held(sibling):
                shares[key] += share
        return shares

    @cached_property
    def support(self) -> defaultdict[float, float]:
        """For each value, the share that gets it."""
        return self.shares(lambda sibling: sibling.derived)

    @property
    def best(self) -> float:
        return max((chance for _, chance in self.members), default=0.0)


def reliability_signals(siblings: Sequence[Solution]) -> list[dict[str, float]]:
    """For each sibling, the evidence on whether it is right. The solution under review has no say in it."""
    answers = Counter(sibling.answer for sibling in siblings)
    values = Counter(value for sibling in siblings for value in sibling.derived)
    commonest, count = values.most_common(), len(siblings)
    signals = []
    for sibling in siblings:
        votes = answers[sibling.answer] - 1
        rivals = max((n for answer, n in answers.items() if answer != sibling.answer), default=0)
        alone = sum(values[value] == 1 for value in sibling.derived) / max(len(sibling.derived), 1)
        missed = (n for value, n in commonest if not sibling.knows(value))
        # Most errors leave something out, so the longer of two derivations is more often right.
        lead = sum(
            (sibling.operations > other.operations) - (sibling.operations < other.operations)
            for other in siblings
            if other.answer != sibling.answer
        )
        signals.append(
            sibling.flaws
            | {
                "constant": 1.0,
                "log of the others": math.log(count),
                "log of votes for its answer": math.log1p(votes),
                "share for its answer": votes / count,
                "share for the leading rival answer": rivals / count,
                "share that goes past its answer": sum(other.goes_past(sibling) for other in siblings)
                / count,
                "values that it alone gets": alone * (count - 1) / count,
                "share that gets a value it misses": next(missed, 0) / count,
                "does more than its rivals": lead / count,
                "log of its claims": math.log1p(min(len(sibling.claims), _MOST_CLAIMS)),
            }
        )
    return signals
