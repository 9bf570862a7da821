"""Expressions with variables, compared by their values at arbitrary points.

Two different rational functions almost never agree at such points, and evaluating them takes bounded time,
which simplifying them doesn't.
"""

import zlib
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

from sc_modules.core.answers.maths import Node, subtrees
from sc_modules.core.answers.maths.arithmetic import ERRORS, calculating
from sc_modules.core.answers.maths.evaluation import Evaluator, variables
from sc_modules.core.answers.maths.trees import children
from sc_modules.core.steps.exact.values import same, value, written

Point = dict[Node, Fraction]

_RATIONAL = {"number", "group", "sign", "+", "-", "*", "/", "fraction", "factors", "%"}


def point(names: Iterable[Node], number: int) -> Point:
    """Arbitrary positive values, fixed by the names."""
    return {name: _coordinate(name, number) for name in names}


@lru_cache(maxsize=1024)
def _coordinate(name: Node, number: int) -> Fraction:
    return Fraction(zlib.crc32(repr((number, name)).encode()) % 9_000_000 + 1_000_003, 999_983)


def described(place: Point) -> str:
    return ", ".join(
        f"{_spelled(name)} = {written(number)}" for name, number in sorted(place.items(), key=repr)
    )


def _spelled(name: Node) -> str:
    if name[0] == "symbol":
        return str(name[1].strip("«»").upper() if "«" in name[1] else name[1])
    return str(name[1]) if name[0] == "number" else "_".join(map(_spelled, children(name)))


def is_rational(node: Node, names: frozenset[Node]) -> bool:
    """Whether it is a quotient of polynomials in the names, with real coefficients."""
    if node in names:
        return True
    if node[0] == "^" and node[2][0] == "number":
        return is_rational(node[1], names) and (node[2][1].denominator == 1 or not variables(node[1]))
    if node[0] in _RATIONAL:
        return all(is_rational(child, names) for child in children(node))
    return not variables(node) and not any(part[1:2] in (("e",), ("i",), ("log",)) for part in subtrees(node))


def are_identical(left: Node, right: Node, names: frozenset[Node]) -> bool | None:
    """None if either can't be calculated."""
    if not (is_rational(left, names) and is_rational(right, names)):
        try:
            with calculating:
                return _agree_anywhere(left, right)
        except ERRORS:
            return None
    place = point(names, 0)
    a, b = value(left, place), value(right, place)
    return None if a is None or b is None else same(a, b)


def _agree_anywhere(left: Node, right: Node) -> bool:
    evaluator = Evaluator()
    # One point tells most equations from identities, at a fraction of the cost of a key.
    return not evaluator.value(("-", left, right)) and evaluator.key(left) == evaluator.key(right)
