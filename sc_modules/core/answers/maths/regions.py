"""Sets of real numbers, with SymPy: unions of intervals, and the solutions of inequalities in one variable.

SymPy gets only rational numbers and small polynomials, built from the parsed tree, so its time is bounded.
"""

from collections.abc import Hashable
from functools import reduce
from typing import Any

import sympy
from sympy.solvers.inequalities import solve_rational_inequalities

from sc_modules.core.answers.maths.arithmetic import (
    IncalculableError,
    Number,
    as_real,
    context,
    number_key,
)
from sc_modules.core.answers.maths.evaluation import Evaluator, variables
from sc_modules.core.answers.maths.keys import infinity, list_key
from sc_modules.core.answers.maths.polynomials import Polynomials
from sc_modules.core.answers.maths.trees import Node

_FLIPPED = {"<": ">", "≤": "≥", ">": "<", "≥": "≤", "=": "=", "≠": "≠"}
_SYMPY_RELATIONS = {"<": "<", "≤": "<=", ">": ">", "≥": ">=", "=": "==", "≠": "!="}
_SET_OPERATIONS = {"\u222a": sympy.Union, "∩": sympy.Intersection, "\u2216": sympy.Complement}
# Out of the answer's budget of 3,000,000, which allows about 20 pieces or two curves.
_PIECE_COST, _CURVE_COST = 120_000, 1_000_000


class Regions:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._keys: dict[Any, Hashable] = {sympy.oo: ("infinity", 1), -sympy.oo: ("infinity", -1)}

    def key(self, node: Node, variable: Node | None = None) -> Hashable:
        """The same key that the region would get if it were written as one interval, or as a set."""
        region = self._region(node, variable)
        pieces = region.args if isinstance(region, sympy.Union) else (region,)
        keys = [self._piece_key(piece) for piece in pieces]
        return keys[0] if len(keys) == 1 else ("union", frozenset(keys))

    def _piece_key(self, piece: Any) -> Hashable:
        if isinstance(piece, sympy.Interval):
            brackets = "[("[bool(piece.left_open)] + "])"[bool(piece.right_open)]
            return "sequence", brackets, (self._keys[piece.start], self._keys[piece.end])
        if isinstance(piece, sympy.FiniteSet) or piece is sympy.S.EmptySet:
            return list_key([self._keys[point] for point in piece])
        raise IncalculableError

    def _region(self, node: Node, variable: Node | None) -> Any:
        match node:
            case ("group", inner):
                return self._region(inner, variable)
            case (operator, left, right) if operator in _SET_OPERATIONS:
                return _SET_OPERATIONS[operator](self._region(left, variable), self._region(right, variable))
            case ("items", separators, *items):
                parts = [self._region(item, variable) for item in items]
                # A comma may mean either, but conditions that can't all hold are alternatives.
                common = sympy.Intersection(*parts)
                either = "\u2228" in separators or ("∧" not in separators and common is sympy.S.EmptySet)
                if {"∧", "\u2228"} <= separators or (common is sympy.S.EmptySet and not either):
                    raise IncalculableError
                return sympy.Union(*parts) if either else common
            case ("sequence", brackets, low, high):
                start, end = self._bound(low), self._bound(high)
                if start >= end:
                    raise IncalculableError
                return sympy.Interval(start, end, brackets[0] == "(", brackets[1] == ")")
            case ("set", *points):
                return sympy.FiniteSet(*map(self._bound, points))
            case ("relation", "∈", member, region) if member == variable:
                return self._region(region, variable)
            case ("relation", relations, *sides) if variable and set(relations) <= _FLIPPED.keys():
                links = zip(sides, relations, sides[1:], strict=False)
                return reduce(sympy.Intersection, (self._solved(*link, variable) for link in links))
        raise IncalculableError

    def _solved(self, left: Node, relation: str, right: Node, variable: Node) -> Any:
        if not variables(left):
            left, relation, right = right, _FLIPPED[relation], left
        if left == variable and not variables(right):
            return _half_line(relation, self._bound(right))
        if left[:2] == ("call", "abs") and relation in "<≤>≥" and not variables(right):
            above = self._solved(left[2], relation, right, variable)
            below = self._solved(left[2], _FLIPPED[relation], ("sign", "-", right), variable)
            return above & below if relation in "<≤" else above | below
        self._evaluator.arithmetic.spend(_CURVE_COST)
        top, bottom = Polynomials(self._evaluator, [variable]).quotient(("-", left, right))
        solution = solve_rational_inequalities([[((top, bottom), _SYMPY_RELATIONS[relation])]])
        pieces = solution.args if isinstance(solution, sympy.Union) else (solution,)
        return sympy.Union(*map(self._approximated, pieces))

    def _approximated(self, piece: Any) -> Any:
        def point(root: Any) -> Any:
            if root.is_infinite:
                return root
            if root.has(sympy.CRootOf):
                raise IncalculableError
            return self._point(context().mpf(str(root.evalf(context().dps + 5))))

        if isinstance(piece, sympy.Interval):
            return sympy.Interval(point(piece.start), point(piece.end), piece.left_open, piece.right_open)
        return sympy.FiniteSet(*map(point, piece))

    def _bound(self, node: Node) -> Any:
        self._evaluator.arithmetic.spend(_PIECE_COST // 2)
        if sign := infinity(node):
            return sign * sympy.oo
        if variables(node):
            raise IncalculableError
        return self._point(self._evaluator.value(node))

    def _point(self, value: Number) -> Any:
        """Only the order of end points matters, so an irrational one stands in as a close fraction."""
        near = as_real(value)
        if near is None:
            raise IncalculableError
        point = sympy.Rational(near.numerator, near.denominator)
        self._keys[point] = number_key(value)
        return point


def _half_line(relation: str, bound: Any) -> Any:
    below, above = sympy.Interval.open(-sympy.oo, bound), sympy.Interval.open(bound, sympy.oo)
    sides = {"<": [below], "≤": [below], ">": [above], "≥": [above], "≠": [below, above], "=": []}[relation]
    return sympy.Union(*sides, *([sympy.FiniteSet(bound)] if relation in "≤≥=" else []))
