"""An expression's fingerprint: its values at four fixed, arbitrary points.

Two different smooth functions don't agree to 70 digits at such points, so equal fingerprints mean equal
expressions, with no simplifying, which has no bound on its time.
"""

import hashlib
import math
from collections.abc import Hashable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

from sc_modules.core.answers.maths.arithmetic import (
    Arithmetic,
    IncalculableError,
    Number,
    context,
    denoised,
    digits,
    number_key,
    rational,
)
from sc_modules.core.answers.maths.trees import Node, children

_CONSTANTS = {"pi": "pi", "e": "e", "i": "j"}
_SMOOTH = {"sin": "sin", "cos": "cos", "sinh": "sinh", "cosh": "cosh", "exp": "exp"}
_SMOOTH |= {"arcsin": "asin", "arccos": "acos", "arctan": "atan"}
_QUOTIENTS = {
    "tanh": ("sinh", "cosh"),
    "tan": ("sin", "cos"),
    "cot": ("cos", "sin"),
    "sec": (None, "cos"),
    "csc": (None, "sin"),
}
_WHOLE = {"gcd": math.gcd, "lcm": math.lcm, "binomial": math.comb, "!": math.factorial}
_LARGEST_WHOLE_ARGUMENT = 3500
_ONE = Fraction(1)
POINTS = range(4)


def variables(node: Node) -> set[Node]:
    return set(_variables(node))


def _variables(node: Node) -> Iterator[Node]:
    if is_variable(node):
        yield node
        return
    if node[0] == "unknown call":
        yield ("symbol", node[1])
    for child in children(node):
        yield from _variables(child)


def _has_variable_root(node: Node) -> bool:
    fractional = node[0] == "^" and not variables(node[2]) and _is_fractional(node[2])
    if (node[0] == "root" or fractional) and variables(node[1]):
        return True
    return any(map(_has_variable_root, children(node)))


def _is_fractional(node: Node) -> bool:
    if node[0] == "number":
        return bool(node[1].denominator != 1)
    return node[0] in ("/", "fraction") or any(map(_is_fractional, children(node)))


def is_variable(node: Node) -> bool:
    if node[0] == "symbol":
        return node[1] not in _CONSTANTS and node[1] != "infty"
    return node[0] in ("subscript", "'") and (node[1][0] == "symbol" or is_variable(node[1]))


class Evaluator:
    """One for each answer, so that all of its parts share one budget."""

    def __init__(self) -> None:
        self.arithmetic = Arithmetic()

    def key(self, node: Node) -> Hashable:
        if not variables(node):
            return number_key(self.value(node))
        key = self.fingerprint([self.value(node, point) for point in POINTS])
        return (key, *self._far_values(node)) if _has_variable_root(node) else key

    def _far_values(self, node: Node) -> Iterator[str | None]:
        """A root can hide a corner anywhere: near 0, the root of (x - 5)^2 looks like 5 - x."""
        for point in (2, 3):
            far = {name: 1000 * _coordinate(repr(name), point) for name in variables(node)}
            try:
                yield digits(self.value(node, point, far))
            except IncalculableError:
                yield None

    def fingerprint(self, values: list[Number]) -> Hashable:
        prints = tuple(map(digits, values))
        return number_key(values[0]) if len(set(prints)) == 1 else ("fingerprint", prints)

    def value(self, node: Node, point: int = 0, given: Mapping[Node, Number] | None = None) -> Number:
        arithmetic, kind = self.arithmetic, node[0]
        if kind == "number":
            return node[1]
        if is_variable(node):
            return given[node] if given and node in given else _coordinate(repr(node), point)
        if kind == "symbol" and node[1] in _CONSTANTS:
            return +getattr(context(), _CONSTANTS[node[1]])
        parts = [self.value(part, point, given) for part in node[1:] if type(part) is tuple]
        match kind, parts:
            case "group", [inner]:
                return inner
            case "sign", [inner] if node[1] in "+-":
                return inner if node[1] == "+" else -inner
            case "+" | "-", [a, b]:
                return arithmetic.add(a, b if kind == "+" else -b)
            case "*" | "factors", _:
                return reduce(arithmetic.multiply, parts)
            case "/" | "fraction", [a, b]:
                return self.divide(a, b)
            case "^", [a, b]:
                return arithmetic.power(a, b)
            case "root", [a, b]:
                return arithmetic.power(a, self.divide(_ONE, b))
            case "%", [inner]:
                return self.divide(inner, Fraction(100))
            case "°", [inner]:
                return arithmetic.multiply(inner, context().pi / 180)
            case "unknown call", _:
                return self._opaque(node[1], parts)
            case "call" | "!" | "!!", _:
                symbolic = any(not isinstance((given or {}).get(name), Fraction) for name in _variables(node))
                return self._call(node[1] if kind == "call" else kind, parts, symbolic)
        raise IncalculableError

    def divide(self, a: Number, b: Number) -> Number:
        if b and isinstance(a, Fraction) and isinstance(b, Fraction):
            return self.arithmetic.exact(a / b)
        return self.arithmetic.multiply(a, self.arithmetic.power(b, -_ONE))

    def _call(self, name: str, arguments: list[Number], symbolic: bool) -> Number:
        mp, arithmetic, first = context(), self.arithmetic, arguments[0]
        if len(arguments) == 1:
            if name in _SMOOTH:
                near = arithmetic.moderate(first)
                if abs(mp.im(near)) > 40 or (name in ("sinh", "cosh") and abs(near) > 40):
                    raise IncalculableError
                result = getattr(mp, _SMOOTH[name])(near)
                return result if name == "exp" else denoised(result, 0)
            if name in _QUOTIENTS:
                top, bottom = (
                    self._call(one, arguments, symbolic) if one else _ONE for one in _QUOTIENTS[name]
                )
                return self.divide(top, bottom)
            if name in ("ln", "log", "lg"):
                # The base of a bare "log" is anyone's guess, so it is an unknown of its own.
                unit = {"ln": 1, "lg": mp.ln(10)}.get(name) or _arbitrary("the base of log")
                return (
                    denoised(mp.ln(arithmetic.inexact(first)) / unit, 0)
                    if first
                    else self.divide(_ONE, first)
                )
            if name == "cis":
                return mp.expj(arithmetic.moderate(first))
        return self._stepwise(name, arguments) if symbolic else self._of_constants(name, arguments)

    def _of_constants(self, name: str, arguments: list[Number]) -> Number:
        mp, values = context(), [rational(argument) for argument in arguments]
        if name == "abs" and len(values) == 1:
            return abs(values[0])
        if name in ("floor", "ceil") and len(values) == 1:
            exact = isinstance(values[0], Fraction)
            near = values[0] if exact else mp.re(getattr(mp, name)(self.arithmetic.moderate(values[0])))
            return Fraction(getattr(math, name)(near) if exact else int(near))
        if all(isinstance(value, Fraction) for value in values):
            if name in ("max", "min"):
                return max(values) if name == "max" else min(values)
            if name in _WHOLE and all(
                v.denominator == 1 and 0 <= v <= _LARGEST_WHOLE_ARGUMENT for v in values
            ):
                whole: Any = _WHOLE[name]
                return self.arithmetic.exact(Fraction(whole(*map(int, values))))
        raise IncalculableError

    def _stepwise(self, name: str, arguments: list[Number]) -> Number:
        """A few points can't tell |x - 50| from 50 - x, so a function with corners is taken as unknown."""
        mp, first = context(), arguments[0]
        if name == "!":
            self.arithmetic.spend(40_000)
            return mp.gamma(self.arithmetic.moderate(first) + 1)
        if name == "binomial":
            self.arithmetic.spend(120_000)
            return mp.binomial(*map(self.arithmetic.moderate, arguments))
        if name in ("floor", "ceil") and not mp.im(near := self.arithmetic.moderate(first)):
            # Whole numbers can move in and out, and ceil(x) = -floor(-x).
            sign = 1 if name == "floor" else -1
            below = mp.floor(sign * near)
            return sign * (below + self._opaque("floor", [sign * near - below]))
        if name == "abs":
            return self._opaque(name, [abs(first)])
        return self._opaque(
            name, sorted(arguments, key=digits) if name in ("max", "min", "gcd", "lcm") else arguments
        )

    def _opaque(self, name: str, arguments: list[Number]) -> Number:
        self.arithmetic.spend(5000)
        return _arbitrary(repr((name, *map(digits, arguments))))


@lru_cache(maxsize=1024)
def _coordinate(name: str, point: int) -> Number:
    """Points are all positive, all negative, and then of mixed signs and their opposites."""
    if point == 3:
        return -_coordinate(name, 2)
    size = _arbitrary(f"{name} at {point}")
    return (size, -2 * size, 4 * size * (1 if _arbitrary(f"sign of {name}") > 0.6 else -1))[point]


def _arbitrary(name: str) -> Number:
    """A number between 0.2 and 1 that depends only on the name."""
    bits = int.from_bytes(hashlib.blake2b(name.encode(), digest_size=48).digest())
    return (context().ldexp(bits, -384) * 4 + 1) / 5
