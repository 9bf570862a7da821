"""Whether a stated result is the computed one, rounded."""

import re
from fractions import Fraction
from typing import Literal, TypeAlias

from sc_modules.core.steps.exact.chains import Link
from sc_modules.core.steps.exact.sides import Side, source, tree
from sc_modules.core.steps.exact.values import same, value

Nearness: TypeAlias = Literal["right", "near", "wrong"]

_SAYS_SO = re.compile(
    r"round|nearest|approx|about|estimat|roughly|whole|full|complete|at least|at most", re.I
)
_ROUGH, _CARRIED, _LAST_DIGITS = Fraction(1, 20), Fraction(3, 100), Fraction(3, 1000)
_FLOAT_ERROR = Fraction(1, 10**12)
_MOST_DECIMALS = 8


def nearness(
    link: Link, computed: Fraction, stated: Fraction, surroundings: str, scale: Fraction
) -> Nearness:
    """`scale` is what the right side's value was multiplied by, to give `stated`."""
    if same(computed, stated):
        return "right"
    gap, is_rough = abs(computed - stated), link.relation == "≈"
    share = gap / max(abs(computed), abs(stated))
    last_place = _slack(link.right, least_places=1) * scale
    if gap < last_place or (last_place and share < _FLOAT_ERROR):
        return "right" if link.right.is_number or is_rough else "near"
    if not last_place and link.right.is_number and "/" not in link.right.text:
        says_so = is_rough or bool(_SAYS_SO.search(surroundings))
        place = scale / 100 if "%" in link.right.text else scale
        if gap < place:
            return "right" if says_so and stated else "near"
        digits = re.sub(r"\D", "", link.right.text)
        if says_so and gap <= place * 10 ** (len(digits) - len(digits.rstrip("0"))) / 2 and stated:
            return "right" if is_rough else "near"
    is_long = bool(last_place) and (computed / last_place).denominator != 1
    # Pi may have been taken as 3.14 or 22/7.
    if (is_rough and share < _ROUGH) or ((is_long or "pi" in link.left.text) and share < _LAST_DIGITS):
        return "near"
    return "near" if share < _CARRIED and gap <= last_place + _slack(link.left, least_places=2) else "wrong"


def _slack(side: Side, least_places: int) -> Fraction:
    """How far the value moves if each decimal is out by one in its last place."""
    exact, total = side.value, Fraction(0)
    decimals = [
        (at, found)
        for at, token in enumerate(side.tokens)
        if token.kind == "n" and (found := re.search(r"\.(\d+)(?!.*\\)", token.text))
    ]
    for at, found in decimals[:_MOST_DECIMALS]:
        places = len(found[1])
        is_exact = least_places > 1 and places <= 2 and found[1][-1] in "05"
        if places < least_places or is_exact or exact is None:
            continue
        token = side.tokens[at]
        # A 5 after the last digit moves it by half a place.
        nudged = token._replace(text=f"{token.text[: found.end()]}5{token.text[found.end() :]}")
        moved = value(tree(source([*side.tokens[:at], nudged, *side.tokens[at + 1 :]])))
        total += 0 if moved is None else 2 * abs(moved - exact)
    return total
