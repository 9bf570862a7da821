"""How a value came from others: as the step writes it, or as can be guessed."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from sc_modules.core.steps.exact.calculations import Calculation, calculations
from sc_modules.core.steps.mentions import Mention, mentions

LARGEST = 10**100


class Derivation(NamedTuple):
    operands: tuple[float, ...]
    roles: str
    """For each operand, whether it is added, subtracted, a factor or a divisor: "+-" for 5 - 3."""
    recomputed: float | None = None
    """What the calculation comes to, if that isn't the value stated."""


def rounded(number: Fraction | float) -> float:
    """One spelling of 1/3, 0.333 and 0.3333, so that equal values can be looked up."""
    value = float(number)
    return round(value, 2) if abs(value) >= 1 else float(f"{value:.3g}")


def values_of(mention: Mention) -> list[float]:
    return [rounded(reading) for reading in mention.readings]


def written_out(step: str) -> dict[float, Derivation]:
    """The step's calculations, by their stated results."""
    fractions = {mention.parts: mention.value for mention in mentions(step) if not mention.worded}
    return {
        rounded(one.stated): _as_derivation(one, fractions)
        for one in calculations(step)
        if all(-LARGEST < number < LARGEST for number in (*one.operands, one.stated, one.computed or 0))
    }


def _as_derivation(one: Calculation, fractions: Mapping[tuple[Fraction, ...], Fraction]) -> Derivation:
    operands, operators = list(one.operands), list(one.operators)
    # The 3/4 of "3/4 * 20" is one operand.
    for at in reversed(range(len(operators) if len(operands) == len(operators) + 1 > 2 else 0)):
        if operators[at] == "/" and (fraction := fractions.get(tuple(operands[at : at + 2]))):
            operands[at : at + 2] = [fraction]
            del operators[at]
    stated = rounded(one.stated)
    computed = stated if one.computed is None else rounded(one.computed)
    # Rounding is no slip, and neither is a share given as a percentage.
    is_slip = all(abs(computed * scale - stated) > min(0.99, abs(stated) / 20) for scale in (1, 100))
    return Derivation(
        tuple(map(rounded, operands)), _roles(operators, len(operands)), computed if is_slip else None
    )


def _roles(operators: Sequence[str], count: int) -> str:
    """By precedence alone, since brackets seldom change a role."""
    if len(operators) != count - 1 or not set(operators) <= set("+-*/"):
        return "?" * count
    return "".join(
        "*" if before in "+-" and after in "*/" else before
        for before, after in zip(["+", *operators], [*operators, "+"], strict=True)
    )


def from_run(value: float, before: Sequence[float]) -> Derivation | None:
    """The sum, product or remainder of the numbers just before it: "add 3, 4 and 5 to get 12"."""
    for length in range(len(before), 1, -1):
        run = before[-length:]
        for operator, result in (("+", sum(run)), ("*", math.prod(run)), ("-", run[0] - sum(run[1:]))):
            if abs(result - value) < 1e-6:
                return Derivation(tuple(run), _roles(operator * (length - 1), length))
    return None


def from_pair(value: float, firsts: Iterable[float], seconds: Container[float]) -> Derivation | None:
    """One operation on one of `firsts` and one of `seconds`."""
    for first in firsts:
        if not (first and value) or first == value:
            continue
        needed = (
            ("++", value - first),
            ("+-", first - value),
            ("-+", first + value),
            ("**", value / first),
            ("*/", first / value),
            ("/*", first * value),
        )
        for roles, second in needed:
            if (second := round(second, 6)) != first and second in seconds:
                return Derivation((first, second), roles)
    return None
