"""Equalities between two plain amounts, which claim something only if the unit changes."""

import re
from fractions import Fraction

from sc_modules.core.steps.exact.chains import Chain, Link
from sc_modules.core.steps.exact.conventions import Setting, opens_clause
from sc_modules.core.steps.exact.findings import DOUBT, refuted, verified
from sc_modules.core.steps.exact.measures import Measure, measure
from sc_modules.core.steps.exact.rounding import nearness
from sc_modules.core.steps.exact.sides import Side
from sc_modules.core.steps.exact.values import written
from sc_modules.core.steps.verifier import Finding

_QUALIFIED = re.compile(r" (?:of|per|an?|each|squared|cubed)\b")


def conversion(link: Link, chain: Chain, setting: Setting) -> Finding | None:
    left, right = link.left, link.right
    amount, stated = left.value, right.value
    if amount is None or stated is None:
        return None
    if ("%" in left.text) != ("%" in right.text):
        return verified(f"{left.text} is {right.text}") if amount == stated else None
    source, target = _measure(left), _measure(right)
    if not source or not target or source.dimension != target.dimension or source.size == target.size:
        return DOUBT if amount != stated and not (left.unit or right.unit) and opens_clause(chain) else None
    actual = amount * source.size / target.size
    unit = f" {right.unit.partition(' ')[0]}" if measure(right.unit) else " dollars"
    near = nearness(link, actual, stated, chain.surroundings, Fraction(1))
    if near == "right":
        return verified(f"{left.text} is {written(stated)}{unit}")
    is_exact = bool(source.system) and source.system == target.system and not setting.has_scale
    stands_alone = (left is not chain.sides[0] or opens_clause(chain)) and " " not in left.unit
    if (
        near == "wrong"
        and is_exact
        and stands_alone
        and link.relation != "is"
        and not _QUALIFIED.search(right.unit)
    ):
        return refuted(f"{left.text} is {written(actual)}{unit}, not {written(stated)}")
    return DOUBT


def _measure(side: Side) -> Measure | None:
    return measure(side.unit) or (measure("$") if side.text.startswith("$") else None)
