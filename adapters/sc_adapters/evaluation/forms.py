"""Whether an expression is written as its task asks: a plain number, collected terms, or factors."""

from collections.abc import Iterator
from fractions import Fraction

from sc_modules.core.answers.maths import Node

_X = ("symbol", "x")


def literal(node: Node) -> Fraction | None:
    """The value of a number or of a fraction in its lowest terms, with any sign."""
    match node:
        case ("number", value):
            return Fraction(value)
        case ("group", inner) | ("sign", "+", inner):
            return literal(inner)
        case ("sign", "-", inner):
            return None if (size := literal(inner)) is None else -size
        case ("/" | "fraction", above, below):
            top, bottom = literal(above), literal(below)
            if top is not None and bottom and top.denominator == 1 and (top / bottom).denominator == bottom:
                return top / bottom
    return None


def collected_terms(node: Node) -> set[int] | None:
    """The powers of x in a sum that has one term for each. None if it is anything else."""
    powers = [_power_of(term) for term in _parts(node, ("+", "-"))]
    distinct = {power for power in powers if power is not None}
    return distinct if len(distinct) == len(powers) else None


def factor_count(node: Node) -> int | None:
    """How many factors have an x in them, repeats included. None unless each is a collected sum."""
    total = 0
    for factor in _parts(node, ("*", "factors")):
        base, times = _as_power(factor)
        powers = collected_terms(base)
        if powers is None:
            return None
        total += times * any(powers)
    return total


def _power_of(term: Node) -> int | None:
    """n, for c x^n with a whole c."""
    factors = list(_parts(term, ("*", "factors")))
    numbers = [number for number in map(literal, factors) if number is not None]
    unknowns = [_as_power(factor) for factor in factors if literal(factor) is None]
    if len(numbers) > 1 or len(unknowns) > 1 or any(number.denominator != 1 for number in numbers):
        return None
    if not unknowns:
        return 0
    [(base, times)] = unknowns
    return times if base == _X and all(numbers) else None


def _as_power(node: Node) -> tuple[Node, int]:
    times = literal(node[2]) if node[0] == "^" else None
    return (node[1], int(times)) if times and times > 0 and times.denominator == 1 else (node, 1)


def _parts(node: Node, joiners: tuple[str, ...]) -> Iterator[Node]:
    """The terms of a sum or the factors of a product, without their signs."""
    while node[0] == "group" or (node[0] == "sign" and node[1] in "+-" and "*" in joiners):
        node = node[-1]
    if node[0] not in joiners:
        yield node
        return
    for part in node[1:]:
        # Brackets inside a sum are still to be expanded.
        yield from [part] if part[0] == "group" and "+" in joiners else _parts(part, joiners)
