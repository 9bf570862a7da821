"""Parse mathematics into nested tuples, by recursive descent.

From the loosest binding to the tightest: lists, relations, set operations, ratios, sums, products, signs,
factors side by side, and then powers, subscripts and marks.
"""

import re
from collections.abc import Callable
from fractions import Fraction

from sc_modules.core.answers.maths.notation import FUNCTIONS, GREEK, standardized
from sc_modules.core.answers.maths.trees import Node, UnreadableError, children, juxtaposed

_LETTERS = [*GREEK, *(name.capitalize() for name in GREEK), "hbar", "ell", "infty", "prime"]
_COMMANDS = {f"\\{name}": ("symbol", name) for name in _LETTERS}
_COMMANDS |= {f"\\{name}": ("function", name) for name in FUNCTIONS}
_TOKEN = re.compile(
    r"[0-9]+(?:\.[0-9]+)?|\.[0-9]+|«[^»]*»|!!|\\(?:frac|binom|sqrt|root|[A-Za-z]+|[\\{}])|[^ ]"
)
_SEPARATORS, _RELATIONS = frozenset(",;∧\u2228"), frozenset("=≈<>≤≥≠∈")
_SET_OPERATORS, _SIGNS, _TIMES = frozenset("\u222a∩\u2216"), frozenset("-+±∓"), frozenset("*/")
_MARKS = frozenset(["!!", *"!°%'"])
_FENCES = {"⟪": ("⟫", "abs"), "⌊": ("⌋", "floor"), "⌈": ("⌉", "ceil")}
_END = ""
_AFTER_FACTORS = _SEPARATORS | _RELATIONS | _SET_OPERATORS | _SIGNS | _TIMES
_AFTER_FACTORS |= {*":)]}⟫⌋⌉⟧&", "\\}", "\\\\", _END}
_TALLEST = 120


def parse(text: str) -> Node | None:
    tokens = _TOKEN.findall(standardized(text) or "")
    try:
        node = _Parser(tokens).whole()
    except (UnreadableError, RecursionError):
        return None
    return node if 2 * len(tokens) < _TALLEST or _height(node) <= _TALLEST else None


def _height(node: Node) -> int:
    level, height = [node], 0
    while level:
        level, height = [child for one in level for child in children(one)], height + 1
    return height


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self._left = [_END, *reversed(tokens)]

    def whole(self) -> Node:
        return self._until(_END, self._items())

    def _until(self, closing: str, node: Node) -> Node:
        if self._left.pop() != closing:
            raise UnreadableError(f"expected {closing or 'the end'}")
        return node

    def _row(self, part: Callable[[], Node], joiners: frozenset[str]) -> tuple[list[Node], list[str]]:
        parts, between = [part()], []
        while self._left[-1] in joiners:
            between.append(self._left.pop())
            parts.append(part())
        return parts, between

    def _folded(self, part: Callable[[], Node], operators: frozenset[str]) -> Node:
        node = part()
        while self._left[-1] in operators:
            node = (self._left.pop(), node, part())
            if node[0] == "/" and node[2][0] == "factors":
                raise UnreadableError("1/2x may be x/2 or 1/(2x)")
        return node

    def _items(self) -> Node:
        parts, between = self._row(self._relation, _SEPARATORS)
        return ("items", frozenset(between), *parts) if between else parts[0]

    def _relation(self) -> Node:
        parts, between = self._row(lambda: self._folded(self._ratio, _SET_OPERATORS), _RELATIONS)
        return ("relation", "".join(between), *parts) if between else parts[0]

    def _ratio(self) -> Node:
        parts, between = self._row(self._sum, frozenset(":"))
        return ("ratio", *parts) if between else parts[0]

    def _sum(self) -> Node:
        return self._folded(lambda: self._folded(self._signed, _TIMES), _SIGNS)

    def _signed(self) -> Node:
        if self._left[-1] in _SIGNS:
            return ("sign", self._left.pop(), self._signed())
        factors = [self._factor()]
        while self._left[-1] not in _AFTER_FACTORS:
            factors.append(self._factor())
        return juxtaposed(factors)

    def _factor(self) -> Node:
        node = self._atom()
        while (mark := self._left[-1]) in _MARKS or mark in ("^", "_"):
            self._left.pop()
            if mark == "^":
                node = _power(node, self._exponent())
            else:
                node = _subscript(node, self._atom()) if mark == "_" else (mark, node)
        return node

    def _exponent(self) -> Node:
        if self._left[-1] in _SIGNS:
            return ("sign", self._left.pop(), self._exponent())
        node = self._atom()
        if self._left[-1] != "^":
            return node
        self._left.pop()
        return _power(node, self._exponent())

    def _atom(self) -> Node:
        token = self._left.pop()
        if token.isascii() and token[-1:].isdigit():
            if token[0] == "0" and token[1:2].isdigit():
                raise UnreadableError("a leading zero marks an identifier")
            return ("number", Fraction(token if "." in token else int(token)))
        if (token.isascii() and token.isalpha()) or (token[:1] == "«" and token[1:]):
            return ("symbol", token if len(token) == 1 else token.casefold())
        match token:
            case "(" | "[":
                return _bracketed(token, self._items(), self._left.pop())
            case "{":
                inner = self._until("}", self._items())
                return _set(inner) if inner[0] == "items" else inner
            case "\\{":
                return self._until("\\}", ("set",) if self._left[-1] == "\\}" else _set(self._items()))
            case "∅":
                return ("set",)
            case "\\frac":
                return ("fraction", self._atom(), self._atom())
            case "\\binom":
                return ("call", "binomial", self._atom(), self._atom())
            case "\\sqrt" | "\\root":
                degree = self._atom() if token == "\\root" else ("number", Fraction(2))
                return ("root", self._atom(), degree)
            case "⟦":
                return self._until("⟧", ("matrix", *self._row(self._entries, frozenset(["\\\\"]))[0]))
        if token in _FENCES:
            closing, name = _FENCES[token]
            return self._until(closing, ("call", name, self._sum()))
        if token not in _COMMANDS:
            raise UnreadableError("expected a value")
        return _COMMANDS[token]

    def _entries(self) -> Node:
        return ("row", *self._row(self._sum, frozenset("&"))[0])


def _power(base: Node, exponent: Node) -> Node:
    return ("'", base) if exponent == ("symbol", "prime") else ("^", base, exponent)


def _subscript(base: Node, index: Node) -> Node:
    return ("^", _subscript(base[1], index), base[2]) if base[0] == "^" else ("subscript", base, index)


def _bracketed(opening: str, inner: Node, closing: str) -> Node:
    if closing in (")", "]") and inner[0] == "items" and inner[1] <= {",", ";"}:
        return ("sequence", opening + closing, *inner[2:])
    if opening + closing not in ("()", "[]"):
        raise UnreadableError("unmatched brackets")
    return ("group", inner)


def _set(members: Node) -> Node:
    return ("set", *(members[2:] if members[0] == "items" else [members]))
