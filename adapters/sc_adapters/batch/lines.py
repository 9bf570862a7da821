"""A line of output: the row's number, its own columns, the result, and a stamp that says whose it is."""

import json
from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from sc_adapters.batch.cells import is_blank
from sc_adapters.batch.columns import Columns, plain

NUMBER, STAMP, ERROR = "sc_row", "sc_batch", "error"
OPENING = f'{{"{NUMBER}": '.encode()
DIGEST_LENGTH = 12
INPUT = "input"
ADDRESS = "address"
"""The one setting that may change between runs: servers move, and replicas come and go."""


class LaterFormatError(ValueError):
    """A later release wrote the line."""


class Row(NamedTuple):
    number: int
    """From 1. It tells duplicates apart."""
    columns: Columns
    read: dict[str, str]
    """The column of each input."""

    @property
    def inputs(self) -> dict[str, Any]:
        """Those that have a value."""
        values = {name: self.columns[column] for name, column in self.read.items()}
        return {
            name: value.strip() if isinstance(value, str) else value
            for name, value in values.items()
            if not is_blank(value)
        }


class Stamp(BaseModel, frozen=True):
    version: Literal[1] = 1
    status: Literal["passed", "flagged", "failed"]
    read: dict[str, str]
    """The column of each input, by its name in the input file."""
    renamed: dict[str, str] = {}
    """The new name of each column that had an output's."""
    outputs: list[str] = []
    """The other names on the line are the row's own."""
    made_with: dict[str, str]
    """Digests of the input file and of the settings."""


def line_of(row: Row, outputs: Mapping[str, object], reserved: Collection[str], stamp: Stamp) -> bytes:
    """`reserved` are outputs that other rows may have, so that a column has one name in all of them."""
    taken = set(map(plain, (NUMBER, STAMP, ERROR, *reserved, *outputs)))
    renamed: dict[str, str] = {}
    for column in (one for one in row.columns if plain(one) in taken):
        name = f"input_{column}"
        while plain(name) in taken or name in row.columns or name in renamed.values():
            name = f"input_{name}"
        renamed[column] = name
    own = {NUMBER: row.number} | {renamed.get(name, name): value for name, value in row.columns.items()}
    stamp = stamp.model_copy(update={"renamed": renamed, "outputs": list(outputs)})
    result = {name: _as_json(value) for name, value in outputs.items()} | {STAMP: stamp.model_dump()}
    return f"{as_written(own)[:-1]}, {json.dumps(result)[1:]}\n".encode()


def with_outputs(line: bytes, names: Collection[str]) -> bytes:
    """Give a failed row the outputs that other rows have, so that none of its columns passes for one."""
    fields = json.loads(line, parse_float=Decimal)
    number, stamp = fields.pop(NUMBER), Stamp.model_validate(fields.pop(STAMP))
    outputs = dict.fromkeys(names) | {name: with_floats(fields.pop(name, None)) for name in stamp.outputs}
    own = {new: old for old, new in stamp.renamed.items()}
    columns = Columns.of((own.get(name, name), value) for name, value in fields.items())
    return line_of(Row(number, columns, stamp.read), outputs, stamp.renamed, stamp)


def stamp_of(line: bytes) -> tuple[int, Stamp]:
    """With the row's number. Raises `ValueError` for a line that isn't ours."""
    fields = json.loads(line)
    if not (isinstance(fields, dict) and type(fields.get(NUMBER)) is int and fields[NUMBER] > 0):
        raise ValueError("It has no row number.")
    if isinstance(stamp := fields.get(STAMP), dict) and stamp.get("version", 1) != 1:
        raise LaterFormatError
    return fields[NUMBER], Stamp.model_validate(stamp)


def as_written(value: object) -> str:
    """JSON in which 1.10 stays 1.10. JSON has no NaN, so that becomes text."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(name)}: {as_written(one)}" for name, one in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_written, value)) + "]"
    if isinstance(value, Decimal):
        return str(value) if value.is_finite() else f'"{value}"'
    return json.dumps(value)


def with_floats(value: object) -> Any:
    """An input's value as `json` would have read it."""
    return json.loads(as_written(value))


def _as_json(value: object) -> object:
    if isinstance(value, str):
        return value
    return to_jsonable_python(value, fallback=str, bytes_mode="base64", inf_nan_mode="null")
