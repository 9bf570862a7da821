"""Rows of a JSON or JSON Lines file. A number with a point is a `Decimal`, which keeps its digits."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any, NamedTuple

import ijson

from sc_adapters.batch.columns import Columns, Wanted, listed
from sc_modules.core.text import one_line

_DECODER = json.JSONDecoder(object_pairs_hook=Columns.of, parse_float=Decimal, parse_constant=Decimal)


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
                value = _DECODER.decode(line)
            except ValueError as error:
                cause = (
                    f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
                )
                raise ValueError(
                    f"line {number} isn't JSON ({cause}): {one_line(line, 40)!r}. "
                    "Write one object a line, or end the file's name in .json."
                ) from error
            yield _row(f"line {number}", value, wanted)


def document_rows(text: IO[str], wanted: Wanted, notes: dict[str, str]) -> Iterator[tuple[str, Columns]]:
    """The rows are in a list, in the one list of an object, or simply one after another."""
    number = 0
    try:
        if not (opening := _opening(text)):
            return
        prefix = "item" if opening == "[" else _place_of_rows(text, wanted, notes)
        values = ijson.items(_AsUtf8(text), prefix, map_type=Columns, multiple_values=True)
        for number, value in enumerate(values, 1):
            yield _row(f"item {number}", value, wanted)
    except ijson.JSONError as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise ValueError(
            f"it isn't JSON, {f'after item {number}' if number else 'near its start'}: "
            f"{one_line(cause.partition('(right here)')[0], 160)}. "
            "JSON has no comments, code fences, NaN or comma after a last item."
        ) from error


def _opening(text: IO[str]) -> str:
    opening = text.read(4096).lstrip()[:1]
    text.seek(0)
    return opening


def _place_of_rows(text: IO[str], wanted: Wanted, notes: dict[str, str]) -> str:
    keys: list[str] = []
    lists: list[str] = []
    values = 0
    for prefix, event, value in ijson.parse(_AsUtf8(text), multiple_values=True):
        if not prefix and (values := values + (event == "start_map")) > 1:
            break
        if not prefix and event == "map_key":
            keys.append(value)
        elif keys and event == "start_map" and prefix == f"{keys[-1]}.item" and keys[-1] not in lists:
            lists.append(keys[-1])
    text.seek(0)
    if values > 1 or not lists or not wanted.lacking(keys):
        return ""
    if len(lists) > 1:
        raise ValueError(f"it has several lists that could be the rows: {listed(lists)}. Save one by itself.")
    notes["list"] = f"The rows are the list {lists[0]!r}. Whatever is outside it was skipped."
    return f"{lists[0]}.item"


def _row(place: str, value: Any, wanted: Wanted) -> tuple[str, Columns]:
    if isinstance(value, str) and [len(names) for names in wanted.required] == [1]:
        value = Columns.of([(wanted.required[0][0], value)])
    if not isinstance(value, Columns):
        raise ValueError(f'{place} isn\'t an object, such as {{"question": "What is 2 + 2?"}}.')
    return place, value
