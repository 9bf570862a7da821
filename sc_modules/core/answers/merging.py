"""From readings to groups, without comparing every pair."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

from sc_modules.core.answers.reading import Reading


def merged(readings: Sequence[Reading]) -> list[Hashable]:
    """Answers are joined when they match each other and exactly the same others.

    So `5` joins `5 cm`, but stays alone beside both `5 cm` and `5 kg`: it could be either.
    """
    barer: dict[Hashable, frozenset[Hashable]] = {}
    detailed: defaultdict[Hashable, dict[Hashable, Reading]] = defaultdict(dict)
    for reading in readings:
        barer[reading.key] = barer.get(reading.key, reading.barer) & reading.barer
        if reading.details:
            detailed[reading.barest][reading.key] = reading
    pairs = [(key, form) for key, forms in barer.items() for form in forms if form in barer]
    for alike in detailed.values():
        pairs += [(a.key, b.key) for a, b in combinations(alike.values(), 2) if a.complements(b)]
    matches = {key: {key} for key in barer}
    for one, other in pairs:
        matches[one].add(other)
        matches[other].add(one)
    labels = {key: frozenset(matched) for key, matched in matches.items()}
    return [labels[reading.key] for reading in readings]


def within_tolerance(readings: Sequence[Reading], rel_tol: float, abs_tol: float) -> list[Reading]:
    """Give near numbers one value: the smallest that all of them are near, so nearness doesn't chain."""
    relative, absolute = Fraction(str(rel_tol)), Fraction(str(abs_tol))
    anchors: dict[Hashable, Fraction] = {}
    anchor = None
    for number in sorted({reading.number for reading in readings if reading.number is not None}):
        if anchor is None or number - anchor > max(absolute, relative * max(abs(anchor), abs(number))):
            anchor = number
        anchors[number] = anchor

    def moved(reading: Reading) -> Reading:
        if reading.number is None:
            return reading
        barer = frozenset(anchors.get(form, form) for form in reading.barer)
        if reading.prose:
            return replace(reading, barer=barer)
        near = Reading(anchors[reading.number])
        for detail in reading.details:
            near = near.qualified(*detail)
        return replace(near, barer=(near.barer | barer) - {near.key})

    return [moved(reading) for reading in readings]
