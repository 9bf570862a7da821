"""Cut flattened text into numbers, symbols, operators and words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sc_modules.core.answers.maths.notation import FUNCTIONS
from sc_modules.core.steps.exact.flattening import CLOSES, OPENS


class Token(NamedTuple):
    kind: str
    """One letter, so that a pattern can match a row of tokens.

    n number, s symbol or command, o operator, m mark after a value, r relation, b and d brackets that begin
    and end, c comma, w words, u words that are a unit, e edge of a LaTeX span, p punctuation, z unknown.
    """
    text: str
    start: int
    end: int
    in_latex: bool


_NAMES = rf"(?:sqrt|pi|{'|'.join(FUNCTIONS)})"
_NUMBER = (
    r"(?P<z>\d+(?:(?:[.:]\d+){2,}|:\d+|/\d+/\d{4}|,\d\d?(?!\d)(?= ?[-+*/=])|\.\d*(?:\.\.+|\\[lc]?dots))|\.\.+)"
    r"|(?P<n>[$€£¥₹]? ?(?:\d+ \d+/\d+(?![\d.^]\d)|\d+\.\d*\\overline\{\d+\}"
    r"|(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:e[-+]?\d\d?\b)?|\.\d+)[$€£]?)"
)
_SIGNS = (
    r"(?P<o>[-+*/÷^_])|(?P<r>[=≈<>≤≥≠])|(?P<b>[({\[])|(?P<d>[)}\]])|(?P<m>[%°!'|])|(?P<c>,)"
    rf"|(?P<e>[{OPENS}{CLOSES}])"
)
_SQUARED = r"(?: ?\^\{?[23]\}?)?"
_QUOTED = rf"«[^«»]*»(?: ?/ ?«[^«»]*»)?{_SQUARED}"
_WORD = (
    rf"(?!{_NAMES}(?: ?[(_^]| [\da-z]\b)|pi\b)(?:[A-Za-z]{{2,}}|[aI](?= [a-z]{{2}})|A(?= [a-z]{{3}}(?<!and)))"
)
_ASIDE = r"(?<= )\([A-Za-z]{2}[A-Za-z\d ,'$.%]{1,60}\)"
_PROSE = re.compile(
    rf" ?(?:{_NUMBER}|(?P<w>{_QUOTED}|(?:{_ASIDE}|(?<=\d)/[a-z]{{2,}}|/ (?:hour|day|week|month|year)\b"
    rf"|(?![b-z]{{2}}[\^=]|(?<=\d)[a-c][b-d]\b|(?<=\d)[xy][yz]\b){_WORD})"
    rf"(?:'[a-z]+|[-/][A-Za-z]+(?<!-.)| {_WORD}| {_ASIDE})*+{_SQUARED})"
    rf"|(?P<s>\\[A-Za-z]+|{_NAMES}|[A-Za-zα-ω])|{_SIGNS}|(?P<p>[.;?⇒\"]|(?<! ):)|(?P<y>\S))"
)
_LATEX = re.compile(
    rf" ?(?:{_NUMBER}|(?P<w>{_QUOTED}|(?<!\\)(?!{_NAMES}|[A-Z]+\b)[A-Za-z]{{4,}}(?: [A-Za-z]{{2,}})*)"
    rf"|(?P<s>\\[A-Za-z]+|{_NAMES}|[A-Z]{{2,}}|[A-Za-zα-ω])|{_SIGNS}|(?P<p>[.;?⇒])|(?P<y>\S))"
)
_PIECE = re.compile(f"[^{OPENS}{CLOSES}]*[{OPENS}{CLOSES}]?")


def tokens(text: str, start: int, end: int, in_latex: bool) -> list[Token]:
    return list(_without_inner_edges(list(_scanned(text, start, end, in_latex))))


def _scanned(text: str, start: int, end: int, in_latex: bool) -> Iterator[Token]:
    for piece in _PIECE.finditer(text, start, end):
        for found in (_LATEX if in_latex else _PROSE).finditer(text, *piece.span()):
            kind = found.lastgroup or "z"
            yield Token("z" if kind == "y" else kind, found[kind], found.start(kind), found.end(), in_latex)
        in_latex = piece[0].endswith(OPENS)


def _without_inner_edges(row: list[Token]) -> Iterator[Token]:
    """In "$3 + 4$ = 7" the expression runs on past the edge."""
    for at, token in enumerate(row):
        if token.kind != "e" or not 0 < at < len(row) - 1:
            yield token
            continue
        outside, inside = (at - 1, at + 1) if token.text == OPENS else (at + 1, at - 1)
        dangling = row[inside].kind in "or" and (token.text == CLOSES or row[inside].text != "-")
        if row[outside].kind not in "ormnz" and not dangling:
            yield token
