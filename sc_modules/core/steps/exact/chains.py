"""Find the equations and inequalities in a step: "a = b = c" is a chain of two links."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sc_modules.core.steps.exact.flattening import CLOSES, OF, OPENS, flattened, shown
from sc_modules.core.steps.exact.sides import Side, is_unit, leads_on, runs_on
from sc_modules.core.steps.exact.tokens import Token, tokens

ORDERS = frozenset("<>≤≥")
_RELATION = re.compile("[=≈<>≤≥]")
_SPOKEN_RELATION = re.compile(
    rf" (?<=[\d)}}!{CLOSES}] )(?:is equal to|equals|is|gives(?: us)?)( about| approximately| roughly)? "
    rf"(?={OPENS}?-?\$?\d)"
)
_CLAUSE = re.compile(r"(?:[^\n,:]++|(?<![a-z]{3})[,:]|[,:](?! ))++")
_RUN = re.compile("[nsomrbdcuz]+")
_MAY_BE_UNIT = re.compile("(?<=[ndm])w(?=[ord])")
_UNCLEAR_SCOPE = re.compile(rf"{OF}[^-+]{{0,40}}[-+]|(?:log|ln|sin|cos|tan) [\w.]+ ?\(|^\\pi ?\(\d+\)$")
_NO_VALUE = Token("p", "", 0, 0, False)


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
    def text(self) -> str:
        return shown(self.passage[self.start : self.end])

    def before(self, length: int) -> str:
        return self.passage[max(0, self.start - length) : self.start]

    def after(self, length: int) -> str:
        return self.passage[self.end : self.end + length]

    @property
    def lead(self) -> str:
        """The start of its sentence."""
        return self.before(200).rpartition("\n")[2]


@lru_cache(maxsize=2048)
def chains(step: str) -> tuple[Chain, ...]:
    if not re.search(r"[=≈<>≤≥\d]|\\[lg]e", step):
        return ()
    passage, in_latex = flattened(step), False
    found: list[Chain] = []
    for line in _CLAUSE.finditer(passage):
        spoken = list(_SPOKEN_RELATION.finditer(passage, *line.span()))
        if spoken or _RELATION.search(line[0]):
            found += _chains_in(passage, _row(passage, *line.span(), in_latex, spoken))
        opened, closed = line[0].rfind(OPENS), line[0].rfind(CLOSES)
        in_latex = in_latex if opened == closed else opened > closed
    return tuple(found)


def expression(text: str) -> Side | None:
    """The text as one expression, if that is all that it is."""
    passage = flattened(text)
    row = [token for token in tokens(passage, 0, len(passage), False) if token.kind not in "ep"]
    side = Side(tuple(row), shown(passage))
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
    for words in _MAY_BE_UNIT.finditer("".join(token.kind for token in row)):
        if is_unit(row[words.start()].text):
            row[words.start()] = row[words.start()]._replace(kind="u")
    return [_NO_VALUE, _NO_VALUE, *row, _NO_VALUE, _NO_VALUE]


def _chains_in(passage: str, row: list[Token]) -> Iterator[Chain]:
    for run in _RUN.finditer("".join(token.kind for token in row)):
        if "r" not in run[0]:
            continue
        breaks, relations = _divisions(row, *run.span())
        start, inner = run.start(), []
        for at in sorted([*breaks, *relations, run.end()]):
            if at in relations:
                inner.append(at)
                continue
            if inner:
                edges = zip([start, *(one + 1 for one in inner)], [*inner, at], strict=True)
                sides = tuple(_side(passage, row, *edge) for edge in edges)
                yield Chain(
                    sides, tuple(row[i].text for i in inner), row[start].start, row[at - 1].end, passage
                )
            start, inner = at + 1, []


def _divisions(row: Sequence[Token], start: int, end: int) -> tuple[set[int], set[int]]:
    """Where a run breaks into chains, at commas and at brackets that belong to the prose, and its relations."""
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


def _side(passage: str, row: Sequence[Token], start: int, end: int) -> Side:
    own, after = row[start:end], row[end]
    if not own:
        return Side((), "", whole=False)
    if own[0].kind == "o" and _is_cut_from_term(row[start - 1], own):
        own = [own[0]._replace(kind="z"), *own[1:]]
    text = passage[own[0].start : own[-1].end]
    whole = _starts_cleanly(row, start) and _ends_cleanly(row, end) and not _is_ambiguous(text, own)
    words = row[end + 1] if after.kind == "e" else after
    unit = own[-1].text if own[-1].kind == "u" else words.text if words.kind == "w" else ""
    return Side(tuple(own), shown(text), whole, unit.strip("«» "))


def _is_ambiguous(text: str, own: Sequence[Token]) -> bool:
    """In prose, "12 (3 * 4)" may be a number and its explanation."""
    return bool(_UNCLEAR_SCOPE.search(text) or (not own[0].in_latex and re.search(r"\d%? \([-$\d]", text)))


def _is_cut_from_term(before: Token, own: Sequence[Token]) -> bool:
    """The sign in "total - 3 + 4" isn't the sign of a negative number."""
    is_tight = len(own) > 1 and own[0].text == "-" and own[0].end == own[1].start
    return before.kind == "d" or (before.kind == "w" and (not is_tight or before.end == own[0].start))


def _starts_cleanly(row: Sequence[Token], start: int) -> bool:
    before = row[start - 2] if row[start - 1].kind == "e" else row[start - 1]
    if before.kind == "w":
        joined = before.end == row[start].start or (before.in_latex and ":" not in before.text)
        return not joined and not leads_on(before.text)
    if before.kind == "c":
        return not (row[start - 2].kind == "n" and before.end == row[start].start)
    return before.kind != "d" and before.text != "{"


def _ends_cleanly(row: Sequence[Token], end: int) -> bool:
    after, last = row[end], row[end - 1]
    if after.kind == "r":
        return True
    if last.text == "!" and not last.in_latex:
        return False
    if after.kind == "e":
        after, end = row[end + 1], end + 1
    if after.kind == "w":
        # "1 hour 30 minutes" and "3 and 1/2" are one quantity.
        continues = row[end + 1].kind == "n" and re.fullmatch(r"\W*(?:\w+|\w+ and|and|with)\W*", after.text)
        stands_alone = "r" in (token.kind for token in row[end + 2 : end + 8]) and "and" in after.text
        return not runs_on(after.text) and (not continues or stands_alone) and row[end + 1].kind != "o"
    if after.kind == "c":
        return not (row[end + 1].kind == "n" and after.end == row[end + 1].start)
    return not (after.kind == "b" and (after.text == "{" or last.end == after.start))
