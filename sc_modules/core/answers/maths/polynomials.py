"""Rational functions as pairs of SymPy polynomials, built from the parsed tree and kept small."""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy

from sc_modules.core.answers.maths.arithmetic import ERRORS, IncalculableError, calculating, rational
from sc_modules.core.answers.maths.evaluation import Evaluator, variables
from sc_modules.core.answers.maths.trees import Node, children

_HIGHEST_DEGREE, _MOST_VARIABLES, _LARGEST_COEFFICIENT = 4, 3, 10**6


class Polynomials:
    def __init__(self, evaluator: Evaluator, names: Sequence[Node]) -> None:
        if not 0 < len(names) <= _MOST_VARIABLES:
            raise IncalculableError
        symbols = sympy.symbols(f"x:{len(names)}")
        self._evaluator, self._one = evaluator, sympy.Poly(1, *symbols, domain="QQ")
        self._variables = {name: self._one * symbol for name, symbol in zip(names, symbols, strict=True)}

    def quotient(self, node: Node) -> tuple[Any, Any]:
        """The numerator and the denominator."""
        if node in self._variables:
            return self._variables[node], self._one
        if not variables(node):
            value = rational(self._evaluator.value(node))
            if not isinstance(value, Fraction):
                raise IncalculableError
            return self._one * sympy.Rational(value.numerator, value.denominator), self._one
        parts = [self.quotient(part) for part in children(node)]
        match node[0], parts:
            case "group", [(top, bottom)]:
                pass
            case "sign", [(a, bottom)] if node[1] in "+-":
                top = a if node[1] == "+" else -a
            case "+" | "-", [(a, b), (c, d)]:
                top, bottom = a * d + c * b if node[0] == "+" else a * d - c * b, b * d
            case "*" | "factors", _ if len(parts) <= 2 * _HIGHEST_DEGREE:
                top, bottom = (reduce(lambda a, b: _small(a * b), side) for side in zip(*parts, strict=True))
            case "/" | "fraction", [(a, b), (c, d)] if not c.is_zero and d.is_ground:
                top, bottom = a * d, b * c
            case "^", [(a, b), _] if node[2][0] == "number" and node[2][1] in range(1, _HIGHEST_DEGREE + 1):
                top, bottom = a ** int(node[2][1]), b ** int(node[2][1])
            case _:
                raise IncalculableError
        return _small(top), _small(bottom)


def share_factor(first: Node, second: Node) -> bool | None:
    """Whether the two can be zero for one reason. None if either is too large."""
    names = sorted(variables(first) | variables(second), key=repr)
    try:
        with calculating:
            polynomials = Polynomials(Evaluator(), names)
            return not polynomials.quotient(first)[0].gcd(polynomials.quotient(second)[0]).is_ground
    except ERRORS:
        return None


def real_roots(node: Node) -> list[Fraction]:
    """To 30 places, and exact if rational. Empty if it is too large."""
    try:
        with calculating:
            top, bottom = Polynomials(Evaluator(), list(variables(node))).quotient(node)
            simple = top.sqf_part()
            intervals = simple.quo(simple.gcd(bottom)).intervals(eps=sympy.Rational(1, 10**30))
    except ERRORS:
        return []
    return [Fraction(low.p, low.q).limit_denominator(10**14) for (low, _), _ in intervals]


def _small(polynomial: Any) -> Any:
    largest = max(max(abs(c.p), c.q) for c in polynomial.coeffs())
    if polynomial.total_degree() > _HIGHEST_DEGREE or largest > _LARGEST_COEFFICIENT:
        raise IncalculableError
    return polynomial
