"""One run of a batch, from checking its files to its summary."""

import asyncio
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack

import dspy

from sc_adapters.batch.asking import Asking
from sc_adapters.batch.flight import Flight
from sc_adapters.batch.forgetting import bypassable_cache
from sc_adapters.batch.lines import ADDRESS, DIGEST_LENGTH, INPUT, Row
from sc_adapters.batch.outages import Outage
from sc_adapters.batch.output import Output
from sc_adapters.batch.progress import Progress, described
from sc_adapters.batch.recorded import Recorded
from sc_adapters.batch.source import Source
from sc_adapters.batch.summary import Summary
from sc_adapters.batch.tasks import Task
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps, run_async, run_blocking

_MOST_ROWS_AT_ONCE = 4096
_MOVED = "Earlier rows came from another address. The model has the same name, and is taken to be the same."


class BatchOptions(TypedDict, total=False):
    columns: Mapping[str, str]
    """The column of an input, where it doesn't have the input's name."""
    encoding: str | None
    rows_at_once: int | None
    retry: bool
    progress: bool


class BatchStoppedError(RuntimeError):
    """Row after row failed for a cause that isn't theirs, such as a dead server or a wrong key."""

    def __init__(self, message: str, summary: Summary) -> None:
        super().__init__(message)
        self.summary = summary


def batch(
    program: dspy.Module | Recorded,
    file: str | PathLike[str],
    out: str | PathLike[str],
    **options: Unpack[BatchOptions],
) -> Summary:
    """Put each row of `file` that `out` doesn't yet answer to `program`. See docs/batch.md."""
    return run_blocking(_batch(program, Path(file), Path(out), None, **options))


async def abatch(
    program: dspy.Module | Recorded,
    file: str | PathLike[str],
    out: str | PathLike[str],
    **options: Unpack[BatchOptions],
) -> Summary:
    """`batch`, on the caller's event loop."""
    return await run_async(_batch(program, Path(file), Path(out), asyncio.get_running_loop(), **options))


def _batch(
    program: dspy.Module | Recorded,
    file: Path,
    out: Path,
    loop: asyncio.AbstractEventLoop | None,
    *,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    rows_at_once: int | None = None,
    retry: bool = True,
    progress: bool = False,
) -> Steps[Summary]:
    if rows_at_once is not None and not 1 <= rows_at_once <= _MOST_ROWS_AT_ONCE:
        raise ValueError(f"rows_at_once must be from 1 to {_MOST_ROWS_AT_ONCE}.")
    started, scope = time.monotonic(), Scope(None, None)
    task: Task = program if isinstance(program, Recorded) else Asking(program)
    source = Source(file, task.wanted(columns or {}), encoding)
    output = Output(out, file)
    contents = yield from scope.off_loop(source.contents, loop)
    made_with = {INPUT: contents.digest} | {
        name: digest[:DIGEST_LENGTH] for name, digest in task.settings().items()
    }
    with ExitStack() as held:
        held.enter_context(output)
        yield from scope.off_loop(partial(output.resume, made_with), loop)
        has_moved = output.earlier and output.earlier.get(ADDRESS) != made_with.get(ADDRESS)
        notes = (*contents.notes, *([_MOVED] if has_moved else []))
        summary = Summary(out=str(out), rows=contents.rows, notes=notes)
        tracker = Progress(summary, output.counts, progress, started)
        outage = Outage(has_worked=bool(summary.resumed))
        try:
            with bypassable_cache(), Flight(task, output, made_with, tracker, outage, loop) as flight:
                width = rows_at_once or min(task.rows_at_once, _MOST_ROWS_AT_ONCE)
                yield from flight.fly(_to_do(source, output, retry), width)
        except (KeyboardInterrupt, GeneratorExit):
            if progress:
                print(f"Interrupted. {tracker.summary}", file=sys.stderr)
            raise
        yield from scope.off_loop(output.finish, loop)
    if outage.error and outage.spoiled_the_run:
        raise BatchStoppedError(
            f"Stopped, since row after row failed. Mend this and run it again: {described(outage.error)}",
            tracker.summary,
        ) from outage.error
    return tracker.summary


def _to_do(source: Source, output: Output, retry: bool) -> Iterator[Row]:
    """New rows go first, so that failures which recur can't keep a batch from getting on."""
    has_failures = output.counts["failed"] > 0
    yield from (row for row in source.rows() if not output.status(row.number))
    if retry and has_failures:
        yield from (row for row in source.rows() if output.failed_earlier(row.number))
