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
# Times, versions, dates, decimal commas and endless decimals.
_NO_NUMBER = (
    r"\d+(?:(?:[.:]\d+){2,}|:\d+|/\d+/\d{4}|,\d\d?(?!\d)(?= ?[-+*/=])|\.\d*(?:\.\.+|\\[lc]?dots))|\.\.+"
)
_NUMBER = (
    r"[$€£¥₹]? ?(?:\d+ \d+/\d+(?![\d.^]\d)|\d+\.\d*\\overline\{\d+\}"
    r"|(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:e[-+]?\d\d?\b)?|\.\d+)[$€£]?"
)
_SQUARED = r"(?: ?\^\{?[23]\}?)?"
_QUOTED = rf"«[^«»]*»(?: ?/ ?«[^«»]*»)?{_SQUARED}"
_WORD = (
    rf"(?!{_NAMES}(?: ?[(_^]| [\da-z]\b)|(?:pi|d[xtu])\b)"
    r"(?:[A-Za-z]{2,}|[aI](?= [a-z]{2})|A(?= [a-z]{3}(?<!and))|(?<=\d )[Rr](?= ?\d))"
)
_ASIDE = r"(?<= )\([A-Za-z]{2}[A-Za-z\d ,'$.%]{1,60}\)"
_RATE = r"(?<=\d)/[a-z]{2,}|/ (?:hour|day|week|month|year)\b"
_PRODUCT = r"[b-z]{2}[\^=]|(?<=\d)(?:[a-c][b-d]|[xy][yz])\b"
_PHRASE = (
    rf"(?:{_ASIDE}|{_RATE}|(?!{_PRODUCT}){_WORD})"
    rf"(?:'[a-z]+|[-/][A-Za-z]+(?<!-.)| {_WORD}| {_ASIDE})*+{_SQUARED}"
)
_NUMBERS = rf"(?=[\d.$€£¥₹])(?:(?P<z>{_NO_NUMBER})|(?P<n>{_NUMBER}))"
_SYMBOL = rf"\\[A-Za-z]+|{_NAMES}|[A-Za-z\u03b1-\u03c9]"
_PROSE = re.compile(
    rf" ?(?:{_NUMBERS}|(?P<w>{_QUOTED}|{_PHRASE})|(?P<s>{_SYMBOL})|(?P<p>(?<! ):)|(?P<other>\S))"
)
_LATEX = re.compile(
    rf" ?(?:{_NUMBERS}|(?P<w>{_QUOTED}|(?=[A-Za-z]{{4}})(?!{_NAMES}|[A-Z]+\b)[A-Za-z]+(?: [A-Za-z]{{2,}})*)"
    rf"|(?P<s>[A-Z]{{2,}}|{_SYMBOL})|(?P<other>\S))"
)
_SIGNS = {"o": f"-+*/÷^_{OF}", "r": "=≈<>≤≥≠", "b": "([{", "d": ")]}", "m": "%°!'|", "c": ",", "p": '.;?⇒"'}
_KINDS = {sign: kind for kind, signs in (_SIGNS | {"e": OPENS + CLOSES}).items() for sign in signs}
_PIECE = re.compile(f"[^{OPENS}{CLOSES}]*[{OPENS}{CLOSES}]?")


def tokens(text: str, start: int, end: int, in_latex: bool) -> list[Token]:
    row: list[Token] = []
    edges = []
    for piece in _PIECE.finditer(text, start, end):
        for found in (_LATEX if in_latex else _PROSE).finditer(text, *piece.span()):
            group = found.lastgroup or "other"
            word, stop = found[group], found.end()
            kind = _KINDS.get(word, "z") if group == "other" else group
            row.append(Token._make((kind, word, stop - len(word), stop, in_latex)))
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
