"""One spelling for a formula, cheaply: a parser would take longer than all the other checks together."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from sc_modules.core.answers.markup import math_spans, undressed

_LONGEST_CHAIN = 12
_SPELLINGS = {
    "≤": r"\\leq?(?:slant)?(?![a-z])|<=(?!>)",
    "≥": r"\\geq?(?:slant)?(?![a-z])|(?<!<)>=",
    "≠": r"\\neq?(?![a-z])|!=|\\not ?=",
    "≡": r"\\equiv",
    "∤": r"\\nmid|\\not ?\\mid",
    "\u2223": r"\\mid",
    "∉": r"\\notin|\\not ?\\in(?![a-z])",
    "∈": r"\\in(?![a-z])",
    "⊥": r"\\perp",
    "∥": r"\\parallel",
    ";": r"\\(?:Longr|R|Leftr|Longleftr)ightarrow|\\implies|\\iff|<?=>|[⇒⟹⇔]|\\q?quad",
    "*": r"\\cdot(?!s)|\\times|[·\u00d7]",
    "…": r"\\[cl]?dots[a-z]?|\.\.\.",
    "^": r"\*\*",
    "√": r"\\?sqrt",
    r"\frac": r"\\[dt]frac",
    "": r"\\(?:begin|end)\{\w+\*?\}|\\tag\{[^{}]*\}|&|\\\\(?=\s*&?\s*[=<>])|\\boxed|\\blacksquare",
}
_RESPELT = re.compile("|".join(f"({pattern})" for pattern in _SPELLINGS.values()))
_SYMBOLS = list(_SPELLINGS)
_FRACTION = re.compile(r"\\frac ?(?:\{([^{}]*)\}|(\w)) ?(?:\{([^{}]*)\}|(\w))")
_SCRIPT = re.compile(r"([_^√]) ?\{([^{}]*)\}")
_NEEDLESS = re.compile(r"[{}\s]|(?<!\d)\*|\*(?!\d)")
_BRACKETED_ATOM = re.compile(r"\((\w+(?:\^\w)?)\)")
_RELATION = re.compile("([=<>≤≥≠≡∤\u2223∉∈⊥∥])")
_FLIPPED = {">": "<", "≥": "≤"}
_SYMMETRIC = "=≠≡⊥∥"
_STRUCTURE = re.compile(r"[][()]|(?<=[\w)\]!])[+-]")
_ATOM = r"(?:\d+(?:\.\d+)?[a-z]{0,2}|sqrt|sin|cos|tan|log|ln|gcd|[a-z]{2}(?=[\^_])|[A-Z]{2,3}|[A-Za-z])"
_OPERAND = rf"(?!(?:an|as|at|be|by|if|in|is|it|of|on|or|so|to|we)\b)(?:{_ATOM}|[a-z]{{2}})(?![^\W\d_])"
_TERM = rf"[-(√|]{{0,8}}+(?:{_OPERAND}(?:\(\w(?:, ?\w)++\))?[()|!]*+)++"
_BARE = re.compile(
    rf"(?<![\w'.]){_TERM}(?: ?(?:[<>!]=|\*\*|[-+*/^_=<>≤≥≠≡\u00d7·]) ?\{{?{_TERM}\}}?)++"
    r"|(?<![\w'.])(?:\d*[b-z]|\d+a)(?![\w']|\.\w)"
)


class Formula(NamedTuple):
    sides: frozenset[str]
    asserted: frozenset[str]
    """What each chain of relations says of its two ends."""
    implied: frozenset[str]
    """The same, for every two links of a chain."""


def formula_spans(text: str) -> list[tuple[int, int]]:
    """Where the mathematics is, with LaTeX's delimiters or without any."""
    spans, position = [], 0
    for start, end in [*(span.span() for span in math_spans(text)), (len(text), len(text))]:
        spans += [found.span() for found in _BARE.finditer(text, position, start)]
        spans.append((start, end))
        position = end
    return spans[:-1]


@lru_cache(maxsize=8192)
def read_formula(text: str) -> Formula:
    sides: set[str] = set()
    asserted, implied = set(), set()
    for chain in re.split(r";|\\\\", _respelt(text)):
        parts = _RELATION.split(chain.strip(",."))[-2 * _LONGEST_CHAIN - 1 :]
        links, signs = [_in_order(part) for part in parts[::2]], parts[1::2]
        sides.update(filter(None, links))
        if signs:
            asserted.add(_relation(links[0], signs, links[-1]))
        implied |= {_relation(links[a], signs[a:b], links[b]) for a, b in combinations(range(len(links)), 2)}
    return Formula(frozenset(sides), frozenset(asserted), frozenset(implied))


def _respelt(text: str) -> str:
    text = undressed(_RESPELT.sub(lambda found: f" {_SYMBOLS[(found.lastindex or 1) - 1]} ", text))
    for _ in range(3):
        if "\\frac" not in text and "{" not in text:
            break
        text = _SCRIPT.sub(r"\1(\2)", text)
        text = _FRACTION.sub(_as_quotient, text)
    return _BRACKETED_ATOM.sub(_unbracketed, _NEEDLESS.sub("", text.replace(" * ", "*")))


def _as_quotient(found: re.Match[str]) -> str:
    top, bottom = (found[1] or found[2] or "").replace(" ", ""), found[3] or found[4]
    return f"{top if len(list(_terms(top))) == 1 else f'({top})'}/({bottom})"


def _unbracketed(found: re.Match[str]) -> str:
    before = found.string[found.start() - 1 : found.start()]
    is_single = len(found[1]) == 1 or found[1].isdigit()
    is_denominator = before == "/" and (is_single or "^" in found[1])
    return found[1] if is_denominator or (before in ("_", "^", "√") and is_single) else found[0]


def _in_order(side: str) -> str:
    """A sum's terms, sorted."""
    terms = (term.removeprefix("+") for term in _terms(side))
    return "+".join(sorted(terms)) if "+" in side or "-" in side else side


def _terms(side: str) -> Iterator[str]:
    depth = start = 0
    for found in _STRUCTURE.finditer(side):
        depth += (found[0] in "([") - (found[0] in ")]")
        if found[0] in "+-" and not depth:
            yield side[start : found.start()]
            start = found.start()
    yield side[start:]


def _relation(left: str, signs: list[str], right: str) -> str:
    sign = "".join(sorted(set(signs) - {"="})) or "="
    sign = {"<≤": "<", ">≥": ">"}.get(sign, sign)
    if sign in _FLIPPED or (sign in _SYMMETRIC and right < left):
        left, right = right, left
    return f"{left} {_FLIPPED.get(sign, sign)} {right}"
