"""Keep a bounded number of rows under way, and write each as it finishes."""

from asyncio import AbstractEventLoop
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from sc_adapters.batch.lines import ERROR, Row, Stamp, line_of
from sc_adapters.batch.outages import Outage
from sc_adapters.batch.output import Output
from sc_adapters.batch.progress import Progress, described
from sc_adapters.batch.spending import Spending
from sc_adapters.batch.tasks import Result, Task
from sc_modules.sampling.waiting import Steps, Wait

# On Windows, Ctrl-C doesn't end a wait.
_LONGEST_WAIT = 1.0


@dataclass
class Flight:
    task: Task
    output: Output
    made_with: dict[str, str]
    progress: Progress
    outage: Outage
    loop: AbstractEventLoop | None
    _flying: dict[Future[Result], tuple[Row, Spending]] = field(default_factory=dict)
    _landed: deque[Future[Result]] = field(default_factory=deque)
    _landing: Future[None] = field(default_factory=Future)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        """Whatever ends the batch, rows that are paid for are kept, and the others are stopped."""
        for _, spending in self._flying.values():
            spending.scope.cancel()
        try:
            for future in list(self._flying):
                if future.done() and not future.cancelled() and not future.exception():
                    self._write(future)
                else:
                    self.progress.charge(self._flying.pop(future)[1])
        finally:
            self.progress.close()

    def fly(self, rows: Iterator[Row], width: int) -> Steps[None]:
        while True:
            self._landing = Future()
            while self._landed:
                self._write(self._landed.popleft())
            while len(self._flying) < width and not self.outage.stops_rows and (row := next(rows, None)):
                spending = Spending()
                future = self.task.start(row.inputs, spending, self.loop)
                self._flying[future] = row, spending
                future.add_done_callback(self._land)
            if not self._flying:
                return
            yield Wait(self._landing, _LONGEST_WAIT)

    def _land(self, future: Future[Result]) -> None:
        self._landed.append(future)
        with suppress(InvalidStateError):
            self._landing.set_result(None)

    def _write(self, future: Future[Result]) -> None:
        row, spending = self._flying.pop(future)
        self.progress.charge(spending)
        error = None
        try:
            outputs, is_flagged = future.result()
            status = "flagged" if is_flagged else "passed"
            line = self._line(row, outputs, status)
        except Exception as failure:
            # Under a program's own `error`, the message would pass for an answer.
            name = f"sc_{ERROR}" if ERROR in self.task.outputs else ERROR
            error, status, outputs = failure, "failed", {**self.task.outputs, name: described(failure)}
            line = self._line(row, outputs, status)
        self.outage.note(error, is_retry=self.output.status(row.number) is not None)
        self.output.add(row.number, status, line, outputs)
        self.progress.advance(error)

    def _line(self, row: Row, outputs: Mapping[str, object], status: str) -> bytes:
        stamp = Stamp.model_validate({"status": status, "read": row.read, "made_with": self.made_with})
        return line_of(row, outputs, (*self.task.outputs, *self.task.reserved), stamp)
