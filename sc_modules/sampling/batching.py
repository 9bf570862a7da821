"""Join the identical requests of a wave, so that one request with `n` can serve them."""

from collections.abc import Iterable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING

from dspy.lm15 import Response

from sc_modules.sampling.waiting import Steps, Wait

if TYPE_CHECKING:
    from sc_modules.sampling.run import Run

# Seconds with no new arrival, after which the absent are taken to have branched. Samples start out
# identical, so the first request waits longer for them.
FIRST_PATIENCE = 0.25
LATER_PATIENCE = 0.05
# A pause of the whole process, such as a garbage collection, then uses up only one slice of the wait.
_SLICES = 4


@dataclass(eq=False)
class Ticket:
    """One sample's need for one reply."""

    run: "Run"
    key: object
    """Equal for requests that can be joined."""
    outcome: "Future[Response | list[Ticket]]" = field(default_factory=Future)
    """The reply, or a batch that this ticket's sample must send."""

    def resolve(self, outcome: Response | Exception) -> None:
        with suppress(InvalidStateError):
            if isinstance(outcome, Exception):
                self.outcome.set_exception(outcome)
            else:
                self.outcome.set_result(outcome)

    def withdraw(self) -> None:
        """Give up, handing on any batch that this ticket had just been asked to send."""
        if not self.outcome.cancel() and not self.outcome.exception():
            batch = self.outcome.result()
            if isinstance(batch, list):
                appoint_sender(batch[1:])


def appoint_sender(batch: list[Ticket]) -> None:
    """Ask the first sample that still wants its reply to send the batch."""
    for position, ticket in enumerate(batch):
        with suppress(InvalidStateError):
            ticket.outcome.set_result(batch[position:])
            return


class Cohort:
    """Samples that have made the same requests so far, and so may make the same one next."""

    def __init__(self, runs: Iterable["Run"], patience: float) -> None:
        self._absent = set(runs)
        self._patience = patience
        self._waiting: list[Ticket] = []
        self._lock = Lock()
        for run in self._absent:
            run.cohort = self

    def join(self, ticket: Ticket) -> Steps[None]:
        """Return once the ticket is in a batch."""
        with self._lock:
            self._waiting.append(ticket)
        self.leave(ticket.run)
        idle = 0
        while ticket in self._waiting and not ticket.outcome.done():
            absent = len(self._absent)
            yield Wait(ticket.outcome, self._patience / _SLICES)
            idle = idle + 1 if len(self._absent) == absent else 0
            if idle >= _SLICES and ticket in self._waiting:
                self._dispatch()

    def leave(self, run: "Run") -> None:
        """Stop waiting for a sample: it has arrived, ended, or gone another way."""
        with self._lock:
            self._absent.discard(run)
        if not self._absent:
            self._dispatch()

    def _dispatch(self) -> None:
        with self._lock:
            waiting, self._waiting = self._waiting, []
        batches: list[list[Ticket]] = []
        # In the samples' own order, so that a repeated call finds the same batch in the cache.
        for ticket in sorted(waiting, key=lambda ticket: ticket.run.path):
            batch = next((batch for batch in batches if batch[0].key == ticket.key), None)
            if batch is None:
                batches.append([ticket])
            else:
                batch.append(ticket)
        for batch in batches:
            appoint_sender(batch)
