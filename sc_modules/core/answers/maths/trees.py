"""Syntax trees as nested tuples, and what factors side by side mean."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any, TypeAlias

Node: TypeAlias = tuple[Any, ...]
"""A kind, and then its parts: `("+", ("number", 1), ("symbol", "x"))`."""

MINUS_ONE: Node = ("sign", "-", ("number", Fraction(1)))
_FUNCTION_LETTERS = frozenset({"f", "g", "h", "F", "G", "H", "T", "P", "O", "phi", "psi", "Gamma"})
_INVERSES = {"sin": "arcsin", "cos": "arccos", "tan": "arctan"}


class UnreadableError(ValueError):
    """The text is ambiguous, or isn't the mathematics that it looked like."""


def children(node: Node) -> list[Node]:
    return [part for part in node[1:] if isinstance(part, tuple)]


def subtrees(node: Node) -> Iterator[Node]:
    """The node itself, and every node under it."""
    yield node
    for child in children(node):
        yield from subtrees(child)


def juxtaposed(parts: list[Node]) -> Node:
    """A product, a mixed number or a function's call."""
    if len(parts) == 1 and _base(parts[0])[0] != "function":
        return parts[0]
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
