"""A parsed tree as a SymPy expression. SymPy never sees the text."""

from fractions import Fraction
from typing import Any

import sympy

from sc_modules.core.answers.maths.arithmetic import IncalculableError, as_real
from sc_modules.core.answers.maths.evaluation import Evaluator, variables
from sc_modules.core.answers.maths.trees import Node, children

_FUNCTIONS = {
    name: getattr(sympy, name)
    for name in ["sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "exp"]
}
_FUNCTIONS |= {
    "arcsin": sympy.asin,
    "arccos": sympy.acos,
    "arctan": sympy.atan,
    "ln": sympy.log,
    "abs": sympy.Abs,
}
_CONSTANTS = {"pi": sympy.pi, "e": sympy.E}
# SymPy works out powers and roots of numbers as it builds them.
_LARGEST, _LARGEST_EXPONENT = 10**9, 100


def as_sympy(node: Node) -> Any:
    """Raises `IncalculableError` for a tree that SymPy might not handle in bounded time."""
    if not variables(node) and abs(as_real(Evaluator().value(node)) or Fraction(0)) > _LARGEST:
        raise IncalculableError
    match node[0], [as_sympy(part) for part in children(node)]:
        case "number", _ if node[1].denominator <= _LARGEST:
            return sympy.Rational(*Fraction(node[1]).as_integer_ratio())
        case "symbol", _:
            return _CONSTANTS.get(node[1]) or sympy.Symbol(node[1], real=True)
        case "group", [inner]:
            return inner
        case "sign", [inner] if node[1] in "+-":
            return inner if node[1] == "+" else -inner
        case "+" | "-", [a, b]:
            return a + b if node[0] == "+" else a - b
        case "*" | "factors", parts:
            return sympy.Mul(*parts)
        case "/" | "fraction", [a, b]:
            return a / b
        case "^" | "root", [a, b]:
            return _power(a, b if node[0] == "^" else 1 / b)
        case "call", [inner] if node[1] in _FUNCTIONS:
            return _FUNCTIONS[node[1]](inner)
    raise IncalculableError


def derivative(node: Node, variable: Node) -> Any:
    return as_sympy(node).diff(as_sympy(variable))


def value_at(expression: Any, variable: Node, number: Fraction) -> float | None:
    """None unless it is a real number there."""
    result = expression.evalf(20, subs={as_sympy(variable): sympy.Rational(*number.as_integer_ratio())})
    return float(result) if result.is_Number and result.is_finite else None


def printed(expression: Any) -> str:
    return str(expression).replace("**", "^").replace("log(", "ln(")


def _power(base: Any, exponent: Any) -> Any:
    numbers = [max(abs(one.p), one.q) for one in base.atoms(sympy.Rational)]
    if max(numbers, default=0) > _LARGEST or any(
        max(abs(one.p), one.q) > _LARGEST_EXPONENT for one in exponent.atoms(sympy.Rational)
    ):
        raise IncalculableError
    return base**exponent
