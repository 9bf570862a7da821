"""Cut flattened text into numbers, symbols, operators and words."""

import re
from typing import NamedTuple

from sc_modules.core.answers.maths.notation import FUNCTIONS
from sc_modules.core.steps.exact.flattening import CLOSES, OF, OPENS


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
    rf"(?P<o>[-+*/÷^_{OF}])|(?P<r>[=≈<>≤≥≠])|(?P<b>[({{\[])|(?P<d>[)}}\]])|(?P<m>[%°!'|])|(?P<c>,)"
    rf"|(?P<e>[{OPENS}{CLOSES}])"
)
_SQUARED = r"(?: ?\^\{?[23]\}?)?"
_QUOTED = rf"«[^«»]*»(?: ?/ ?«[^«»]*»)?{_SQUARED}"
_WORD = rf"(?!{_NAMES}(?: ?[(_^]| [\da-z]\b)|(?:pi|d[xtu])\b)(?:[A-Za-z]{{2,}}|[aI](?= [a-z]{{2}})|A(?= [a-z]{{3}}(?<!and))|(?<=\d )[Rr](?= ?\d))"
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
_KINDS = {kind: kind for kind in "nsomrbdcwepz"} | {"y": "z"}
_PIECE = re.compile(f"[^{OPENS}{CLOSES}]*[{OPENS}{CLOSES}]?")


def tokens(text: str, start: int, end: int, in_latex: bool) -> list[Token]:
    row: list[Token] = []
    edges = []
    for piece in _PIECE.finditer(text, start, end):
        for found in (_LATEX if in_latex else _PROSE).finditer(text, *piece.span()):
            group = found.lastgroup or "z"
            row.append(Token._make((_KINDS[group], found[group], *found.span(group), in_latex)))
        if row and row[-1].kind == "e" and piece[0]:
            edges.append(len(row) - 1)
        in_latex = piece[0].endswith(OPENS)
    inner = {at for at in edges if 0 < at < len(row) - 1 and _is_inner(row, at)}
    return [token for at, token in enumerate(row) if at not in inner] if inner else row


def _is_inner(row: list[Token], edge: int) -> bool:
    """In "$3 + 4$ = 7" the expression runs on past the edge."""
    opens = row[edge].text == OPENS
    outside, inside = (row[edge - 1], row[edge + 1]) if opens else (row[edge + 1], row[edge - 1])
    return outside.kind in "ormnz" or (inside.kind in "or" and not (opens and inside.text == "-"))
