"""Read an answer's text as the first kind of thing that it can be."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from sc_modules.core.answers.choices import choice_of, truth_of
from sc_modules.core.answers.dates import read_date
from sc_modules.core.answers.extraction import DOUBT, extract_answer, is_code, unexplained
from sc_modules.core.answers.markup import normalized, undressed
from sc_modules.core.answers.maths import Node, parse, read_maths
from sc_modules.core.answers.quantities import read_number, read_quantity
from sc_modules.core.answers.reading import Reading
from sc_modules.core.answers.records import exact_key
from sc_modules.core.answers.sentences import split_opening, stated_values
from sc_modules.core.answers.wording import read_wording

LONGEST_TEXT = 20_000
"""Characters. Of a longer answer, only a marked final answer in this much of its end is read."""
LONGEST_VALUE = 1000

_PADDED = re.compile(r"0[0-9][0-9]")
_ITEM_SEPARATOR = re.compile(r",? and |[,;] ?")
_LAYOUT = re.compile(r"\n[ \t]|\d\n++[-+(\d]")
_EQUATIONS_BY_LINE = re.compile(r"\n(?=[a-z]\w{0,3} ?=)")


def read(text: str) -> Reading:
    if len(text) <= LONGEST_TEXT:
        return _read(text) if len(text) > LONGEST_VALUE else _read_short(text)
    marked = extract_answer(text[-LONGEST_TEXT:])
    return _read_short(marked) if marked and len(marked) <= LONGEST_VALUE else Reading(("text", text.strip()))


def read_in_order(text: str) -> Reading:
    """A bare list as a sequence, where `read` takes it as a set of solutions."""
    items = _ITEM_SEPARATOR.split(undressed(extract_answer(text[-LONGEST_TEXT:]) or normalized(text)))
    return Reading(("in order", tuple(read(item).key for item in items)))


def syntax_tree(text: str) -> Node | None:
    """The answer as mathematics, if it is that."""
    text = text[-LONGEST_TEXT:]
    bare = undressed(extract_answer(text) or normalized(text))
    return parse(bare) if len(bare) <= LONGEST_VALUE else None


def _read(text: str) -> Reading:
    if quick := (len(text) < 30 and read_number(text.strip())) or _json(text.strip()):
        return quick
    text = normalized(text)
    if marked := extract_answer(text):
        if _PADDED.fullmatch(marked) and "boxed" in text:
            # Contests such as AIME pad their answers to three digits.
            return replace(read_wording(marked), barer=frozenset([Fraction(marked)]))
        return _value(undressed(marked)) or _commented(marked) or _unmarked(marked)
    return _unmarked(text)


_read_short = lru_cache(maxsize=4096)(_read)


def _commented(text: str) -> Reading | None:
    """A value and then comment. What follows a yes may qualify it, and a number or a "but" may amend it."""
    opening, rest = split_opening(text)
    opening = undressed(opening)
    if truth_of(opening) is not None or DOUBT.search(rest):
        return None
    value = _value(opening)
    return value.qualified("comment", rest) if value and re.search(r"\d", rest) else value


def _unmarked(text: str) -> Reading:
    # Lines and indentation may carry meaning, as in a table or a column of numbers.
    if is_code(text) or ("\\" not in text and "$" not in text and _LAYOUT.search(text)):
        return Reading(("text", text))
    bare = undressed(_EQUATIONS_BY_LINE.sub(", ", text))
    if value := _value(bare):
        return value
    if (opening := unexplained(text)) != text and (value := _value(undressed(opening))):
        return value
    wording = read_wording(bare)
    for stated in map(undressed, stated_values(text)):
        if value := _value(stated) or (read_wording(stated) if stated.replace(" ", "").isalpha() else None):
            return replace(wording, barer=value.forms, number=value.number, unit=value.unit)
    return wording


def _value(text: str) -> Reading | None:
    if not text or len(text) > LONGEST_VALUE:
        return None
    if (truth := truth_of(text)) is not None:
        return Reading(("truth", truth))
    if choice := choice_of(text):
        return _chosen(*choice)
    return read_date(text) or read_quantity(text)


def _chosen(letter: str, content: str | None) -> Reading | None:
    # A lone letter may as well be a variable.
    chosen = read_maths(letter)
    if not (chosen and content):
        return chosen
    truth = truth_of(content)
    option = (
        Reading(("truth", truth)) if truth is not None else read_quantity(content) or read_wording(content)
    )
    named = option.qualified("choice", letter)
    return replace(named, barer=named.barer | {chosen.key})


def _json(text: str) -> Reading | None:
    if text.startswith(('{"', '["', "{\n", "[\n", "[{")):
        with suppress(ValueError, RecursionError):
            return Reading(("json", exact_key(json.loads(text))))
    return None
