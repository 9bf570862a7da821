"""Find the equations and inequalities in a step: "a = b = c" is a chain of two links."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sc_modules.core.steps.exact.boundaries import is_unit
from sc_modules.core.steps.exact.flattening import CLOSES, OPENS, flattened, shown
from sc_modules.core.steps.exact.sides import Side
from sc_modules.core.steps.exact.tokens import Token, tokens

ORDERS = frozenset("<>≤≥")
_MAY_RELATE = re.compile(r"[=≈<>≤≥]|\\(?:[lg][et]|approx)|(?:s|l to|about|ly) \W{0,5}\d")
_RELATION = re.compile("[=≈<>≤≥]")
_SPOKEN_RELATION = re.compile(
    rf" (?<=[\d)}}!{CLOSES}] )(?:is equal to|equals|is|gives(?: us)?)( about| approximately| roughly)? "
    rf"(?={OPENS}?-?\$?\d)"
)
_CLAUSE = re.compile(r"(?:[^\n,:]++|(?<![a-z]{3})[,:]|[,:](?! ))++")
_RUN = re.compile("[nsomrbdcuz]+")
_MAY_BE_UNIT = re.compile("(?<=[ndm])w(?=[ord])")
_MOST_LINKS = 60
# So that looking round a side never runs off the row.
_MARGIN = [Token("p", "", 0, 0, False)] * 2


class Link(NamedTuple):
    left: Side
    relation: str
    right: Side


class Chain(NamedTuple):
    sides: tuple[Side, ...]
    relations: tuple[str, ...]
    """Each is one of = ≈ < > ≤ ≥ ≠, or "is" for an equality in words."""
    start: int
    end: int
    passage: str
    """The whole step, flattened. `start` and `end` are places in it."""

    @property
    def links(self) -> Iterator[Link]:
        return map(Link, self.sides, self.relations, self.sides[1:])

    @property
    def letters(self) -> set[str]:
        return {letter for side in self.sides for letter in side.letters}

    @property
    def text(self) -> str:
        return shown(self.passage[self.start : self.end])

    def before(self, length: int) -> str:
        return self.passage[max(0, self.start - length) : self.start]

    def after(self, length: int) -> str:
        return self.passage[self.end : self.end + length]

    @property
    def surroundings(self) -> str:
        return f"{self.before(600)} {self.after(300)}"

    @property
    def lead(self) -> str:
        """The start of its sentence."""
        return self.before(200).rpartition("\n")[2]


@lru_cache(maxsize=2048)
def chains(step: str) -> tuple[Chain, ...]:
    if not _MAY_RELATE.search(step):
        return ()
    passage, in_latex = flattened(step), False
    verbs = list(_SPOKEN_RELATION.finditer(passage))[::-1]
    found: list[Chain] = []
    for clause in _CLAUSE.finditer(passage):
        spoken = []
        while verbs and verbs[-1].start() < clause.end():
            spoken.append(verbs.pop())
        if spoken or _RELATION.search(clause[0]):
            found += _chains_in(passage, _row(passage, *clause.span(), in_latex, spoken))
        opened, closed = clause[0].rfind(OPENS), clause[0].rfind(CLOSES)
        in_latex = in_latex if opened == closed else opened > closed
    return tuple(found)


def expression(text: str) -> Side | None:
    """The text as one expression, if that is all that it is."""
    passage = flattened(text)
    row = [token for token in tokens(passage, 0, len(passage), False) if token.kind not in "ep"]
    side = Side(passage, [*_MARGIN, *row, *_MARGIN], len(_MARGIN), len(_MARGIN) + len(row))
    return side if "w" not in side.kinds and side.node else None


def _row(passage: str, start: int, end: int, in_latex: bool, spoken: Sequence[re.Match[str]]) -> list[Token]:
    row: list[Token] = []
    for verb in spoken:
        row += tokens(passage, start, verb.start(), in_latex)
        if row and row[-1].kind == "e":
            row.pop()
        row.append(Token("r", "≈" if verb[1] else "is", *verb.span(), False))
        in_latex = passage[verb.end()] == OPENS
        start = verb.end() + in_latex
    row += tokens(passage, start, end, in_latex)
    for words in _MAY_BE_UNIT.finditer("".join([token.kind for token in row])):
        if is_unit(row[words.start()].text):
            row[words.start()] = row[words.start()]._replace(kind="u")
    return [*_MARGIN, *row, *_MARGIN]


def _chains_in(passage: str, row: list[Token]) -> Iterator[Chain]:
    for run in _RUN.finditer("".join([token.kind for token in row])):
        if "r" not in run[0]:
            continue
        breaks, relations = _divisions(row, *run.span())
        start, inner = run.start(), []
        for at in sorted([*breaks, *relations, run.end()]):
            if at in relations:
                inner.append(at)
                continue
            if 0 < len(inner) <= _MOST_LINKS:
                edges = zip([start, *(one + 1 for one in inner)], [*inner, at], strict=True)
                sides = tuple(Side(passage, row, *edge) for edge in edges)
                yield Chain(
                    sides, tuple(row[i].text for i in inner), row[start].start, row[at - 1].end, passage
                )
            start, inner = at + 1, []


def _divisions(row: Sequence[Token], start: int, end: int) -> tuple[set[int], set[int]]:
    """A run's breaks, at commas and at brackets that belong to the prose, and its relations."""
    breaks: set[int] = set()
    levels: list[list[int]] = [[]]
    for at in range(start, end):
        kind = row[at].kind
        if kind == "b":
            levels.append([at])
        elif kind in "rc":
            levels[-1].append(at)
        elif kind == "d" and len(levels) == 1:
            breaks.add(at)
        elif kind == "d":
            opening, *inside = levels.pop()
            is_aside = row[opening].text == "(" and (
                opening == start or row[opening - 1].end < row[opening].start
            )
            if is_aside and any(row[one].kind == "r" for one in inside):
                levels[0] += [opening, *inside, at]
    outer = {at for level in levels for at in level}
    relations = {at for at in outer if row[at].kind == "r"}
    return breaks | (outer - relations), relations
