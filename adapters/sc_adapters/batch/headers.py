"""Find a table's header: the line that names the task's inputs. The separator is the one that it uses.

Guessing from the rows instead would cut a one-column file's questions at their commas.
"""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from sc_adapters.batch.columns import Columns, Wanted

SEPARATORS = ",;\t|"
_QUOTED = re.compile(r'"[^"]*"?')
_NUMBER_OR_SENTENCE = re.compile(r"^-?[\d.,]+$|[.?!]$")


class Header(NamedTuple):
    line: int
    last_line: int
    """Later than `line` if a name has a line break in it."""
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


def header_in(top: Sequence[str], wanted: Wanted) -> Header:
    """`top` is the file's first lines."""
    readings = [
        [_read(top, number, separator) for separator in SEPARATORS]
        for number, line in enumerate(top, 1)
        if line.strip(f"{SEPARATORS} \r\n")
    ]
    headers = [_widest([one for one in ways if not wanted.lacking(one.names)]) for ways in readings]
    likeliest = _widest([one for ways in readings[:5] for one in ways])
    complaint = wanted.complaint(likeliest.cells if likeliest else ())
    for at, header in enumerate(headers):
        later = headers[at + 1 :]
        if not header or (later and later[0] and _is_title(header, later[0])):
            continue
        if _may_be_a_row(header, top, later):
            raise ValueError(
                f"line {header.line} may be the header, or a row. If it is the header, put a blank line "
                f"above it. If not, {complaint}"
            )
        return header
    raise ValueError(f"{complaint} If it has no header, add one.")


def _is_title(line: Header, following: Header) -> bool:
    """A title may be the very name of a column, or a phrase that starts with it."""
    return (line.named == 1 and following.named > 1) or (line.is_spaced and not following.is_spaced)


def _may_be_a_row(line: Header, top: Sequence[str], later: Sequence[Header | None]) -> bool:
    """Under a header that lacks the inputs, a cell may hold one's name, as in `7,question,Why?`."""
    if line.line == 1 or not 1 < line.named <= _read(top, line.line - 1, line.separator).named:
        return False
    recurs = any(one and one.cells != line.cells for one in later)
    return recurs or any(map(_NUMBER_OR_SENTENCE.search, line.cells))


def _read(top: Sequence[str], number: int, separator: str) -> Header:
    line = top[number - 1]
    reader = csv.reader(top[number - 1 :], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        cells, last = next(reader), number + reader.line_num - 1
    except csv.Error:
        cells, last = next(csv.reader([line], delimiter=separator, skipinitialspace=True)), number
    is_spaced = f"{separator} " in _QUOTED.sub('""', line)
    return Header(number, last, [cell.strip() for cell in cells], separator, is_spaced)


def _widest(headers: Sequence[Header]) -> Header | None:
    return max(headers, key=lambda header: len(header.cells), default=None)
