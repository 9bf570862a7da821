"""Read propositional logic in symbols: ¬(p ∧ q) → r."""

import re

from sc_modules.core.answers.maths import Node

_SPELLINGS = {
    "¬": r"\\neg\b|\\lnot\b|\\sim\b|~(?= ?[A-Za-z(])",
    "∧": r"\\land\b|\\wedge\b",
    "\u2228": r"\\lor\b|\\vee\b",
    "↔": r"<->|<=>|⇔|\\(?:iff|[Ll]eftrightarrow)\b",
    "→": r"->|=>|⇒|\\(?:to|implies|[Rr]ightarrow)\b",
    "≡": r"\\equiv\b|(?<=[\w)] )is (?:logically )?equivalent to",
    "": r"\$|\\[][()]|\\left\b|\\right\b|\*\*",
}
_REWRITES = [(re.compile(pattern), symbol) for symbol, pattern in _SPELLINGS.items()]
# From the loosest binding to the tightest.
_CONNECTIVES = (("↔", "iff"), ("→", "implies"), ("\u2228", "or"), ("∧", "and"))
SYMBOLS = "¬∧\u2228→↔"
FORMULA = re.compile(rf"(?:[{SYMBOLS}() ]|(?<![\w'])[A-Za-z](?![\w'(])){{1,200}}")


def in_symbols(text: str) -> str:
    for pattern, symbol in _REWRITES:
        text = pattern.sub(symbol, text)
    return text


def formula(text: str) -> Node | None:
    """None unless the whole text is one formula, with no doubt about its brackets."""
    return _read(text.replace(" ", "")) if FORMULA.fullmatch(text) else None


def _read(text: str) -> Node | None:
    depth, outer = 0, {symbol: list[int]() for symbol, _ in _CONNECTIVES}
    for at, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if depth < 0:
            return None
        if not depth and character in outer:
            outer[character].append(at)
    # Books differ on "p → q → r" and on "p and q or r".
    if len(outer["→"]) > 1 or len(outer["↔"]) > 1:
        return None
    for symbol, kind in _CONNECTIVES:
        if outer[symbol]:
            at = outer[symbol][0]
            left, right = _read(text[:at]), _read(text[at + 1 :])
            is_unclear = kind == "or" and outer["∧"] and not (outer["→"] or outer["↔"])
            return (kind, left, right) if left and right and not is_unclear else None
    if text.startswith("¬"):
        return ("not", inner) if (inner := _read(text[1:])) else None
    if text.startswith("(") and text.endswith(")"):
        return _read(text[1:-1])
    # T and F may be constants.
    return ("atom", text) if len(text) == 1 and text.isalpha() and text not in "TF" else None
