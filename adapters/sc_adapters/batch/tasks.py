"""What a batch does with a row."""

from asyncio import AbstractEventLoop
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple, Protocol

from sc_adapters.batch.columns import Wanted
from sc_adapters.batch.spending import Spending


class Result(NamedTuple):
    outputs: Mapping[str, object]
    is_flagged: bool


class BadRowError(ValueError):
    """The fault is in the row itself, and says nothing of the model."""


class Task(Protocol):
    @property
    def rows_at_once(self) -> int: ...

    @property
    def outputs(self) -> Mapping[str, object]:
        """Those that are known beforehand, each with the value that a failed row gets."""

    @property
    def reserved(self) -> Sequence[str]:
        """Other names that an output may turn out to have."""

    def wanted(self, chosen: Mapping[str, str]) -> Wanted: ...

    def settings(self) -> dict[str, str]:
        """A digest of each thing that results depend on."""

    def start(
        self, inputs: Mapping[str, Any], spending: Spending, loop: AbstractEventLoop | None
    ) -> Future[Result]:
        """`loop` is the caller's, or None if the caller can block."""
