"""Sums, definite integrals and limits, from a bounded number of values. Each is None if it doesn't settle."""

import math
from fractions import Fraction
from functools import cache
from itertools import pairwise

from sc_modules.core.answers.maths import Node, subtrees
from sc_modules.core.answers.maths.evaluation import variables
from sc_modules.core.steps.exact.algebra import Point
from sc_modules.core.steps.exact.values import value

# Terms times the size of each.
_MOST_WORK, _LARGEST_BITS = 5000, 20_000
# With a larger one, a function can look settled long before it is.
_LARGEST_CONSTANT = 1000


def finite_sum(term: Node, index: Node, low: Fraction, high: Fraction, given: Point) -> Fraction | None:
    count = high - low + 1
    if (
        low.denominator != 1
        or high.denominator != 1
        or not 0 < count * len(list(subtrees(term))) <= _MOST_WORK
    ):
        return None
    total = Fraction(0)
    for at in range(int(low), int(high) + 1):
        part = value(term, given | {index: Fraction(at)})
        if part is None or total.denominator.bit_length() > _LARGEST_BITS:
            return None
        total += part
    return total


def definite_integral(body: Node, variable: Node, low: Fraction, high: Fraction) -> float | None:
    """By Gauss-Legendre quadrature, twice. The second is split off centre, so that poles don't cancel."""
    estimates = []
    for cuts in ((low, high), (low, low + (high - low) * Fraction(3, 7), high)):
        total = 0.0
        for start, end in pairwise(cuts):
            for place, weight in _rule():
                height = value(body, {variable: Fraction(float(start + (end - start) * place))})
                if height is None:
                    return None
                total += float((end - start) * weight * height)
        estimates.append(total)
    return estimates[1] if math.isclose(*estimates, rel_tol=1e-8, abs_tol=1e-11) else None


def limit(body: Node, variable: Node, target: Fraction | None, signs: tuple[int, ...]) -> float | None:
    """As the variable nears `target` from each sign's side, or without a target grows with that sign."""
    constants = [value(part) for part in subtrees(body) if not variables(part)]
    if any(
        number and not Fraction(1, _LARGEST_CONSTANT) <= abs(number) <= _LARGEST_CONSTANT
        for number in constants
    ):
        return None
    steps = [sign * Fraction(1, distance) for sign in signs for distance in (10**7 + 19, 10**9 + 7)]
    found = [value(body, {variable: 1 / step if target is None else target + step}) for step in steps]
    heights = [float(height) for height in found if height is not None]
    is_settled = len(heights) == len(steps) and max(heights) - min(heights) < 1e-5 * max(1, abs(heights[-1]))
    return heights[-1] if is_settled else None


@cache
def _rule() -> list[tuple[Fraction, Fraction]]:
    """Places between 0 and 1, and their weights."""
    from numpy.polynomial.legendre import leggauss

    places, weights = leggauss(24)
    return [(Fraction((a + 1) / 2), Fraction(b / 2)) for a, b in zip(places, weights, strict=True)]
