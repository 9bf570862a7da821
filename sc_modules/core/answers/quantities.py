"""Numbers and expressions, with their units, in ranges and in lists."""

import re
from dataclasses import replace
from fractions import Fraction

from sc_modules.core.answers.maths import list_key, read_maths
from sc_modules.core.answers.numerals import in_digits, numeral, printed_fraction
from sc_modules.core.answers.reading import Reading
from sc_modules.core.answers.units import CURRENCIES, split_unit

_APPROXIMATELY = re.compile(
    r"(?:about|approximately|approx\.?|roughly|around|~|≈|\\approx) ?(?=[-$€£\d])", re.I
)
_END = r"([$€£]?\d+(?:,\d{3})*(?:\.\d+)?(?: ?[%°]|[kKmM]\b)?)"
_RANGE = re.compile(rf"(?:from )?{_END}(?: ?- ?| to ){_END}( [^\W\d]{{2}}\D*| [gmsLh])?")
_DIMENSIONS = re.compile(r"\d+(?: ?(?:x|\u00d7|by) ?\d+)+")
_RESTATED = re.compile(r"([^()]+?) (?:\((?:or )?([^()]+)\)|or (.+))")
_LIST_SEPARATOR = re.compile(r" ?,? and | ?[,;] ")
_MOST_MEASUREMENTS = 12
_COMMA_PAIR = re.compile(r"(-?\d+),(\d+)")
_ATTACHED_UNIT = re.compile(r"([\d,.]*\d)([a-zA-Z](?:\^\{?\d\}?|/[a-z]+)?)")
_SCALES = {"%": "/100", "°": r"\cdot\pi/180"}


def read_number(text: str) -> Reading | None:
    value = numeral(text)
    if value is None:
        return None
    simple = printed_fraction(text, value)
    return Reading(value, frozenset([simple] if simple else []), number=value)


def read_quantity(text: str) -> Reading | None:
    text = in_digits(text)
    if hedge := _APPROXIMATELY.match(text):
        exact = _measured(text[hedge.end() :])
        return exact and exact.qualified("hedge", "about")
    return _range(text) or _restated(text) or _measurements(text) or _measured(text)


def _range(text: str) -> Reading | None:
    """A range is no subtraction."""
    found = _RANGE.fullmatch(text)
    if not found:
        return None
    span = Reading(("range", *(end.replace(",", "").replace(" ", "") for end in found.groups()[:2])))
    measured = found[3] and split_unit(f"1{found[3]}")
    return span.qualified("unit", measured[1]) if measured else Reading(("text", text)) if found[3] else span


def _restated(text: str) -> Reading | None:
    """One number given twice, as in "1/2 (0.5)"."""
    found = _RESTATED.fullmatch(text)
    first = found and _measured(found[1])
    if not (found and first and first.number is not None):
        return None
    again = found[2] or found[3]
    rounded = bool(found[2] and _APPROXIMATELY.match(again))
    return first if rounded or ((second := _measured(again)) and first.matches(second)) else None


def _measurements(text: str) -> Reading | None:
    """A list of numbers that each have a unit."""
    parts = _LIST_SEPARATOR.split(text)
    if not 1 < len(parts) <= _MOST_MEASUREMENTS or not all(map(split_unit, parts)):
        return None
    readings = [reading for part in parts if (reading := _measured(part)) and reading.number is not None]
    if len(readings) < len(parts):
        return None
    return Reading(
        list_key([one.key for one in readings]), frozenset([list_key([one.barest for one in readings])])
    )


def _measured(text: str) -> Reading | None:
    if (parts := split_unit(text)) and (amount := _amount(parts[0], measured=True)):
        return _with_unit(amount, *parts)
    reading = _amount(text)
    # "5m" is the same as "5 m", but may be algebra or five million, so it isn't "5".
    attached = _ATTACHED_UNIT.fullmatch(text)
    parts = split_unit(" ".join(attached.groups())) if attached else None
    if reading and parts and (amount := read_number(parts[0])):
        return replace(reading, barer=frozenset([amount.qualified("unit", parts[1]).key]))
    return reading


def _with_unit(amount: Reading, text: str, unit: str) -> Reading:
    currency, _, rate = unit.partition(" ")
    if currency in CURRENCIES and rate.startswith(("per ", "each")):
        return amount.qualified("unit", currency).qualified("rate", rate)
    reading = amount.qualified("unit", unit)
    # The same statement of the scaled value: "x = 50%" is "x = 0.5".
    name, equals, value = text.rpartition("=")
    scaled = (
        unit in _SCALES
        and amount.number is not None
        and read_maths(f"{name}{equals}({value}){_SCALES[unit]}")
    )
    return replace(reading, barer=reading.barer | scaled.forms) if scaled else reading


def _amount(text: str, measured: bool = False) -> Reading | None:
    if number := read_number(text):
        return number
    if _DIMENSIONS.fullmatch(text):
        return Reading(("dimensions", *re.findall(r"\d+", text)))
    pair = _COMMA_PAIR.fullmatch(text)
    decimal = pair and read_number(".".join(pair.groups()))
    if pair and decimal:
        # A list or a decimal comma, so that "1,5" may be "1.5" or "5, 1", but isn't "5,1".
        listed = read_maths(", ".join(pair.groups()))
        if measured or not listed:
            return decimal
        return Reading(("comma pair", Fraction(pair[1]), pair[2]), listed.forms | {decimal.key})
    return read_maths(text)
