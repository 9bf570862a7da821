"""How a value came from others: as the step writes it, or as can be guessed."""

import math
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from sc_modules.core.steps.exact.calculations import calculations

_LARGEST = 10**100


class Derivation(NamedTuple):
    operands: tuple[float, ...]
    operators: frozenset[str]
    recomputed: float | None = None
    """What the calculation comes to, if that isn't the value stated."""


def rounded(value: float) -> float:
    """One spelling of 1/3, 0.333 and 0.3333, so that equal values can be looked up."""
    return round(value, 2) if abs(value) >= 1 else float(f"{value:.3g}")


def written_out(step: str) -> dict[float, Derivation]:
    """The step's calculations, by their stated results."""
    found = {}
    for one in calculations(step):
        if any(abs(number) > _LARGEST for number in (*one.operands, one.stated, one.computed or 0)):
            continue
        stated = rounded(float(one.stated))
        computed = stated if one.computed is None else rounded(float(one.computed))
        is_slip = all(abs(computed * scale - stated) >= min(1, abs(stated) / 20) for scale in (1, 100))
        operands = tuple(rounded(float(operand)) for operand in one.operands)
        found[stated] = Derivation(
            operands, frozenset(one.operators), computed if is_slip and computed != stated else None
        )
    return found


def from_run(value: float, before: Sequence[float]) -> Derivation | None:
    """The sum, product or remainder of the numbers just before it: "add 3, 4 and 5 to get 12"."""
    for length in range(len(before), 1, -1):
        run = before[-length:]
        for operator, result in (("+", sum(run)), ("*", math.prod(run)), ("-", run[0] - sum(run[1:]))):
            if abs(result - value) < 1e-6:
                return Derivation(tuple(run), frozenset(operator))
    return None


def from_pair(value: float, firsts: Iterable[float], seconds: Container[float]) -> Derivation | None:
    """One operation on one of `firsts` and one of `seconds`."""
    for first in firsts:
        if not (first and value) or first == value:
            continue
        needed = (
            ("+", value - first),
            ("-", first - value),
            ("-", first + value),
            ("*", value / first),
            ("/", first / value),
            ("/", first * value),
        )
        for operator, second in needed:
            if (second := round(second, 6)) in seconds:
                return Derivation((first, second), frozenset(operator))
    return None
