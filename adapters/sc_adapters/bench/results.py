"""What a comparison found, as it is stored in JSON."""

from typing import Literal

from pydantic import BaseModel


class Measure(BaseModel, frozen=True):
    """With its 95% interval."""

    value: float
    low: float
    high: float


class Bin(BaseModel, frozen=True):
    confidence: float
    accuracy: float
    share: float
    """Of all answers."""


class Coverage(BaseModel, frozen=True):
    min_confidence: float
    coverage: float
    """The share of answers with at least that confidence."""
    risk: float
    """The share of those that are wrong."""


class MethodResult(BaseModel, frozen=True):
    """A measure is None where it is undefined, as AUROC is when every answer is right."""

    name: str
    missing: str | None = None
    """Why it couldn't run, if it couldn't."""
    accuracy: Measure | None = None
    tokens: Measure | None = None
    samples: Measure | None = None
    rounds: Measure | None = None
    auroc: Measure | None = None
    calibration_error: Measure | None = None
    flagged: Measure | None = None
    unflagged_error: Measure | None = None
    ran_out: float = 0.0
    """The share of replays in which it wanted more samples than were recorded."""
    reliability: tuple[Bin, ...] = ()
    risk_coverage: tuple[Coverage, ...] = ()


class ErrorGroup(BaseModel, frozen=True):
    """Questions whose errors are about the same."""

    estimation: float
    model: float
    questions: int


class Table(BaseModel, frozen=True):
    name: str
    questions: int
    methods: tuple[MethodResult, ...]
    estimation_error: float
    """Of one sample's vote, as a mean over the questions. That of n samples is 1/n of it."""
    model_error: float
    errors: tuple[ErrorGroup, ...]
    notes: tuple[str, ...]


class Results(BaseModel, frozen=True):
    version: Literal[1] = 1
    max_samples: int
    min_confidence: float
    shuffles: int
    seed: int
    files: tuple[Table, ...]
    overall: Table | None
    """Every file's questions together, if there are several files."""

    @property
    def tables(self) -> tuple[Table, ...]:
        return (*self.files, self.overall) if self.overall else self.files
