"""The samples on disk, as JSON Lines: the settings, and then a line for each wave."""

import json
import os
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from sc_adapters.evaluation.problems import Level, Problem
from sc_modules.core.report import Report
from sc_modules.core.samples import Failure

_OPENING = b'{"sc_modules_evaluation": '


class Settings(BaseModel, frozen=True):
    """All that decides which samples are drawn."""

    sc_modules_evaluation: Literal[1] = 1
    """The format's version."""
    model: str
    level: Level
    seed: int
    samples: int = Field(ge=2)
    repeats: int = Field(ge=1, le=100)
    temperature: float
    max_reply_tokens: int | None
    model_options: str
    """A digest, which leaves out keys."""
    prompts: str
    """A digest of the instructions, the examples and the adapter."""


class Wave(BaseModel, frozen=True):
    """One repeat of one question."""

    number: int
    repeat: int
    problem: Problem
    report: Report | None
    """The full method's, which holds every sample as it was first drawn. None if none was usable."""
    failure: Failure | None = None
    """Why none was."""


class Store:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.settings: Settings | None = None
        self.waves: dict[tuple[int, int], Wave] = {}
        self._whole = 0
        """Bytes, not counting a last line that a kill tore."""
        if self.path.exists():
            self._read()

    def open_for(self, settings: Settings) -> None:
        """Writes too, so that a path that won't do is found before anything is paid for."""
        if self.waves and self.settings and self.settings != settings:
            then, now = dict(self.settings), dict(settings)
            changes = (f"{name} was {then[name]}, now {now[name]}" for name in now if then[name] != now[name])
            raise ValueError(
                f"{self.path} holds another run: {'; '.join(changes)}. Use its settings, or another file."
            )
        with self.path.open("ab+") as file:
            file.truncate(self._whole if self.waves else 0)
            file.seek(max(0, self._whole - 1))
            if self.waves and file.read(1) != b"\n":
                file.write(b"\n")
        if not self.waves:
            self._append(settings)
        self.settings = settings

    def add(self, wave: Wave) -> None:
        self._append(wave)
        self.waves[wave.number, wave.repeat] = wave

    def _append(self, record: BaseModel) -> None:
        with self.path.open("ab") as file:
            file.write(json.dumps(record.model_dump()).encode() + b"\n")

    def _read(self) -> None:
        with self.path.open("rb") as file:
            opening = file.read(len(_OPENING) + 3).removeprefix(b"\xef\xbb\xbf")
            if not _OPENING.startswith(opening[: len(_OPENING)]):
                raise ValueError(f"{self.path} isn't a file that evaluate wrote. Name another.")
            file.seek(0)
            for number, line in enumerate(file, 1):
                try:
                    self._take(line)
                except ValueError as error:
                    if isinstance(error, json.JSONDecodeError) and not line.endswith(b"\n"):
                        return
                    remedy = "Delete that line" if self.settings else "Upgrade, or name another file"
                    raise ValueError(
                        f"Line {number} of {self.path} is damaged, or from a later release. {remedy}."
                    ) from error
                self._whole += len(line)

    def _take(self, line: bytes) -> None:
        if not self.settings:
            self.settings = Settings.model_validate(json.loads(line))
        elif line.strip():
            wave = Wave.model_validate(json.loads(line))
            self.waves.setdefault((wave.number, wave.repeat), wave)
