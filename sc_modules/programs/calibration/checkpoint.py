"""Keep each trial on disk as soon as it is paid for. Grades aren't kept, so the metric may change."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any, Literal

from dspy.utils.caching import default_cache_dir
from pydantic import BaseModel

from sc_modules.programs.calibration.trials import Ending, Trial
from sc_modules.programs.calibration.values import UnstorableError, restored, stored

_HEADER = b'{"sc_modules_checkpoint": 1}\n'


class Entry(BaseModel, frozen=True):
    setup: str
    example: str
    """A digest of its inputs."""
    part: Literal["fitting", "test"]
    endings: list[tuple[float, Ending]]
    answers: list[Any]


class Checkpoint:
    """JSON Lines. Lines from another setup stay in the file, unused."""

    def __init__(self, path: str | os.PathLike[str] | None, setup: str) -> None:
        self.path = Path(path or Path(default_cache_dir(), "sc_modules", f"calibration-{setup}.jsonl"))
        self._setup, self._is_temporary, self._lock = setup, not path, Lock()
        self.entries = {entry.example: entry for entry in self._read() if entry.setup == setup}

    def trial(self, example: str, efforts: Sequence[float]) -> Trial | None:
        entry = self.entries.get(example)
        if entry and [effort for effort, _ in entry.endings] == list(efforts):
            with suppress(ValueError):
                return Trial(dict(entry.endings), [restored(answer) for answer in entry.answers])
        return None

    def add(self, example: str, part: Literal["fitting", "test"], trial: Trial) -> None:
        """Raises `UnstorableError` for outputs that couldn't be read back."""
        try:
            answers = [stored(answer) for answer in trial.answers]
        except RecursionError:
            raise UnstorableError("a value that contains itself") from None
        endings = list(trial.endings.items())
        entry = Entry(setup=self._setup, example=example, part=part, endings=endings, answers=answers)
        self._append(json.dumps(entry.model_dump()).encode() + b"\n")

    def finish(self) -> None:
        """Nothing shows whether the model behind a name is the same next month, so ours isn't kept."""
        if self._is_temporary:
            self.path.unlink(missing_ok=True)

    def _read(self) -> list[Entry]:
        """Writes too, so that a path that won't do is found before anything is paid for."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        content = self.path.read_bytes() if self.path.exists() else b""
        if _HEADER.startswith(content):
            self._append(_HEADER[len(content) :])
            return []
        if not content.startswith(_HEADER):
            raise ValueError(f"checkpoint: {self.path} isn't one that this version wrote. Name another file.")
        self._append(b"" if content.endswith(b"\n") else b"\n")
        entries = []
        for line in content.splitlines()[1:]:
            # A kill may have torn it.
            with suppress(ValueError):
                entries.append(Entry.model_validate(json.loads(line)))
        return entries

    def _append(self, content: bytes) -> None:
        with self._lock, open(self.path, "ab", opener=_privately) as file:
            file.write(content)


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
