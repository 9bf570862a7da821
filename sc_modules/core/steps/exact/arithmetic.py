"""Recompute the arithmetic that a step states."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from sc_modules.core.steps.exact.assertion import as_asserted
from sc_modules.core.steps.exact.calculations import EQUALITIES, is_numeric, running_total
from sc_modules.core.steps.exact.chains import ORDERS, Chain, Link, chains
from sc_modules.core.steps.exact.clocks import clock_findings
from sc_modules.core.steps.exact.conventions import Setting, is_shorthand, opens_clause
from sc_modules.core.steps.exact.conversions import conversion
from sc_modules.core.steps.exact.findings import DOUBT, overall, refuted, verified
from sc_modules.core.steps.exact.measures import size
from sc_modules.core.steps.exact.notes import miscopied, notes
from sc_modules.core.steps.exact.readings import Values, readings
from sc_modules.core.steps.exact.reliance import Reliance
from sc_modules.core.steps.exact.restatements import restatements
from sc_modules.core.steps.exact.rounding import nearness
from sc_modules.core.steps.exact.solver import RELATIONS
from sc_modules.core.steps.exact.values import same, value, written
from sc_modules.core.steps.verifier import Finding

_REMAINDER = re.compile(
    r"\W*(?:\w+ ){0,3}?(?:remainder|rem|R|r)(?: of| is)?[\s.:«»\x02\x03]*(\d{1,30})\b(?![./]\d| ?[-+*/^])"
)
_RELIED_ON = re.compile(r"\b(?:since|because|clearly|note that|know that)\W*$", re.I)
_DIFFERENCE = re.compile(r"difference|\b(?:more|fewer|less|needs?|gap|distance)\b", re.I)


@dataclass(frozen=True)
class Arithmetic:
    """Equalities and inequalities between numbers, with their rounding, percentages and units."""

    def verify(self, question: str, steps: Sequence[str]) -> list[Finding | None]:
        setting, reliance = Setting(question, steps), Reliance(question, steps)
        return [overall(_findings(steps, at, setting, reliance)) for at in range(len(steps))]


def _findings(
    steps: Sequence[str], at: int, setting: Setting, reliance: Reliance
) -> Iterator[Finding | None]:
    stated = chains(steps[at])
    for chain in (*stated, *restatements(stated), *notes(steps[at])):
        for link in chain.links:
            if not link.right.letters and is_numeric(link.left) and is_numeric(link.right):
                finding = _checked(link, chain, setting)
                if not finding or finding.verdict != "refuted" or reliance.is_built_on(link, chain, at):
                    yield finding
                elif reliance.is_quoted(link, chain, at) or reliance.is_tested(link, at):
                    yield DOUBT
                else:
                    yield as_asserted(finding, chain, steps, at)
    yield from miscopied(steps[at])
    yield from clock_findings(steps, at)


def _checked(link: Link, chain: Chain, setting: Setting) -> Finding | None:
    values = readings(link)
    if not values or link.relation == "≠" or {"am", "pm"} & {unit.lower() for unit in link.left.units}:
        return None
    if link.relation not in EQUALITIES:
        finding = _ordered(link, chain, values)
    elif link.left.is_number and link.right.is_number:
        finding = conversion(link, chain, setting)
    elif finding := _division(link, chain, values[0].stated):
        return finding if finding.verdict == "verified" or link.left.whole else DOUBT
    else:
        finding = _equality(link, chain, values)
    if not finding or finding.verdict != "refuted":
        return finding
    computed, stated, _ = values[0]
    is_sure = link.left.whole and link.right.whole and not setting.is_unusual
    is_test = link.right.is_number and len(chain.sides) == 2 and stated in setting.targets
    return finding if is_sure and not is_test and not setting.wraps(computed - stated, chain) else DOUBT


def _equality(link: Link, chain: Chain, values: Sequence[Values]) -> Finding | None:
    left, right = link.left, link.right
    nearnesses = [
        nearness(link, computed, stated, chain.surroundings, scale) for computed, stated, scale in values
    ]
    if "right" in nearnesses:
        return None if left.node == right.node else verified(f"{left.text} is {right.text}")
    if (total := running_total(link)) is not None:
        goes_on = right is not chain.sides[-1] and not left.is_number
        return verified(f"{left.text} is {written(total)}") if goes_on else DOUBT
    ends_label = (
        left is chain.sides[0] and not opens_clause(chain) and (link.relation == "is" or left.is_number)
    )
    if ends_label or (link.relation == "is" and not right.is_number):
        return None
    computed, stated, scale = values[0]
    is_distance = computed == -stated < 0 and _DIFFERENCE.search(chain.surroundings)
    if "near" in nearnesses or is_distance or is_shorthand(link, computed, stated) or _recovers(link, chain):
        return DOUBT
    if left.is_number:
        is_factorization = right is chain.sides[-1] and left.tokens[0].in_latex
        return refuted(f"{right.text} is {written(stated)}, not {left.text}") if is_factorization else DOUBT
    if not right.is_number:
        return refuted(f"{left.text} is {written(computed)}, but {right.text} is {written(stated)}")
    result = f"{written(100 * computed)}%" if "%" in right.text else written(computed / scale)
    return refuted(f"{left.text} is {result}, not {right.text}")


def _recovers(link: Link, chain: Chain) -> bool:
    """Whether the chain ends right, so that a slip in its middle does no harm."""
    at = chain.sides.index(link.right)
    # "9/4 < k < 9/2 ≈ 2.25 < k < 4.5" is really two chains.
    if {*chain.relations[:at]} & ORDERS and {*chain.relations[at:]} & ORDERS:
        return True
    numbers = [side.value for side in chain.sides if is_numeric(side)]
    first, last = numbers[0], numbers[-1]
    return len(numbers) > 2 and first is not None and last is not None and same(first, last)


def _division(link: Link, chain: Chain, quotient: Fraction) -> Finding | None:
    node = link.left.node
    if not node or node[0] not in ("/", "fraction") or link.right is not chain.sides[-1]:
        return None
    said, dividend, divisor = _REMAINDER.match(chain.after(80)), value(node[1]), value(node[2])
    if not said or not dividend or not divisor or dividend < 0 or quotient.denominator != 1:
        return None
    whole, rest = divmod(dividend, divisor)
    fact = f"{link.left.text} is {written(Fraction(whole))} with remainder {written(rest)}"
    if quotient * divisor + int(said[1]) == dividend:
        return verified(fact)
    return refuted(f"{fact}, not {link.right.text} with remainder {said[1]}")


def _ordered(link: Link, chain: Chain, values: Sequence[Values]) -> Finding | None:
    left, right = link.left, link.right
    if left.units or size(right.unit) or ("%" in left.text) != ("%" in right.text):
        return None
    claim, is_plain = f"{left.text} {link.relation} {right.text}", left.is_number and right.is_number
    if any(RELATIONS[link.relation](a, a if same(a, b) else b) for a, b, _ in values):
        return None if is_plain else verified(f"{claim} holds")
    # False inequalities mostly come from trying a candidate.
    if not _RELIED_ON.search(chain.lead):
        return DOUBT
    detail = f": it compares {written(values[0].computed)} with {written(values[0].stated)}"
    return refuted(f"{claim} is false{'' if is_plain else detail}")
