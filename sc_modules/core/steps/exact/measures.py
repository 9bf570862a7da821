"""The sizes of units, so that 30 minutes + 1 hour can be 90 minutes."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from sc_modules.core.answers.units import unit_name


class Measure(NamedTuple):
    dimension: str
    size: Fraction
    system: str
    """Units of one system convert exactly. A day has none, since a working day has 8 hours."""


_SYSTEMS = {
    ("time", "clock"): "ms .001, s 1, min 60, h 3600",
    ("time", ""): "day 86400, week 604800, fortnight 1209600",
    ("calendar", "calendar"): "month 1, yr 12, decade 120, century 1200",
    ("length", "metric length"): "mm .001, cm .01, m 1, km 1000",
    ("length", "imperial length"): "in .0254, ft .3048, yd .9144, mi 1609.344",
    ("mass", "metric mass"): "mg .001, g 1, kg 1000, tonne 1000000",
    ("mass", "imperial mass"): "oz 28.349523125, lb 453.59237",
    ("volume", "metric volume"): "mL .001, L 1",
    ("volume", "kitchen"): "cup .2365882365, pint .473176473, quart .946352946, gallon 3.785411784",
    ("money", "money"): "¢ .01, penny .01, pennie .01, nickel .05, dime .1, $ 1",
    (
        "count",
        "",
    ): "pair 2, dozen 12, hundred 100, thousand 1e3, k 1e3, million 1e6, billion 1e9, trillion 1e12",
}
_MEASURES = {
    entry.split()[0]: Measure(dimension, Fraction(entry.split()[1]), system)
    for (dimension, system), entries in _SYSTEMS.items()
    for entry in entries.split(", ")
}
_POWER = re.compile(r"^(?:(square|sq)|(cubic)) | ?\^\{?([23])\}?")


@lru_cache(maxsize=1024)
def measure(words: str) -> Measure | None:
    """What the words after a number measure: "hours a day", "miles per hour", "square feet of floor"."""
    words = words.replace("«", "").replace("»", "").replace("mph", "mi/h").replace("kph", "km/h")
    top, *bottom = (_simple(part.strip()) for part in re.split(r"/|\bper\b", words, maxsplit=1))
    if not bottom or not bottom[0]:
        return top
    dimension, size = top[:2] if top else ("", Fraction(1))
    return Measure(f"{dimension}/{bottom[0].dimension}", size / bottom[0].size, "")


def size(words: str) -> Fraction | None:
    found = measure(words)
    return found and found.size


def conversions(unit: Measure) -> Iterator[Fraction]:
    """What a value would be multiplied by, if it was silently converted to this unit."""
    dimension = unit.dimension.partition("/")[0]
    yield from (other.size / unit.size for other in _MEASURES.values() if other.dimension == dimension)
    if dimension == "count":
        yield 1 / unit.size


def _simple(words: str) -> Measure | None:
    raised = _POWER.search(words)
    first = _POWER.sub("", words).partition(" ")[0]
    found = _MEASURES.get(unit_name(first)) if first and words[:3] != "in " else None
    if not found or not raised:
        return found
    power = 2 if raised[1] else 3 if raised[2] else int(raised[3])
    return Measure(f"{found.dimension}^{power}", found.size**power, found.system)
