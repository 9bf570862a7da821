"""Rows of a CSV or TSV file."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import IO

from sc_adapters.batch.columns import Columns, Wanted
from sc_adapters.batch.headers import SEPARATORS, Header, header_in
from sc_modules.core.text import counted, one_line

# Unicode keeps this one out of text, so nothing splits a file of one column.
_NO_SEPARATOR = "\uffff"
_CLOSING_FENCE = "```"
_LINES_TO_FIND_A_HEADER = 100
_LONGEST_CELL = 10_000_000


def table_rows(text: IO[str], wanted: Wanted, notes: dict[str, str]) -> Iterator[tuple[str, Columns]]:
    """Each row with its place. `notes` gets the first case of each choice that a user should know of."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    top = list(islice(text, _LINES_TO_FIND_A_HEADER))
    if not any(map(str.strip, top)):
        return
    header = header_in(top, wanted)
    if any(map(str.strip, top[: header.line - 1])):
        notes["title"] = f"The header is line {header.line}. What is above it was skipped."
    labels = header.cells
    names = [label or name for label, name in zip(labels, header.names, strict=True)]
    width, short = max(at for at, label in enumerate(labels, 1) if label), 0
    for line, cells in _cells(chain(top[header.last_line :], text), header):
        if [cell.strip() for cell in cells] == labels:
            notes.setdefault("header", f"Line {line} repeats the header, and was skipped.")
            continue
        # Two short rows that make up a whole one may be a row with a line break in it.
        is_broken = short and len(cells) < width and short + len(cells) - 1 == width
        if is_broken or any(map(str.strip, cells[len(names) :])):
            raise ValueError(_misfit(line, cells, header))
        if short := len(cells) * (len(cells) < width):
            notes.setdefault("short", f"Some rows lack their last cells, taken as blank: first, line {line}.")
        if len(labels) == 1 and any(mark in cells[0] for mark in SEPARATORS):
            notes["one column"] = "The header has one column, so commas and the like are part of its text."
        if not header.is_spaced and any(cell.startswith(" ") and cell.strip() for cell in cells[1:]):
            notes.setdefault(
                "spaced",
                f"Some rows were split at a {header.separator!r} with a space after it: first, line {line}. "
                "If it is part of a cell, put the cell in quotation marks.",
            )
        every = zip_longest(names, labels, cells[: len(names)], fillvalue="")
        yield f"line {line}", Columns.of((name, cell) for name, label, cell in every if label or cell.strip())


def _cells(lines: Iterator[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    separator = header.separator if len(header.cells) > 1 else _NO_SEPARATOR
    # Files that were joined end to end each bring a byte-order mark.
    lines = (line.removeprefix("\ufeff") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=header.is_spaced, strict=True)
    line = header.last_line + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)) and cells != [_CLOSING_FENCE]:
                yield line, cells
            line = header.last_line + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"line {line}: a cell starts with a quotation mark and doesn't end with one, or is too long. "
            "Put the whole cell in quotation marks, and double those inside it."
        ) from error


def _misfit(line: int, cells: Sequence[str], header: Header) -> str:
    cause = repr(header.separator) if len(cells) > len(header.cells) else "a line break"
    return (
        f"line {line} has {counted(len(cells), 'cell')}, and the header has {len(header.cells)}: "
        f"{one_line(header.separator.join(cells), 80)!r}. Put a cell that holds {cause} in quotation marks."
    )
