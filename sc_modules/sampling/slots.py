"""A cap on concurrent requests that threads and the tasks of any event loop share."""

from asyncio import AbstractEventLoop
from collections import deque
from concurrent.futures import Future, InvalidStateError
from contextlib import ExitStack, suppress
from threading import RLock
from typing import Any

from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps, running_loop


class Slots:
    def __init__(self, size: int) -> None:
        self._size = size
        self._holders: set[Future[None]] = set()
        self._queue: deque[Future[None]] = deque()
        self._lock = RLock()

    def hold(self, held: ExitStack, scope: Scope, loop: AbstractEventLoop | None) -> Steps[None]:
        """Wait for a slot, and keep it until `held` closes."""
        claim = Future[None]()
        with self._lock:
            self._queue.append(claim)
            self._grant()
        held.callback(self._release, claim)
        # Blocking a running loop would stall the very tasks that hold the slots.
        if not claim.done() and (loop or not running_loop()) and not scope.blocks_a_loop:
            yield from scope.result(claim)

    def _release(self, claim: Future[None]) -> None:
        with self._lock:
            claim.cancel()
            self._holders.discard(claim)
            self._grant()

    def _grant(self) -> None:
        while self._queue and len(self._holders) < self._size:
            claim = self._queue.popleft()
            with suppress(InvalidStateError):
                claim.set_result(None)
                self._holders.add(claim)

    def __reduce__(self) -> tuple[Any, ...]:
        return Slots, (self._size,)
