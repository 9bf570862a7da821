"""Rows of a JSON or JSON Lines file. A number with a point is a `Decimal`, which keeps its digits."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any, NamedTuple

import ijson

from sc_adapters.batch.columns import Columns, Wanted
from sc_adapters.batch.wrappers import Held, key_of_rows
from sc_modules.core.text import one_line

# The C one crashes on a very long number, and alters half of a surrogate pair.
_STREAM = ijson.get_backend("python")
_DECODER = json.JSONDecoder(object_pairs_hook=Columns.of, parse_float=Decimal, parse_constant=Decimal)
_KEYS_TO_KNOW = 1000


class _AsUtf8(NamedTuple):
    text: IO[str]

    def read(self, size: int) -> bytes:
        return self.text.read(size).encode()


def line_rows(text: IO[str], wanted: Wanted, notes: dict[str, str]) -> Iterator[tuple[str, Columns]]:
    """Each row with its place."""
    if _opening(text) == "[":
        yield from document_rows(text, wanted, notes)
        return
    for number, line in enumerate(text, 1):
        if line.strip():
            try:
                value = _DECODER.decode(line.removeprefix("\ufeff"))
            except ValueError as error:
                cause = (
                    f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
                )
                raise ValueError(
                    f"line {number} isn't JSON ({cause}): {one_line(line, 40)!r}. "
                    "If it was cut off, mend or remove it. If objects span lines, end the name in .json."
                ) from error
            yield _row(f"line {number}", value, wanted)


def document_rows(text: IO[str], wanted: Wanted, notes: dict[str, str]) -> Iterator[tuple[str, Columns]]:
    """The rows are in a list, in the one list of an object, or simply one after another."""
    number = 0
    try:
        if not (opening := _opening(text)):
            return
        prefix = "item" if opening == "[" else _place_of_rows(text, wanted, notes)
        values = _STREAM.items(_AsUtf8(text), prefix, map_type=Columns, multiple_values=not prefix)
        for number, value in enumerate(values, 1):
            yield _row(f"item {number}", value, wanted)
    except ijson.JSONError as error:
        raise ValueError(
            f"it isn't JSON, {f'after item {number}' if number else 'near its start'}: "
            f"{one_line(str(error), 160)}. "
            "It must be one list, with no comments, code fences, NaN or comma after its last item."
        ) from error


def _opening(text: IO[str]) -> str:
    opening = text.read(4096).lstrip()[:1]
    text.seek(0)
    return opening


def _place_of_rows(text: IO[str], wanted: Wanted, notes: dict[str, str]) -> str:
    outline = _outline(text)
    text.seek(0)
    key = key_of_rows(outline, wanted)
    if key is None:
        return ""
    notes["list"] = f"The rows are the list {key!r}. Whatever is outside it was skipped."
    return f"{key}.item"


def _outline(text: IO[str]) -> dict[str, Held]:
    """What each key of the document holds. Empty for several objects."""
    outline: dict[str, Held] = {}
    key = None
    for prefix, event, value in _STREAM.parse(_AsUtf8(text), multiple_values=True):
        if not prefix and event == "map_key":
            key = value
        elif not prefix and event != "end_map" and key is not None:
            return {}
        elif prefix == key and event != "start_array":
            kind = "container" if event in ("start_map", "end_array") else "value"
            outline.setdefault(prefix, Held(kind, set()))
        elif key is not None and prefix == f"{key}.item":
            held = outline.setdefault(key, Held(event, set()))
            if event == "map_key" and len(held.keys) < _KEYS_TO_KNOW:
                held.keys.add(value)
    return outline


def _row(place: str, value: Any, wanted: Wanted) -> tuple[str, Columns]:
    if isinstance(value, str) and [len(names) for names in wanted.required] == [1]:
        value = Columns.of([(wanted.required[0][0], value)])
    if not isinstance(value, Columns):
        raise ValueError(f'{place} isn\'t an object, such as {{"question": "What is 2 + 2?"}}.')
    return place, value
