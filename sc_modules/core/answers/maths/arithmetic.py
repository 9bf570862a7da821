"""Exact arithmetic while values are rational, and 110 digits after that, within a budget of work.

Rounding must never make two values look the same, so an operation that would lose a part is refused.
"""

from collections.abc import Hashable
from fractions import Fraction
from functools import cache
from threading import RLock
from typing import Any, TypeAlias

Number: TypeAlias = Any
"""A `Fraction`, or one of mpmath's real or complex numbers."""

LARGEST_BITS = 40_000
_BUDGET = 3_000_000
_INEXACT_COST = 1500
_WORKING_DIGITS, _KEY_DIGITS = 110, 70
# In bits: the widest gap between an inexact sum's terms, and where rounding noise begins.
_WIDEST_GAP, _NOISE = 130, 320

ERRORS = (ArithmeticError, ValueError, TypeError, KeyError)
"""What calculating with a model's expression may raise."""
calculating = RLock()
"""Held around every calculation, because mpmath's functions change their context's precision as they run."""


class IncalculableError(ArithmeticError):
    """The value is too large, too delicate or undefined, so the expression is compared as written."""


@cache
def context() -> Any:
    """Our own, so that the user's mpmath settings neither matter nor change."""
    from mpmath import MPContext

    fresh = MPContext()
    fresh.dps = _WORKING_DIGITS
    return fresh


class Arithmetic:
    def __init__(self) -> None:
        self._budget = _BUDGET

    def spend(self, work: int) -> None:
        self._budget -= work
        if self._budget < 0:
            raise IncalculableError

    def exact(self, value: Fraction) -> Fraction:
        self.spend(bits := _bits(value))
        if bits > LARGEST_BITS:
            raise IncalculableError
        return value

    def inexact(self, value: Number) -> Number:
        self.spend(_INEXACT_COST)
        if not isinstance(value, Fraction):
            return value
        if _bits(value) > _WIDEST_GAP:
            raise IncalculableError
        return context().mpf(value.numerator) / value.denominator

    def add(self, a: Number, b: Number) -> Number:
        if isinstance(a, Fraction) and isinstance(b, Fraction):
            return self.exact(a + b)
        if not a or not b:
            return a or b
        a, b, mp = self.inexact(a), self.inexact(b), context()
        if abs(mp.mag(a) - mp.mag(b)) > _WIDEST_GAP:
            raise IncalculableError
        return denoised(a + b, mp.mag(a))

    def multiply(self, a: Number, b: Number) -> Number:
        if isinstance(a, Fraction) and isinstance(b, Fraction):
            return self.exact(a * b)
        return self.inexact(a) * self.inexact(b)

    def power(self, base: Number, exponent: Number) -> Number:
        exponent = rational(exponent)
        whole = isinstance(exponent, Fraction) and exponent.denominator == 1
        if not base:
            if not (isinstance(exponent, Fraction) and exponent > 0):
                raise IncalculableError
            return Fraction(0)
        if whole and isinstance(base, Fraction):
            if abs(base) != 1 and (_bits(base) - 1) * abs(exponent) > LARGEST_BITS:
                raise IncalculableError
            return self.exact(base**exponent.numerator)
        mp, base, near = context(), self.inexact(base), self.moderate(exponent)
        base = denoised(base, mp.mag(base))
        if abs(near) * (abs(mp.mag(base)) + 1) > LARGEST_BITS or (mp.im(near) and abs(near) > 1000):
            raise IncalculableError
        if whole:
            return self.inexact(base) ** exponent.numerator
        if isinstance(exponent, Fraction) and exponent.denominator % 2 and not mp.im(base) and base < 0:
            # An odd root of a negative number is real.
            return (-1) ** (exponent.numerator % 2) * mp.power(-base, near)
        return mp.power(base, near)

    def moderate(self, value: Number) -> Number:
        """An argument of a size at which a function's value keeps all of its digits."""
        near = self.inexact(value)
        if near and not -40 < context().mag(near) < 16:
            raise IncalculableError
        return near


def denoised(value: Number, magnitude: int) -> Number:
    """Zero the parts that are only the rounding error of a calculation at this magnitude."""
    mp = context()
    real, imaginary = (
        part if mp.mag(part) > magnitude - _NOISE else 0 for part in (mp.re(value), mp.im(value))
    )
    return mp.mpc(real, imaginary) if imaginary else real or Fraction(0)


def rational(value: Number) -> Number:
    """The fraction that an inexact value is, if it is one: the square root of 4 is 2."""
    if isinstance(value, Fraction):
        return value
    if not value:
        return Fraction(0)
    mp = context()
    if not mp.isfinite(value):
        raise IncalculableError
    value = denoised(value, mp.mag(value))
    if mp.im(value) or abs(mp.mag(value)) > 80:
        return value
    simple = approximation(value).limit_denominator(10**20)
    return (
        simple if mp.mag(value * simple.denominator / (simple.numerator or 1) - 1) < -_NOISE + 20 else value
    )


def approximation(value: Number) -> Fraction:
    """A real value, to the digits that a key has."""
    return value if isinstance(value, Fraction) else Fraction(context().nstr(value, _KEY_DIGITS))


def number_key(value: Number) -> Hashable:
    value = rational(value)
    return value if isinstance(value, Fraction) else ("digits", digits(value))


def digits(value: Number) -> str:
    mp = context()
    if isinstance(value, Fraction):
        value = mp.mpf(value.numerator) / value.denominator
    if not mp.isfinite(value):
        raise IncalculableError
    return str(mp.nstr(denoised(value, mp.mag(value)), _KEY_DIGITS)) if value else "0"


def as_real(value: Number) -> Fraction | None:
    value = rational(value)
    if isinstance(value, Fraction):
        return value
    return None if context().im(value) or abs(context().mag(value)) > 1000 else approximation(value)


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())
