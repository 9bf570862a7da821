"""One solution before its siblings: the evidence against it, and the step to dispute."""

from collections import Counter
from collections.abc import Sequence, Set
from functools import cached_property

from sc_modules.core.steps.consensus.location import UNBACKED, location_signals
from sc_modules.core.steps.consensus.model import Model, Signals
from sc_modules.core.steps.consensus.panel import Panel, reliability_signals
from sc_modules.core.steps.consensus.solutions import Solution
from sc_modules.core.steps.consensus.wrongness import wrongness_signals

_CLEAR_MAJORITY = 0.75


def can_be_compared(ours: Solution, siblings: Sequence[Solution]) -> bool:
    """Whether this is a question with a number for an answer, which most of the siblings reach."""
    answering = [sibling for sibling in siblings if sibling.ending]
    return (
        bool(ours.ending and answering)
        and 2 * len(answering) >= len(siblings)
        and any(solution.is_quantitative for solution in (ours, *answering))
    )


class Hearing:
    def __init__(self, ours: Solution, siblings: Sequence[Solution], refuted: Set[int], model: Model) -> None:
        self.ours, self.siblings, self.refuted = ours, siblings, refuted
        # Sorted, so that the order of arrival can't break a tie.
        answering = sorted((one for one in siblings if one.ending), key=lambda one: tuple(one.steps))
        self.panel = Panel(
            zip(answering, map(model.chance_right, reliability_signals(answering)), strict=True)
        )
        rivals = [member for member in self.panel.members if not member[0].agrees_with(ours)]
        self.opposition = Panel(rivals) if rivals else self.panel
        """If our answer is wrong, then so are the siblings that share it, and they can't show where."""
        self.is_shared = 2 * len(rivals) <= len(answering)
        self.is_alone = len(rivals) == len(answering)

    @cached_property
    def wrongness(self) -> Signals:
        return wrongness_signals(self.ours, self.panel, bool(self.refuted))

    @cached_property
    def location(self) -> Sequence[Signals]:
        return location_signals(self.ours, self.opposition, self.refuted)

    @cached_property
    def leading_rival(self) -> tuple[float, int] | None:
        """The commonest other answer, and how many give it."""
        answers = Counter(
            one.ending.value for one, _ in self.panel if one.ending and not one.agrees_with(self.ours)
        )
        return next(iter(answers.most_common(1)), None)

    @property
    def is_outvoted(self) -> bool:
        """Whether none shares our answer, and nearly all agree on another."""
        _, votes = self.leading_rival or (0, 0)
        return self.is_alone and votes > 1 and votes >= _CLEAR_MAJORITY * len(self.siblings)

    def doubts(self, model: Model) -> list[float]:
        wrong = model.chance_wrong(self.wrongness)
        return [wrong * chance for chance in model.chances_first(self.location)]

    def disputed(self, doubts: Sequence[float], threshold: float) -> int | None:
        """The step most in doubt, unless a refutation already names it or an earlier one."""
        step = max(self._departures() or range(len(doubts)), key=doubts.__getitem__)
        is_doubtful = self.is_outvoted or doubts[step] >= threshold * (1 - sum(doubts))
        is_first = step < min(self.refuted, default=len(doubts))
        return step if is_doubtful and is_first and not self.is_shared else None

    def _departures(self) -> list[int]:
        """Against a clear majority, blame a value that none of them gets, or else a stop that comes early."""
        if not self.is_outvoted:
            return []
        steps = range(len(self.location))
        if unbacked := [at for at in steps if self.location[at].get(UNBACKED) or at in self.refuted]:
            return unbacked
        passing = sum(sibling.goes_past(self.ours) for sibling, _ in self.panel)
        stops_early = passing >= _CLEAR_MAJORITY * len(self.panel.members)
        return list(steps[max(self.ours.by_step, default=0) :]) if stops_early else []
