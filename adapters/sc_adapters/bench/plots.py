"""Where things go on a chart. The template `chart.html` draws them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

_ROUND_DIGITS = (1, 2, 5)
_MOST_TICKS = 7


@dataclass(frozen=True)
class Axis:
    label: str
    ticks: Sequence[float]
    """The first and the last are its ends."""
    is_log: bool = False
    is_share: bool = False

    @classmethod
    def linear(cls, label: str, values: Sequence[float], *, is_share: bool = False) -> Self:
        low, high = min(values), max(values)
        if high - low < 0.01:
            low, high = (low - 0.01, high) if low >= 0.01 else (low, high + 0.01)
        step = next(step for step in _round_numbers(-3, 1) if (high - low) / step < _MOST_TICKS - 1)
        ends = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return cls(label, [step * at for at in range(ends[0], ends[1] + 1)], is_share=is_share)

    @classmethod
    def logarithmic(cls, label: str, values: Sequence[float]) -> Self:
        low, high = max(min(values), 1), max(*values, 1.5)
        numbers = _round_numbers(0, math.ceil(math.log10(high)) + 1)
        spans = [
            (left, right) for left, right in pairwise(numbers) if right > low and left < max(high, low + 1)
        ]
        return cls(label, [spans[0][0], *(right for _, right in spans)], is_log=True)

    def place(self, value: float) -> float:
        """From 0 at its start to 1 at its end."""
        low, high = self.ticks[0], self.ticks[-1]
        value = min(max(value, low), high)
        return math.log(value / low, high / low) if self.is_log else (value - low) / (high - low)

    def text(self, tick: float) -> str:
        if self.is_share:
            return f"{100 * tick:g}%"
        size, suffix = next(one for one in ((1e6, "M"), (1e3, "k"), (1, "")) if tick >= one[0] or not one[1])
        return f"{tick / size:g}{suffix}"


class Point(NamedTuple):
    x: float
    y: float
    title: str = ""
    """Shown on hovering. A point with none has no marker."""
    label: str = ""
    radius: float = 4
    whisker: tuple[float, float] | None = None


class Series(NamedTuple):
    name: str
    points: Sequence[Point]
    colour: int = 0
    dash: int = 0
    is_joined: bool = True
    method: int | None = None
    """The position of the method whose checkbox shows it."""


class Chart(NamedTuple):
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    has_diagonal: bool = False


def _round_numbers(first_power: int, last_power: int) -> list[float]:
    return [digit * 10.0**power for power in range(first_power, last_power + 1) for digit in _ROUND_DIGITS]
