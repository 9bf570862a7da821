"""The threads and tasks of one call, which are cancelled together."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from threading import Event, Lock, Thread
from typing import Any, TypeVar

from sc_modules.sampling.waiting import Steps, Wait

T = TypeVar("T")

_UNWIND_SECONDS = 0.1


class Abandoned(BaseException):
    """Ends a sample whose call is over. It isn't an `Exception`, so programs don't catch it and go on."""


class Scope:
    def __init__(self, parent: "Scope | None", seconds: float | None) -> None:
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self.cancelled = Event()
        self.blocks_a_loop: bool = bool(parent and parent.blocks_a_loop)
        """Whether a blocking caller waits for it on an event loop's own thread."""
        self._futures: list[Future[Any]] = []
        self._tasks: list[asyncio.Task[Any]] = []
        if parent:
            parent.watch(Future[None]()).add_done_callback(lambda _: self.cancel())

    def watch(self, future: Future[T]) -> Future[T]:
        self._futures.append(future)
        if self.cancelled.is_set():
            future.cancel()
        return future

    def cancel(self) -> None:
        self.cancelled.set()
        futures, self._futures = self._futures, []
        for future in futures:
            future.cancel()

    async def unwind(self) -> None:
        """Let cancelled tasks on this loop clean up before the caller, who may close the loop, goes on."""
        loop = asyncio.get_running_loop()
        if tasks := [task for task in self._tasks if task.get_loop() is loop and not task.done()]:
            await asyncio.wait(tasks, timeout=_UNWIND_SECONDS)

    @property
    def seconds_left(self) -> float | None:
        return None if self._deadline is None else max(0, self._deadline - time.monotonic())

    def check(self) -> None:
        """Samples watch the clock too, since one that blocks the caller's loop keeps the caller from it."""
        if self.cancelled.is_set() or self.seconds_left == 0:
            raise Abandoned

    def result(self, future: Future[T]) -> Steps[T]:
        try:
            self.watch(future)
            while not future.done():
                yield Wait(future, self.seconds_left)
                self.check()
            self.check()
            return future.result()
        finally:
            future.cancel()

    def sleep(self, seconds: float) -> Steps[None]:
        left = self.seconds_left
        yield Wait(self.watch(Future[None]()), seconds if left is None else min(seconds, left))
        self.check()

    def off_loop(self, work: Callable[[], T], loop: asyncio.AbstractEventLoop | None) -> Steps[T]:
        """Do blocking work in a thread if the caller is on a loop, and otherwise in place."""
        return (yield from self.result(self.in_thread(work))) if loop else work()

    def in_thread(self, work: Callable[[], T], then: Callable[[], object] = lambda: None) -> Future[T]:
        """The future can be cancelled even while the work runs, which frees whoever waits for it."""
        future = self.watch(Future[T]())

        def settle() -> None:
            with suppress(InvalidStateError):
                try:
                    self.check()
                    result = work()
                except BaseException as error:
                    future.set_exception(error)
                else:
                    future.set_result(result)
            then()

        _workers.threads.submit(copy_context().run, settle)
        return future

    def in_task(self, work: Callable[[], Awaitable[T]], loop: asyncio.AbstractEventLoop | None) -> Future[T]:
        """Without a loop, the task runs on the process's background loop."""

        async def task() -> T:
            self.check()
            self._tasks.append(asyncio.current_task())  # type: ignore[arg-type]
            return await work()

        return self.watch(asyncio.run_coroutine_threadsafe(task(), loop or _workers.loop()))


class _Workers:
    """Threads and one event loop, shared by all calls so that connections are reused."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        # Samples wait for each other, so a small pool could deadlock. Threads start only as needed.
        self.threads = ThreadPoolExecutor(32_768, thread_name_prefix="sc-modules")
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = Lock()

    def loop(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                Thread(target=self._loop.run_forever, name="sc-modules-requests", daemon=True).start()
            return self._loop


_workers = _Workers()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_workers.reset)
