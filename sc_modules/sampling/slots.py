"""A cap on concurrent requests that threads and the tasks of any event loop share."""

from collections import deque
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from threading import RLock
from typing import Any


class Slots:
    def __init__(self, size: int) -> None:
        self._size = size
        self._holders: set[Future[None]] = set()
        self._queue: deque[Future[None]] = deque()
        self._lock = RLock()

    def request(self) -> Future[None]:
        """A claim that is done when a slot is free. `release` it whether or not it was granted."""
        claim = Future[None]()
        with self._lock:
            self._queue.append(claim)
            self._grant()
        return claim

    def release(self, claim: Future[None]) -> None:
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
