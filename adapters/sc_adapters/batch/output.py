"""The output file, which is also the whole record of what is done.

Lines are appended as rows finish, so a kill can only tear the last. At the end, a copy that has each row's
latest line, in the input's order, replaces the file in one step.
"""

import os
import shutil
import struct
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from threading import RLock
from typing import Self

from filelock import FileLock, Timeout

from sc_adapters.batch.lines import ADDRESS, INPUT, OPENING, LaterFormatError, Stamp, stamp_of, with_outputs

_STATUSES = (None, "passed", "flagged", "failed")
# A row's status and its line's offset. They are kept on disk, so that memory doesn't grow with the rows.
_ENTRY = struct.Struct("<BQ")
_ELSEWHERE = "Name another file with --out, or remove this one to start again."


class Output:
    def __init__(self, path: Path, source: Path) -> None:
        if not path.parent.is_dir() or (path.exists() and not path.is_file()):
            raise ValueError(f"--out must name a file in a folder that exists, and {path} isn't one.")
        if path.exists() and path.samefile(source):
            raise ValueError(f"{path} is the input. Name another file with --out.")
        if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".gz"):
            raise ValueError(f"The output is plain JSON Lines, so name it {path.with_suffix('.jsonl')}.")
        self.name, self._path = path, path.resolve()
        self.counts = Counter[str | None]()
        self.earlier: dict[str, str] = {}
        """What the rows that an earlier run answered were made with."""
        # A program's `forward` may return outputs that no signature shows.
        self._outputs: dict[str, None] = {}
        self._last, self._resumed_at, self._is_ours, self._is_tidy = 0, 0, False, True
        # A cancelled task may close the file while a thread still reads or sorts it.
        self._busy = RLock()

    def __enter__(self) -> Self:
        with ExitStack() as held:
            try:
                held.enter_context(FileLock(self._beside("lock"), timeout=0, thread_local=False))
            except Timeout:
                raise ValueError(f"Another batch is writing {self.name}. Wait for it, or stop it.") from None
            self._index = held.enter_context(TemporaryFile())
            self._file = held.enter_context(self._path.open("a+b"))
            self._held = held.pop_all()
        return self

    def __exit__(self, *details: object) -> None:
        with self._busy, self._held:
            self.finish()

    def resume(self, made_with: Mapping[str, str]) -> None:
        """Take up the lines that are there."""
        with self._busy:
            self._file.seek(0)
            offset, ending, is_ours = 0, b"", False
            for position, line in enumerate(self._file, 1):
                if not line.strip():
                    self._is_tidy = False
                elif found := self._stamp(position, line, follows_ours=is_ours):
                    self._take_up(*found, offset, made_with)
                    is_ours = True
                else:
                    break
                offset, ending = offset + len(line), b"" if line.endswith(b"\n") else b"\n"
            self._file.truncate(offset)
            self._append(ending)
            self._beside("sorted").unlink(missing_ok=True)
            self._is_ours, self._resumed_at = True, offset

    def status(self, number: int) -> str | None:
        return self._entry(number)[0]

    def failed_earlier(self, number: int) -> bool:
        """Whether its latest line is a failure from another run."""
        status, offset = self._entry(number)
        return status == "failed" and offset < self._resumed_at

    def add(self, number: int, status: str, line: bytes, outputs: Iterable[str]) -> None:
        self._note(number, status, self._append(line), outputs)

    def finish(self) -> None:
        with self._busy:
            if not self._is_ours or self._is_tidy:
                return
            self._is_ours = False
            with self._beside("sorted").open("wb") as copy:
                shutil.copymode(self._path, copy.name)
                for number in range(1, self._last + 1):
                    status, offset = self._entry(number)
                    if status:
                        self._file.seek(offset)
                        line = self._file.readline().removeprefix(BOM_UTF8)
                        copy.write(with_outputs(line, self._outputs) if status == "failed" else line)
                copy.flush()
                os.fsync(copy.fileno())
            self._file.close()
            self._beside("sorted").replace(self._path)

    def _stamp(self, position: int, line: bytes, *, follows_ours: bool) -> tuple[int, Stamp] | None:
        """None for a line that a kill has torn."""
        try:
            return stamp_of(line)
        except LaterFormatError:
            raise ValueError(f"{self.name} is in a later format. Upgrade sc-modules to resume it.") from None
        except (ValueError, RecursionError):
            pass
        if not line.endswith(b"\n") and (follows_ours or OPENING.startswith(line[: len(OPENING)])):
            return None
        if follows_ours:
            raise ValueError(f"Line {position} of {self.name} is damaged. Remove that line, and run again.")
        raise ValueError(f"{self.name} isn't the output of a batch. {_ELSEWHERE}")

    def _take_up(self, number: int, stamp: Stamp, offset: int, made_with: Mapping[str, str]) -> None:
        # A failure holds nothing that could be mixed up, so what failed every row can be put right.
        if stamp.status != "failed":
            self._require_same(stamp.made_with, made_with)
        if stamp.made_with.get(INPUT) == made_with[INPUT] and self.status(number) in (None, "failed"):
            self._note(number, stamp.status, offset, stamp.outputs)
        else:
            self._is_tidy = False

    def _require_same(self, before: dict[str, str], now: Mapping[str, str]) -> None:
        if before != self.earlier:
            if changed := [
                one for one in {**before, **now} if before.get(one) != now.get(one) and one != ADDRESS
            ]:
                raise ValueError(
                    f"{self.name} holds rows from a run that differs in: {', '.join(changed)}. {_ELSEWHERE}"
                )
            self.earlier = before

    def _append(self, content: bytes) -> int:
        offset = self._file.seek(0, os.SEEK_END)
        self._file.write(content)
        self._file.flush()
        return offset

    def _note(self, number: int, status: str, offset: int, outputs: Iterable[str]) -> None:
        self._is_tidy &= number > self._last and status != "failed"
        if status != "failed":
            self._outputs |= dict.fromkeys(outputs)
        self._last = max(self._last, number)
        self.counts[self.status(number)] -= 1
        self.counts[status] += 1
        self._index.seek(number * _ENTRY.size)
        self._index.write(_ENTRY.pack(_STATUSES.index(status), offset))

    def _entry(self, number: int) -> tuple[str | None, int]:
        self._index.seek(number * _ENTRY.size)
        status, offset = _ENTRY.unpack(self._index.read(_ENTRY.size).ljust(_ENTRY.size, b"\0"))
        return _STATUSES[status], offset

    def _beside(self, ending: str) -> Path:
        return self._path.with_name(f".{self._path.name}.{ending}")
