"""From readings to groups, in time that grows with their number and not with their pairs."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce

from sc_modules.core.answers.reading import Reading


def merged(readings: Sequence[Reading]) -> list[Hashable]:
    """Answers are joined when they match each other and exactly the same others.

    So `5` joins `5 cm`, but stays alone beside both `5 cm` and `5 kg`: it could be either.
    """
    barer: dict[Hashable, frozenset[Hashable]] = {}
    for reading in readings:
        barer[reading.key] = barer.get(reading.key, reading.barer) & reading.barer
    matches = {key: {key} for key in barer}
    for key, forms in barer.items():
        for form in forms:
            if form in matches:
                matches[key].add(form)
                matches[form].add(key)
    labels = {key: frozenset(matched) for key, matched in matches.items()}
    return [labels[reading.key] for reading in readings]


def within_tolerance(readings: Sequence[Reading], rel_tol: float, abs_tol: float) -> list[Reading]:
    """Give near numbers one value: the smallest that all of them are near, so nearness doesn't chain."""
    anchors: dict[float, float] = {}
    anchor = math.nan
    for number in sorted({reading.number for reading in readings if reading.number is not None}):
        if not math.isclose(anchor, number, rel_tol=rel_tol, abs_tol=abs_tol):
            anchor = number
        anchors[number] = anchor

    def moved(reading: Reading) -> Reading:
        if reading.number is None:
            return reading
        near = reduce(Reading.qualified, reading.details, Reading(("near", anchors[reading.number])))
        # A percentage or an angle also matches its plain value.
        scaled = {("near", anchors[n]) for form in reading.barer if (n := _as_float(form)) in anchors}
        return replace(near, barer=near.barer | scaled)

    return [moved(reading) for reading in readings]


def _as_float(form: Hashable) -> float:
    number = Reading.of_number(form).number if isinstance(form, Fraction) else None
    return math.nan if number is None else number
