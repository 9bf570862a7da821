"""The input file. It is read through once before anything is paid for, and then streamed."""

import codecs
import gzip
import hashlib
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, cast

from sc_adapters.batch.columns import Columns, Wanted
from sc_adapters.batch.lines import DIGEST_LENGTH, Row, as_written
from sc_adapters.batch.records import document_rows, line_rows
from sc_adapters.batch.tables import table_rows

_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), table_rows),
    **dict.fromkeys((".jsonl", ".ndjson"), line_rows),
    ".json": document_rows,
}


class Contents(NamedTuple):
    rows: int
    digest: str
    """Of the rows as read, so the file may be moved, or saved again with other line ends."""
    notes: tuple[str, ...]


class Source:
    def __init__(self, path: Path, wanted: Wanted, encoding: str | None) -> None:
        if not path.is_file():
            raise ValueError(
                f"{path}: there is no such file. A batch reads a file twice, so a pipe won't do."
            )
        reader = _READERS.get(Path(path.name.lower().removesuffix(".gz")).suffix)
        if not reader:
            raise ValueError(f"{path}: its name must end in .csv, .tsv, .jsonl or .json. Export it as one.")
        self.path, self._wanted, self._encoding, self._reader = path, wanted, encoding, reader
        self._notes: dict[str, str] = {}
        self._version = self._on_disk()

    def contents(self) -> Contents:
        digest, rows, read = hashlib.sha256(), 0, set[str]()
        first, is_usable = list[str](), False
        for row in self.rows():
            try:
                digest.update(as_written([row.columns, row.read]).encode())
            except RecursionError:
                raise ValueError(f"{self.path}: row {row.number} is nested too deeply.") from None
            rows, first, read = row.number, first or list(row.columns), read | row.read.keys()
            is_usable = is_usable or (bool(row.read) and not self._wanted.lacking(row.columns))
        if not is_usable:
            raise ValueError(f"{self.path}: {self._wanted.complaint(first) if rows else 'it has no rows.'}")
        unread = [f"No column holds the optional input {name!r}." for name in self._wanted.unread(read)]
        return Contents(rows, digest.hexdigest()[:DIGEST_LENGTH], (*self._notes.values(), *unread))

    def rows(self) -> Iterator[Row]:
        with self._opened() as text:
            for number, (place, columns) in enumerate(self._reader(text, self._wanted, self._notes), 1):
                if self._on_disk() != self._version:
                    raise ValueError("it changed while the batch was reading it. Put it back as it was.")
                yield Row(number, columns, self._inputs_in(place, columns))

    def _inputs_in(self, place: str, columns: Columns) -> dict[str, str]:
        try:
            return self._wanted.found_in(columns)
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None

    def _on_disk(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    @contextmanager
    def _opened(self) -> Iterator[IO[str]]:
        try:
            with gzip.open(self.path) if self.path.suffix.lower() == ".gz" else self.path.open("rb") as file:
                # It reads a byte-order mark, and otherwise says UTF-8.
                marked = json.detect_encoding(file.read(4))
                named = codecs.lookup(self._encoding or "utf-8").name
                encoding = named if marked == "utf-8" else marked
                file.seek(0)
                yield io.TextIOWrapper(cast(IO[bytes], file), encoding)
        except UnicodeDecodeError as error:
            near = error.object[max(0, error.start - 20) : error.end + 20]
            raise ValueError(
                f"{self.path}: it isn't {error.encoding} text, near {near!r}. Save it as UTF-8, or name its "
                "encoding, such as --encoding cp1252 for Excel in Western Europe and the Americas."
            ) from error
        except RecursionError:
            raise ValueError(f"{self.path}: it is nested too deeply.") from None
        except (ValueError, ArithmeticError, LookupError, OSError, EOFError, zlib.error) as error:
            raise ValueError(f"{self.path}: {error}") from error
