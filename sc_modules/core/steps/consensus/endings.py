"""The number that a solution ends at."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sc_modules.core.answers.extraction import extract_answer
from sc_modules.core.answers.texts import read
from sc_modules.core.steps.consensus.derivations import LARGEST, rounded, values_of
from sc_modules.core.steps.mentions import mentions

_FORMULA = re.compile(r"[\\^+]|[\d)] ?[-*/] ?[\d(]|\d[a-z]\b")
_CLOSING_STEPS = 2
_LONGEST_FORMULA = 200
_ROUNDING = 0.02


class Ending(NamedTuple):
    value: float
    announced: bool
    """Marked as the answer, and not merely the last thing derived."""
    closing: frozenset[float]
    """Every number that could be the answer, in each of its forms."""
    numbers: int

    def agrees_with(self, other: "Ending") -> bool:
        if self.value in other.closing and other.value in self.closing:
            return True
        pairs = ((self, other), (other, self))
        return any(_is_another_form(one.value, of=another) for one, another in pairs)


def ending_of(steps: Sequence[str], order: Mapping[float, int]) -> Ending | None:
    """None for an answer that is no number. `order` ranks values by when they were last derived."""
    for step in reversed([step for step in steps if step][-_CLOSING_STEPS:]):
        answer = (extract_answer(step) or "").rpartition("=")[2]
        if _FORMULA.search(answer):
            number = read(answer).number if len(answer) <= _LONGEST_FORMULA else None
            numbers = [] if number is None or abs(number) > LARGEST else [[rounded(number)]]
        else:
            numbers = [values_of(one) for one in mentions(answer or step) if answer or not one.worded]
        if numbers:
            value = max((forms[0] for forms in reversed(numbers)), key=lambda value: order.get(value, -1))
            closing = frozenset(form for forms in numbers for form in forms)
            return Ending(value, bool(answer), closing, len(numbers))
        if answer:
            break
    return None


def _is_another_form(value: float, of: Ending) -> bool:
    """0.25 is a form of 25%, 33.3 of 33.33, and 7 of the answer "7 red and 21 blue"."""
    if value in of.closing and (of.announced or value == rounded(of.value / 100)):
        return True
    is_rounded = not value.is_integer() and value in (round(of.value, 1), round(of.value, 2))
    return is_rounded and math.isclose(value, of.value, rel_tol=_ROUNDING)
