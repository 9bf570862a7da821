"""Read an answer's text as the first kind of thing that it can be."""

import re
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from sc_modules.core.answers.dates import date_key
from sc_modules.core.answers.extraction import extract_answer, first_sentence, is_code, stated_values
from sc_modules.core.answers.markup import normalized, undressed
from sc_modules.core.answers.maths import Node, list_key, parse, read_maths
from sc_modules.core.answers.numerals import in_digits, numeral, printed_fraction
from sc_modules.core.answers.reading import Reading
from sc_modules.core.answers.units import split_unit
from sc_modules.core.answers.wording import read_wording

LONGEST_TEXT = 20_000
"""Characters. Of a longer answer, only a marked final answer in this much of its end is read."""
LONGEST_VALUE = 1000

_BOOLEANS = {"yes": True, "true": True, "no": False, "false": False}
_CHOICE = re.compile(r"(?:(?:option|choice) )?(?:\( ?([a-j]) ?\)|\[([a-j])\]|([a-j])\)?)", re.IGNORECASE)
_NAMED_CHOICE = re.compile(
    r"(?:[Oo]ption )?(?:\(([A-J])\)|([A-J])[):]) (?!.*\b[B-J][):])(?!(?:and|or)\b|[-+*/=^(])(.+)"
)
_APPROXIMATELY = re.compile(
    r"(?:about|approximately|approx\.?|roughly|around|~|≈|\\approx) ?(?=[-$€£\d])", re.I
)
_LIST_SEPARATOR = re.compile(r" ?,? and | ?[,;] ")
_MOST_MEASUREMENTS = 12
_COMMA_PAIR = re.compile(r"(-?\d+),(\d+)")
_ATTACHED_UNIT = re.compile(r"([\d,.]*\d)([a-zA-Z](?:\^\{?\d\}?|/[a-z]+)?)")


def read(text: str) -> Reading:
    if len(text) <= LONGEST_TEXT:
        return _read(text) if len(text) > LONGEST_VALUE else _read_short(text)
    marked = extract_answer(text[-LONGEST_TEXT:])
    return _read_short(marked) if marked and len(marked) <= LONGEST_VALUE else Reading(("text", text.strip()))


def syntax_tree(text: str) -> Node | None:
    """The answer as mathematics, if it is that."""
    text = text[-LONGEST_TEXT:]
    bare = undressed(extract_answer(text) or normalized(text))
    return parse(bare) if len(bare) <= LONGEST_VALUE else None


def _read(text: str) -> Reading:
    if len(text) < 30 and (number := _number(text.strip())):
        return number
    text = normalized(text)
    if marked := extract_answer(text):
        # What follows a number or a choice is comment, but what follows a yes or a phrase may qualify it.
        opening = undressed(first_sentence(marked))
        if value := _value(undressed(marked)) or (opening.lower() not in _BOOLEANS and _value(opening)):
            return value
        text = marked
    if is_code(text) or _is_laid_out(text):
        return Reading(("text", text))
    bare = undressed(text)
    if value := _value(bare):
        return value
    wording = read_wording(bare)
    for stated in map(undressed, stated_values(text)):
        if value := _value(stated) or (read_wording(stated) if stated[:1].isalpha() else None):
            return replace(wording, barer=value.forms)
    return wording


_read_short = lru_cache(maxsize=4096)(_read)


def _is_laid_out(text: str) -> bool:
    """Lines or indentation that carry meaning, as in a table or a column of numbers."""
    return (
        "\n" in text
        and "\\" not in text
        and "$" not in text
        and bool(re.search(r"\n[ \t]|\d\n+[-+(\d]", text))
    )


def _value(text: str) -> Reading | None:
    if not text or len(text) > LONGEST_VALUE:
        return None
    if (truth := _BOOLEANS.get(text.lower().rstrip("!"))) is not None:
        return Reading(("truth", truth))
    if choice := _CHOICE.fullmatch(text):
        return read_maths(choice[choice.lastindex or 0].lower())
    if choice := _NAMED_CHOICE.fullmatch(text):
        letter, content = _value(choice[1] or choice[2]), _quantity(choice[3]) or read_wording(choice[3])
        assert letter
        named = content.qualified(letter.key)
        return replace(named, barer=named.barer | {letter.key})
    if (moment := date_key(text)) is not None:
        return Reading(moment)
    if hedge := _APPROXIMATELY.match(text):
        exact = _quantity(text[hedge.end() :])
        return exact and exact.qualified("approximately")
    return _measurements(text) or _quantity(text)


def _measurements(text: str) -> Reading | None:
    """A list of numbers that each have a unit."""
    parts = _LIST_SEPARATOR.split(text)
    if not 1 < len(parts) <= _MOST_MEASUREMENTS or not all(map(split_unit, parts)):
        return None
    readings = [reading for part in parts if (reading := _quantity(part)) and reading.number is not None]
    if len(readings) < len(parts):
        return None
    return Reading(
        list_key([one.key for one in readings]), frozenset([list_key([one.barest for one in readings])])
    )


def _quantity(text: str) -> Reading | None:
    text = in_digits(text)
    if (parts := split_unit(text)) and (amount := _amount(parts[0], measured=True)):
        return _with_unit(amount, *parts)
    reading = _amount(text)
    # "5m" is the same as "5 m", but may be algebra or five million, so it isn't "5".
    attached = _ATTACHED_UNIT.fullmatch(text)
    parts = split_unit(" ".join(attached.groups())) if attached else None
    if reading and parts and (amount := _number(parts[0])):
        return replace(reading, barer=frozenset({(parts[1], amount.key)}))
    return reading


def _with_unit(amount: Reading, text: str, unit: str) -> Reading:
    reading = amount.qualified(unit)
    scale = {"%": "/100", "°": r"\cdot\pi/180"}.get(unit)
    # The same statement of the scaled value: "x = 50%" is "x = 0.5".
    name, equals, value = text.rpartition("=")
    scaled = scale and amount.number is not None and read_maths(f"{name}{equals}({value}){scale}")
    return replace(reading, barer=reading.barer | scaled.forms) if scaled else reading


def _amount(text: str, measured: bool = False) -> Reading | None:
    if number := _number(text):
        return number
    pair = _COMMA_PAIR.fullmatch(text)
    decimal = pair and _number(".".join(pair.groups()))
    if pair and decimal:
        # A list or a decimal comma, so that "1,5" may be "1.5" or "5, 1", but isn't "5,1".
        listed = read_maths(", ".join(pair.groups()))
        if measured or not listed:
            return decimal
        return Reading(("comma pair", Fraction(pair[1]), pair[2]), listed.forms | {decimal.key})
    return read_maths(text)


def _number(text: str) -> Reading | None:
    value = numeral(text)
    if value is None:
        return None
    simple = printed_fraction(text, value)
    return replace(Reading.of_number(value), barer=frozenset([simple] if simple else []))
