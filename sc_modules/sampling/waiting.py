"""Code that waits is written once, as a generator of `Wait`s, and run by a blocking or an async driver."""

import asyncio
from collections.abc import Generator
from concurrent.futures import CancelledError, Future
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

T = TypeVar("T")


class Wait(NamedTuple):
    """Resume when the future is done or cancelled, or after `seconds`."""

    future: Future[Any]
    seconds: float | None = None


Steps: TypeAlias = Generator[Wait, None, T]


def run_blocking(steps: Steps[T]) -> T:
    with closing(steps):
        while True:
            try:
                future, seconds = next(steps)
            except StopIteration as end:
                result: T = end.value
                return result
            with suppress(TimeoutError, CancelledError):
                future.exception(seconds)


async def run_async(steps: Steps[T]) -> T:
    loop = asyncio.get_running_loop()
    with closing(steps):
        while True:
            try:
                future, seconds = next(steps)
            except StopIteration as end:
                result: T = end.value
                return result
            if not future.done():
                woken = asyncio.Event()
                future.add_done_callback(partial(_wake, loop, woken))
                with suppress(TimeoutError):
                    async with asyncio.timeout(seconds):
                        await woken.wait()


def running_loop() -> asyncio.AbstractEventLoop | None:
    with suppress(RuntimeError):
        return asyncio.get_running_loop()
    return None


def _wake(loop: asyncio.AbstractEventLoop, woken: asyncio.Event, _: object) -> None:
    # The waiter may have timed out long ago, and its loop closed.
    with suppress(RuntimeError):
        loop.call_soon_threadsafe(woken.set)
