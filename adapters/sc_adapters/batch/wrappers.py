"""A JSON file that is one object may be a row, or a wrapper around a list of rows."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sc_adapters.batch.columns import Columns, Wanted, listed, plain

_NAMES_OF_ROWS = ("data", "items", "rows")


class Held(NamedTuple):
    """What one of the object's keys holds."""

    kind: str
    """A "value", a "container", or ijson's name for the first item of a list."""
    keys: set[str]
    """Those of a list's objects."""


def key_of_rows(outline: Mapping[str, Held], wanted: Wanted) -> str | None:
    """None if the object is itself a row."""
    if outline and not wanted.lacking(outline):
        _require_one_row(outline, wanted)
        return None
    objects = [key for key, held in outline.items() if held.kind == "start_map"]
    fitting = [key for key in objects if not wanted.lacking(outline[key].keys)]
    # Any other list of texts is likelier to be tags, or the names of columns.
    plurals = [form for name, *_ in wanted.required for form in (f"{name}s", f"{name[:-1]}ies")]
    texts = [
        key
        for key, held in outline.items()
        if held.kind == "string" and (len(outline) == 1 or plain(key) in (*plurals, *_NAMES_OF_ROWS))
    ]
    keys = fitting or texts or objects
    if len(keys) > 1:
        raise ValueError(f"it has several lists that could be the rows: {listed(keys)}. Save one by itself.")
    return next(iter(keys), None)


def _require_one_row(outline: Mapping[str, Held], wanted: Wanted) -> None:
    own = _inputs(outline, wanted)
    if all(outline[column].kind != "value" for column in own.values()):
        raise ValueError(
            "it is one object of lists or objects, which may be whole columns. Write a list with an "
            "object for each row, as pandas does with orient='records'."
        )
    for key, held in outline.items():
        if own.keys() <= _inputs(held.keys, wanted).keys():
            raise ValueError(f"it may be one row, or the rows may be its {key!r}. Save the rows as a list.")


def _inputs(keys: Iterable[str], wanted: Wanted) -> dict[str, str]:
    return wanted.found_in(Columns.of((key, None) for key in keys))
