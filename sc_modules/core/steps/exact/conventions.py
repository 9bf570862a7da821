"""The ways in which an equality that is false as ordinary arithmetic can still be meant, and true."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from sc_modules.core.answers.maths import subtrees
from sc_modules.core.answers.units import unit_name
from sc_modules.core.steps.exact.chains import Chain, Link, chains
from sc_modules.core.steps.exact.measures import conversions, measure
from sc_modules.core.steps.exact.sides import Side
from sc_modules.core.steps.exact.values import value

_OTHER_NUMBERS = re.compile(
    r"\bbases?[- ]\W{0,2}(?:\d|[a-z]\b|two|three|four|five|six|seven|eight|nine|twelve|sixteen)"
    r"(?!.{0,40}\b(?:height|altitude)\b)|binary(?! (?:class|search|tree|star|outcome|label|choice))|octal|"
    r"ternary|hexadecimal|\d\}?_\{?\d|\bxor\b|nim-|mathbb ?\{?[FZ]\}?(?:_|/)|\bGF\(|"
    r"finite field|characteristic \d|boolean|"
    r"tropical (?:semi|alg|arith|add|mult|geom|sum|prod)|concatenat|cryptarithm|"
    r"bitwise|wraps? around|wraparound|integer overflow|\bu?int(?:8|16|32|64)\b|"
    r"(?:operat(?:ion|or)|defin\w+).{0,120}[a-z] ?(?:\*|\\ast) ?[a-z]\W{0,3}(?:=|as|to)",
    re.I | re.S,
)
_MODULUS = re.compile(
    r"(?:mod(?:ulo|ulus)?|remainder.{0,80}?divided by)(?![a-z])[\s{}()$\\]*(\d{1,18}\b(?!\^))?", re.I
)
_CYCLES = (
    (re.compile(r"(?:units?|ones|last|final)\W* digit", re.I), 10),
    (re.compile(r"last (?:two|three|\d) digits|tens digit", re.I), 100),
    (re.compile(r"\b[ap]\.?m\b|o'clock|clock|midnight|noon", re.I), 12),
    (re.compile(r"°|degrees|\\circ", re.I), 360),
)
_OPENS_CLAUSE = re.compile(
    r"(?:^|[,:;⇒(]|\b(?:so|then|since|because|and|that|thus|hence|therefore|but|have|get|know|as|now|"
    r"calculate|compute|value of|result of|answer to))[\s\x02\x03]*$",
    re.I,
)
_DATE_SUM = re.compile(r"\d\d?/\d\d? [-+] \d+ (?:day|week)s? = \d\d?/\d\d?")
_SCALE_DRAWING = re.compile(r"\b(?:scale|map|model|blueprint|drawing|represents?)\b", re.I)


class Setting:
    """What the question and the rationale say about the arithmetic that they use. Read only on a mismatch."""

    def __init__(self, question: str, steps: Sequence[str]) -> None:
        self._question, self._steps = question, steps

    @cached_property
    def is_unusual(self) -> bool:
        """Whether it has another base, another field or an operation of its own."""
        return any(_OTHER_NUMBERS.search(text) for text in (self._question, *self._steps))

    @cached_property
    def has_scale(self) -> bool:
        return any(_SCALE_DRAWING.search(text) for text in (self._question, *self._steps))

    @cached_property
    def targets(self) -> set[Fraction | None]:
        """The 7 of "2x + 1 = 7". Trying a wrong candidate for x gives a false equality, but no mistake."""
        return {
            chain.sides[1].value
            for text in (self._question, *self._steps)
            for chain in chains(text)
            if len(chain.sides) == 2
            and chain.sides[0].letters
            and "o" in chain.sides[0].kinds
            and chain.sides[1].is_number
        }

    def is_modular(self, chain: Chain) -> bool:
        return bool(re.search(r"mod(?:ulo)?\b|\\equiv|≡", self._nearby(chain)))

    def _nearby(self, chain: Chain) -> str:
        return f"{self._question[:2000]} {chain.surroundings}"

    def wraps(self, gap: Fraction, chain: Chain) -> bool:
        """Whether two values this far apart may be the same, modulo something."""
        nearby = self._nearby(chain)
        moduli = [int(found[1] or 0) for found in _MODULUS.finditer(nearby)]
        moduli += [length for cue, length in _CYCLES if cue.search(nearby)]
        return any(not modulus or gap % modulus == 0 for modulus in moduli)


def opens_clause(chain: Chain) -> bool:
    """False for the "2 hours" of "the rest after 2 hours = 10 minutes", which ends a label."""
    return bool(_OPENS_CLAUSE.search(chain.lead))


def is_shorthand(link: Link, computed: Fraction, stated: Fraction) -> bool:
    """Whether the link may leave something unsaid: a whole, a change of unit, or what its nouns are worth."""
    left, right = link.left, link.right
    is_part = re.fullmatch(r"b?nond?u?|sbndbndu?", left.kinds) and re.search("/|frac", left.text)
    if is_part and 0 < computed < 1 <= stated:
        return True
    is_range = re.fullmatch(r"\d+-\d+", left.text) and (
        computed < 0 < stated or right.unit.startswith("hour")
    )
    is_carried = right.node and right.node[0] in ("+", "*") and right.node[2] == ("number", computed)
    if _has_grouping_points(link) or re.search(r"\b(?:lakh|crore)", f"{left.text} {right.unit}", re.I):
        return True
    if _DATE_SUM.fullmatch(f"{left.text} = {right.text}"):
        return True
    if is_range or is_carried or _is_angle(left) or _is_angle(right):
        return True
    if _adds_a_percentage(left) or _adds_a_percentage(right):
        return True
    ratios = set(_silent_ratios(link))
    if any(abs(computed * ratio - stated) <= abs(stated) / 200 for ratio in ratios):
        return True
    nouns = {unit_name(words.strip("«» ").partition(" ")[0]) for words in left.units if words[0] != "("}
    result = unit_name(right.unit.partition(" ")[0])
    if not nouns or nouns == {result}:
        return False
    is_sum = not re.search(r"[*/÷]", left.text)
    is_multiple = bool(computed and stated) and 1 in (
        (stated / computed).denominator,
        (computed / stated).denominator,
    )
    has_rate = any(re.search(r"/|\bper\b", words) for words in left.units)
    if is_sum and len(nouns) > 1 and not all(map(measure, left.units)):
        return True
    return is_multiple and bool(result) and not has_rate


def _silent_ratios(link: Link) -> list[Fraction]:
    ratios: list[Fraction] = []
    text = f"{link.left.text} {link.right.text} {link.right.unit}"
    if re.search("%|percent|cent|[$€£]", text):
        ratios += [Fraction(100), Fraction(1, 100)]
    if re.search(r"[1-9]\d*\.\d{3}\b", text):
        ratios += [Fraction(1000), Fraction(1, 1000)]
    if unit := measure(link.right.unit):
        ratios += conversions(unit)
    for unit in filter(None, map(measure, link.left.units)):
        ratios += [1 / ratio for ratio in conversions(unit)]
    return ratios


def _has_grouping_points(link: Link) -> bool:
    """Whether it is right with "1.200" read as 1200, as much of the world writes it."""
    numbers = (token.text for side in (link.left, link.right) for token in side.tokens)
    spellings = {
        one: one.replace(".", "") for one in numbers if re.fullmatch(r"\D*[1-9]\d?\d?\.\d{3}\D*", one)
    }
    if not spellings:
        return False
    computed = value(link.left.respelled(spellings))
    return computed is not None and computed == value(link.right.respelled(spellings))


def _is_angle(side: Side) -> bool:
    """An inverse function's value may be meant in another quadrant, or in degrees."""
    return bool(re.search(r"arc|(?:sin|cos|tan) ?\^ ?\{? ?-", side.text))


def _adds_a_percentage(side: Side) -> bool:
    """In "80 - 25%", the percentage is of 80."""
    return "%" in side.text and any(
        node[0] in ("+", "-") and node[2][0] == "%" and node[1][0] != "%" and value(node[1]) != 1
        for node in subtrees(side.node or ("",))
    )
