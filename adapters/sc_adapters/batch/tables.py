"""Rows of a CSV or TSV file.

The header is the line that names the task's inputs, and the separator is the one that it uses. Guessing
from the rows instead would cut a one-column file's questions at their commas.
"""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import IO, NamedTuple

from sc_adapters.batch.columns import Columns, Wanted
from sc_modules.core.text import counted, one_line

_SEPARATORS = ",;\t|"
# Unicode keeps this one out of text, so nothing splits a file of one column.
_NO_SEPARATOR = "\uffff"
_CLOSING_FENCE = "```"
_LINES_TO_FIND_A_HEADER = 100
_LONGEST_CELL = 10_000_000


class _Header(NamedTuple):
    line: int
    cells: list[str]
    separator: str
    is_spaced: bool
    """Whether a space follows a separator, as in a file that was typed."""

    @property
    def names(self) -> list[str]:
        return list(Columns.of((cell or f"column_{at}", None) for at, cell in enumerate(self.cells, 1)))

    @property
    def named(self) -> int:
        return sum(map(bool, self.cells))


def table_rows(text: IO[str], wanted: Wanted, notes: dict[str, str]) -> Iterator[tuple[str, Columns]]:
    """Each row with its place. `notes` gets the first case of each choice that a user should know of."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    top = list(islice(text, _LINES_TO_FIND_A_HEADER))
    if not any(map(str.strip, top)):
        return
    header = _header(top, wanted)
    if any(map(str.strip, top[: header.line - 1])):
        notes["title"] = f"The header is line {header.line}. What is above it was skipped."
    labels = header.cells
    names = [label or name for label, name in zip(labels, header.names, strict=True)]
    width, short = max(at for at, label in enumerate(labels, 1) if label), 0
    for line, cells in _cells(chain(top[header.line :], text), header):
        if [cell.strip() for cell in cells] == labels:
            notes.setdefault("header", f"Line {line} repeats the header, and was skipped.")
            continue
        # Two short rows that make up a whole one may be a row with a line break in it.
        is_broken = short and len(cells) < width and short + len(cells) - 1 == width
        if is_broken or any(map(str.strip, cells[len(names) :])):
            raise ValueError(_misfit(line, cells, header))
        if short := len(cells) * (len(cells) < width):
            notes.setdefault("short", f"Some rows lack their last cells, taken as blank: first, line {line}.")
        if len(labels) == 1 and any(mark in cells[0] for mark in _SEPARATORS):
            notes["one column"] = "The header has one column, so commas and the like are part of its text."
        every = zip_longest(names, labels, cells[: len(names)], fillvalue="")
        yield f"line {line}", Columns.of((name, cell) for name, label, cell in every if label or cell.strip())


def _header(top: Sequence[str], wanted: Wanted) -> _Header:
    readings = [
        [_as_header(number, line, separator) for separator in _SEPARATORS]
        for number, line in enumerate(top, 1)
        if line.strip(f"{_SEPARATORS} \r\n")
    ]
    headers = [_widest([one for one in ways if not wanted.lacking(one.names)]) for ways in readings]
    for header, following in zip_longest(headers, headers[1:]):
        # A title may be the very name of a column.
        if header and not (header.named == 1 and following and following.named > 1):
            return header
    likeliest = _widest([one for ways in readings[:5] for one in ways])
    raise ValueError(
        f"{wanted.complaint(likeliest.cells if likeliest else ())} If it has no header, add one."
    )


def _as_header(number: int, line: str, separator: str) -> _Header:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return _Header(number, [cell.strip() for cell in cells], separator, f"{separator} " in line)


def _widest(headers: Sequence[_Header]) -> _Header | None:
    return max(headers, key=lambda header: len(header.cells), default=None)


def _cells(lines: Iterator[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    separator = header.separator if len(header.cells) > 1 else _NO_SEPARATOR
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=header.is_spaced, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)) and cells != [_CLOSING_FENCE]:
                yield line, cells
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"line {line}: a cell starts with a quotation mark and doesn't end with one, or is too long "
            f"({error}). Put the whole cell in quotation marks, and double those inside it."
        ) from error


def _misfit(line: int, cells: Sequence[str], header: _Header) -> str:
    cause = repr(header.separator) if len(cells) > len(header.cells) else "a line break"
    return (
        f"line {line} has {counted(len(cells), 'cell')}, and the header has {len(header.cells)}: "
        f"{one_line(header.separator.join(cells), 80)!r}. Put a cell that holds {cause} in quotation marks."
    )
