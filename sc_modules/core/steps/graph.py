"""Which steps each step builds on, and which of them the answer needs."""

import math
import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice

from sc_modules.core.steps.exact.calculations import calculations
from sc_modules.core.steps.mentions import mentions
from sc_modules.core.steps.prose import content_words

# What anyone knows without being told: units, the calendar, percentages.
_COMMON = frozenset({0, 1, 2, 3, 4, 5, 7, 10, 12, 16, 24, 30, 31, 52, 60, 100, 180, 360, 365, 1000})
_CITATION = re.compile(r"\b(?:(by|from|using)|in|of|see|and) steps? (\d{1,4})\b", re.IGNORECASE)
_DEFINITION = re.compile(r"(?<![\w\\^*/+-])(?<![*/+-] )([A-Za-z](?:_\{?\w{1,8}\}?)?) ?=")
_SYMBOL = re.compile(r"(?<![A-Za-z\\'])(?!a [a-z]{2}|[AI] [a-z]{2})[A-Za-z](?:_\{?\w{1,8}\}?)?(?![A-Za-z'])")
_CONCLUDES = re.compile(
    r"\W{0,8}(?:\d+\W{1,3})?(?:so|therefore|thus|hence|it follows|this (?:means|shows))\b", re.I
)
_CHOOSES = re.compile(
    r"\b(?:(?:bigg|larg|great|small|cheap|high|low|long|short|fast|slow|few)(?:er|est)|"
    r"more|less|most|least|better|best|max\w*|min(?:imum)?|than|exceeds?|enough)\b|[<>≤≥]",
    re.IGNORECASE,
)
_RECENT_VALUES = 24
_PLACES = 9


@dataclass
class Node:
    uses: set[int] = field(default_factory=set)
    cites: set[int] = field(default_factory=set)
    """Steps that it says it rests on, later ones too."""
    results: set[float] = field(default_factory=set)
    """The values that it calculates."""
    assumed: set[float] = field(default_factory=set)
    """The values that it takes from nowhere."""
    values: set[float] = field(default_factory=set)
    leap: bool = False


def dependency_graph(question: str, steps: Sequence[str]) -> list[Node]:
    known = _Known(question)
    return [known.add(step, len(steps)) for step in steps]


def ancestry(uses: Sequence[Set[int]], roots: Iterable[int]) -> set[int]:
    """The roots, and all that they build on."""
    reached = set(roots)
    for at in reversed(range(len(uses))):
        if at in reached:
            reached |= uses[at]
    return reached


class _Known:
    """The givens, and for each value, symbol and word the latest step to establish it."""

    def __init__(self, question: str) -> None:
        self._given = dict.fromkeys(rough(value) for one in mentions(question) for value in one.readings)
        self._given_words = content_words(question)
        self._values: dict[float, int] = {}
        self._names: dict[str, int] = {}
        self._unused: set[int] = set()
        self._count = 0

    def add(self, step: str, total: int) -> Node:
        at, node = self._count, Node()
        # "We'll need it in step 3" looks ahead without resting on anything.
        named = ((int(number) - 1, rests) for rests, number in _CITATION.findall(step))
        node.cites = {cited for cited, rests in named if 0 <= cited < (total if rests else at)} - {at}
        node.uses = {cited for cited in node.cites if cited < at}
        self._follow_values(step, node)
        self._follow_names(step, node)
        if not node.results and _CHOOSES.search(step):
            # Choosing one result depends on those passed over.
            node.uses |= self._unused
        # What comes from nowhere that we can see may well come from the step before.
        if at and (node.assumed or (_CONCLUDES.match(step) and not (node.uses or node.results))):
            node.uses.add(at - 1)
        self._unused -= node.uses
        if node.results:
            self._unused.add(at)
        self._count += 1
        return node

    def _follow_values(self, step: str, node: Node) -> None:
        stated = calculations(step)
        node.results = {rough(one.stated) for one in stated}
        operands = {rough(operand) for one in stated for operand in one.operands}
        new, seen = set(node.results), set()
        for mention in mentions(step):
            value = rough(mention.value)
            if (value, mention.percent) in seen:
                continue
            seen.add((value, mention.percent))
            node.values.add(value)
            readings = {value, -value, *map(rough, mention.readings[1:])}
            is_result = not readings.isdisjoint(node.results)
            if is_result and readings.isdisjoint(operands):
                continue
            if sources := [self._values[one] for one in readings if one in self._values]:
                node.uses.update(sources)
            elif not (mention.worded or is_result) and self._given.keys().isdisjoint(readings):
                new.add(value)
                if (origin := self._derivation(value, node.values)) is not None:
                    node.uses |= origin
                else:
                    node.assumed.add(value)
        node.leap = bool(node.assumed - _COMMON)
        for value in sorted(new):
            self._values.pop(value, None)
            self._values[value] = self._count

    def _derivation(self, value: float, own: Set[float]) -> set[int] | None:
        """The steps whose values give this one by one unwritten operation, if any do."""
        sources = (self._given, reversed(self._values), own)
        pool = {one for source in sources for one in islice(source, _RECENT_VALUES)} - {value, 0}
        partners = ((a, (value - a, value + a, value / a, value * a)) for a in pool)
        pairs = [(a, b) for a, wanted in partners for exact in wanted if (b := round(exact, _PLACES)) in pool]
        return {self._values[one] for pair in pairs for one in pair if one in self._values} if pairs else None

    def _follow_names(self, step: str, node: Node) -> None:
        defined, words = set(_DEFINITION.findall(step)), content_words(step)
        # Numbers show a calculation's sources more exactly than the words around them.
        named = set(_SYMBOL.findall(step)) - defined | (set() if node.values else words)
        sources = {self._names[name] for name in named if name in self._names}
        if _CONCLUDES.match(step) and len(words) > 1 and not (node.values or node.uses or sources):
            node.leap = not words & (self._given_words | self._names.keys())
        node.uses |= sources
        self._names |= dict.fromkeys(defined | (words - self._given_words), self._count)


def rough(value: Fraction) -> float:
    """Floats are quick to look up. Values that they confuse only add edges, which errs towards "needed"."""
    try:
        return round(value.numerator / value.denominator, _PLACES)
    except OverflowError:
        return math.inf
