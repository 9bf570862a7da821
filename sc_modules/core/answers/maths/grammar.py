"""Parse mathematics into nested tuples."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Any, TypeAlias

from sc_modules.core.answers.maths.notation import FUNCTIONS, GREEK, standardized

Node: TypeAlias = tuple[Any, ...]
"""A kind, and then its parts: `("+", ("number", 1), ("symbol", "x"))`."""

_LETTERS = "|".join([*GREEK, *(name.capitalize() for name in GREEK), "hbar", "ell", "infty"])
_GRAMMAR = rf"""
?items: relation | relation (SEPARATOR relation)+
?relation: union | union (RELATION union)+
?union: ratio | union SET_OPERATOR ratio -> binary
?ratio: sum | sum (":" sum)+
?sum: product | sum SIGN product -> binary
?product: signed | product TIMES signed -> binary
?signed: factors | SIGN signed
factors: postfix+
?postfix: atom | postfix "^" exponent -> power | postfix "_" atom -> subscript | postfix MARK -> marked
?exponent: atom | atom "^" exponent -> power | SIGN exponent -> signed
?atom: NUMBER -> number | SYMBOL -> symbol | FUNCTION -> function | "∅" -> empty
    | OPEN items CLOSE -> bracketed | "{{" items "}}" -> braced | "\\{{" items? "\\}}" -> set
    | "\\frac" atom atom -> fraction | "\\binom" atom atom -> binomial
    | "\\sqrt" atom -> square_root | "\\root" atom atom -> root
    | "⟪" sum "⟫" -> absolute | "⌊" sum "⌋" -> floor | "⌈" sum "⌉" -> ceiling
    | "⟦" row ("\\\\" row)* "⟧" -> matrix
row: sum ("&" sum)*
SEPARATOR: /[,;∧\u2228]/
RELATION: /[=≈<>≤≥≠∈]/
SET_OPERATOR: /[\u222a∩\u2216]/
SIGN: /[-+±∓]/
TIMES: /[*\/]/
MARK: /!!|[!°%']/
OPEN: /[(\[]/
CLOSE: /[)\]]/
NUMBER: /(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)/
FUNCTION: /\\(?:{"|".join(FUNCTIONS)})(?![A-Za-z])/
SYMBOL: /[A-Za-z]|«[^»]*»|\\(?:{_LETTERS}|prime)(?![A-Za-z])/
%ignore " "
"""
_TALLEST = 120
_FUNCTION_LETTERS = frozenset({"f", "g", "h", "F", "G", "H", "T", "P", "O", "phi", "psi", "Gamma"})
_INVERSES = {"sin": "arcsin", "cos": "arccos", "tan": "arctan"}
MINUS_ONE: Node = ("sign", "-", ("number", Fraction(1)))


class UnreadableError(ValueError):
    """The text is ambiguous, or isn't the mathematics that it looked like."""


def parse(text: str) -> Node | None:
    from lark import LarkError

    standard = standardized(text)
    try:
        node: Node | None = _parser().parse(standard) if standard else None
    except (LarkError, UnreadableError):
        return None
    return node if node and _height(node) <= _TALLEST else None


def children(node: Node) -> list[Node]:
    return [part for part in node[1:] if isinstance(part, tuple)]


def subtrees(node: Node) -> Iterator[Node]:
    """The node itself, and every node under it."""
    yield node
    for child in children(node):
        yield from subtrees(child)


def _height(node: Node) -> int:
    level, height = [node], 0
    while level:
        level, height = [child for one in level for child in children(one)], height + 1
    return height


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, start="items", parser="lalr", lexer="basic", transformer=_Builder())


class _Builder:
    """Each method makes the node of the rule of its name."""

    def items(self, parts: list[Any]) -> Node:
        return ("items", frozenset(map(str, parts[1::2])), *parts[::2])

    def relation(self, parts: list[Any]) -> Node:
        return ("relation", "".join(parts[1::2]), *parts[::2])

    def ratio(self, parts: list[Node]) -> Node:
        return ("ratio", *parts)

    def binary(self, parts: list[Any]) -> Node:
        left, operator, right = parts
        if operator == "/" and right[0] == "factors":
            raise UnreadableError("1/2x may be x/2 or 1/(2x)")
        return (str(operator), left, right)

    def signed(self, parts: list[Any]) -> Node:
        return ("sign", str(parts[0]), parts[1])

    def factors(self, parts: list[Node]) -> Node:
        for left, right in pairwise(parts):
            if _base(right)[0] == "number" and (left[0] == "number" or _base(left)[0] == "symbol"):
                raise UnreadableError("2 3 and A1 are no products")
        if (
            len(parts) > 1
            and _is_whole(parts[0])
            and parts[1][0] == "fraction"
            and all(map(_is_whole, parts[1][1:]))
        ):
            if parts[1][1][1] >= parts[1][2][1]:
                raise UnreadableError("a mixed number or a product")
            parts = [("+", *parts[:2]), *parts[2:]]
        return _product(_applied(parts))

    def power(self, parts: list[Node]) -> Node:
        base, exponent = parts
        return self.marked([base, "'"]) if exponent == ("symbol", "prime") else ("^", base, exponent)

    def subscript(self, parts: list[Node]) -> Node:
        base, index = parts
        if base[0] == "^":
            return ("^", self.subscript([base[1], index]), base[2])
        return ("subscript", base, index)

    def marked(self, parts: list[Any]) -> Node:
        return (str(parts[1]), parts[0])

    def number(self, parts: list[str]) -> Node:
        digits = str(parts[0])
        if digits[0] == "0" and digits[1:2].isdigit():
            raise UnreadableError("a leading zero marks an identifier")
        return ("number", Fraction(digits))

    def symbol(self, parts: list[str]) -> Node:
        name = str(parts[0])
        return ("symbol", name.casefold() if name[0] == "«" else name.lstrip("\\"))

    def function(self, parts: list[str]) -> Node:
        return ("function", parts[0][1:])

    def bracketed(self, parts: list[Any]) -> Node:
        opening, inner, closing = parts
        if inner[0] == "items" and inner[1] <= {",", ";"}:
            return ("sequence", opening + closing, *inner[2:])
        if opening + closing not in ("()", "[]"):
            raise UnreadableError("unmatched brackets")
        return ("group", inner)

    def braced(self, parts: list[Node]) -> Node:
        return self.set(parts) if parts[0][0] == "items" else parts[0]

    def set(self, parts: list[Node]) -> Node:
        return ("set", *(parts[0][2:] if parts and parts[0][0] == "items" else parts))

    def empty(self, parts: list[Node]) -> Node:
        return ("set",)

    def fraction(self, parts: list[Node]) -> Node:
        return ("fraction", *parts)

    def binomial(self, parts: list[Node]) -> Node:
        return ("call", "binomial", *parts)

    def square_root(self, parts: list[Node]) -> Node:
        return self.root([("number", Fraction(2)), parts[0]])

    def root(self, parts: list[Node]) -> Node:
        return ("root", parts[1], parts[0])

    def absolute(self, parts: list[Node]) -> Node:
        return ("call", "abs", parts[0])

    def floor(self, parts: list[Node]) -> Node:
        return ("call", "floor", parts[0])

    def ceiling(self, parts: list[Node]) -> Node:
        return ("call", "ceil", parts[0])

    def matrix(self, parts: list[Node]) -> Node:
        return ("matrix", *parts)

    def row(self, parts: list[Node]) -> Node:
        return ("row", *parts)


def _is_whole(node: Node) -> bool:
    return bool(node[0] == "number" and node[1].denominator == 1)


def _base(node: Node) -> Node:
    return _base(node[1]) if node[0] in ("^", "subscript") else node


def _product(factors: list[Node]) -> Node:
    if not factors:
        raise UnreadableError("a function with no argument")
    return factors[0] if len(factors) == 1 else ("factors", *factors)


def _applied(parts: list[Node]) -> list[Node]:
    """A function takes the brackets after it, or else the factors up to the next function."""
    factors = []
    while parts:
        head, *parts = parts
        bracketed = bool(parts) and _base(parts[0])[0] in ("group", "sequence")
        if _base(head)[0] == "function":
            ends = (at for at, part in enumerate(parts) if at and _base(part)[0] == "function")
            taken = 1 if bracketed else next(ends, len(parts))
            if bracketed and parts[0][0] == "^":
                head = ("^", _call(head, parts[0][1]), parts[0][2])
            else:
                head = _call(head, _product(_applied(parts[:taken])))
            parts = parts[taken:]
        elif bracketed and parts[0][0] != "^" and _is_applied(head, parts[0]):
            name = head[1] if head[0] == "symbol" else repr(head)
            head, parts = ("unknown call", name, *_arguments(parts[0])), parts[1:]
        factors.append(head)
    return factors


def _is_applied(head: Node, brackets: Node) -> bool:
    """f(x + 1), f'(x) and a(n) are calls, where a(x + 1) is a product."""
    if head[0] == "'" or (head[0] == "^" and head[2] == MINUS_ONE):
        return _is_applied(head[1], brackets)
    if head[0] != "symbol" or head[1] == "pi":
        return False
    return head[1] in _FUNCTION_LETTERS or brackets[0] == "sequence" or brackets[1][0] in ("symbol", "number")


def _arguments(node: Node) -> Node:
    return node[2:] if node[0] == "sequence" else node[1:] if node[0] == "group" else (node,)


def _call(head: Node, argument: Node) -> Node:
    match head:
        case ("^", ("function", name), exponent) if exponent == MINUS_ONE:
            return ("call", _INVERSES.get(name, f"inverse {name}"), *_arguments(argument))
        case ("^", function, exponent):
            return ("^", _call(function, argument), exponent)
        case ("subscript", ("function", "log"), base):
            return ("fraction", ("call", "ln", argument), ("call", "ln", base))
        case ("function", name):
            return ("call", name, *_arguments(argument))
    raise UnreadableError("an unknown kind of function")
