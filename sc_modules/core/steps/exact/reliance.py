"""What becomes of a false result, which shows better than the words round it whether it was meant."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from sc_modules.core.steps.exact.assertion import is_disowned, is_plainly_said
from sc_modules.core.steps.exact.calculations import calculations
from sc_modules.core.steps.exact.chains import Chain, Link, chains
from sc_modules.core.steps.mentions import mentions

# Smaller whole numbers come up again by chance.
_LEAST_DISTINCTIVE = 13
_TEST_STEPS, _LONGEST_TEST = 4, 300
_AGAINST = re.compile(r" ?(?:=|≠|!=|\\neq?|(?:is|does) not(?: equal(?: to)?)?) ?")
_ATTRIBUTED = re.compile(
    r"\b(?:students?|pupils?|line|reads?|states?|stated|shows?|lists?|listed|printed|given|according)\b", re.I
)


class Reliance:
    """Where a rationale's values come up. Read only on a mismatch."""

    def __init__(self, question: str, steps: Sequence[str]) -> None:
        self._question, self._steps = question, steps

    def is_built_on(self, link: Link, chain: Chain, at: int) -> bool:
        """Whether step `at` gives a new value that later work takes up, and the true one never comes."""
        computed, stated = link.left.value, link.right.value
        if computed is None or stated is None or not link.right.is_number:
            return False
        if stated.denominator == 1 and abs(stated) < _LEAST_DISTINCTIVE:
            return False
        is_new = self._places.get(stated, [-1])[0] == at
        is_used = is_new and self._last_uses.get(stated, -1) > at and not self._comes(computed, at)
        return is_used and not is_disowned(chain, "".join(self._steps[at + 1 : at + 2]))

    def is_tested(self, link: Link, at: int) -> bool:
        """Whether its two sides are soon set against each other, as "4 + 9 = 16" is in "13 ≠ 16"."""
        sides = {link.left.value, link.right.value}
        return any(
            {left.value, right.value} == sides and _AGAINST.fullmatch(step, left.end, right.start)
            for step in self._steps[at + 1 : at + _TEST_STEPS]
            if len(step) <= _LONGEST_TEST and len(found := mentions(step)) == 2
            for left, right in [found]
        )

    def is_quoted(self, link: Link, chain: Chain, at: int) -> bool:
        """Whether the claim is the question's, and is only reported or is put right."""
        computed = link.left.value
        if computed is None or (computed, link.right.value) not in self._claimed:
            return False
        return bool(_ATTRIBUTED.search(chain.lead)) or self._comes(computed, at + 1)

    def _comes(self, value: Fraction, start: int) -> bool:
        return self._places.get(value, [-1])[-1] >= start

    @cached_property
    def _places(self) -> dict[Fraction, list[int]]:
        """The steps that mention each value. The question is -1."""
        places: dict[Fraction, list[int]] = {}
        for at, text in enumerate((self._question, *self._steps), -1):
            for mention in mentions(text):
                places.setdefault(mention.value, []).append(at)
        return places

    @cached_property
    def _last_uses(self) -> dict[Fraction, int]:
        steps, last = self._steps, len(self._steps) - 1
        uses = {
            value: at for at, step in enumerate(steps) for one in calculations(step) for value in one.operands
        }
        if is_plainly_said(steps[last][-600:], steps[last], ""):
            uses |= {mention.value: last for mention in mentions(steps[last])[-1:]}
        return uses

    @cached_property
    def _claimed(self) -> set[tuple[Fraction | None, Fraction | None]]:
        links = (link for chain in chains(self._question) for link in chain.links)
        return {(link.left.value, link.right.value) for link in links if not link.left.letters}
