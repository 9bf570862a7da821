"""The CPU time that the default step checks take, on text that they haven't seen."""

import argparse
import gc
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from benchmarks.labelled_steps import FILES_WITH_SIBLINGS, labelled, samples_by_question
from sc_modules import check_steps
from sc_modules.core.steps.consensus import standings

_ROWS = 200
_CHARACTERS_A_TOKEN = 3
_TOKENS = (1_000, 3_000, 10_000, 30_000)


def show_speed(data: Path) -> None:
    samples = samples_by_question(data)
    print("\n| File | Timed | Median, ms | 99th percentile, ms |\n| --- | --- | --- | --- |")
    for path in sorted((data / "steps").glob("*.gz")):
        file = path.name.removesuffix(".jsonl.gz")
        rows = labelled(data, file)[:_ROWS]
        _show(file, "alone", (_cold(partial(check_steps, row.question, row.steps)) for row in rows))
        if file in FILES_WITH_SIBLINGS:
            groups = [
                (row.question, [row.steps, *(one.steps for one in samples[row.question])]) for row in rows
            ]
            each = (_cold(partial(_check_all, *group)) / len(group[1]) for group in groups)
            _show(file, "each rationale among its siblings", each)
            calls = (partial(standings, question, ours, others) for question, (ours, *others) in groups)
            _show(file, "consensus, once the texts are read", (_warm(call) for call in calls))
    print("\n| Tokens | Alone, ms | Each of 3 among the others, ms |\n| --- | --- | --- |")
    rows = labelled(data, "processbench_math")
    for tokens in _TOKENS:
        traces = [_trace((step for row in rows[at::3] for step in row.steps), tokens, at) for at in range(3)]
        alone = _cold(partial(check_steps, rows[0].question, traces[0]))
        among = _cold(partial(_check_all, rows[0].question, traces)) / len(traces)
        print(f"| {tokens:,} | {alone:.0f} | {among:.0f} |")


def _trace(steps: Iterable[str], tokens: int, answer: int) -> list[str]:
    """Solutions to other questions, end to end."""
    trace, left = [], tokens * _CHARACTERS_A_TOKEN
    for step in steps:
        if (left := left - len(step)) < 0:
            break
        trace.append(step)
    return [*trace, f"The answer is {answer}."]


def _check_all(question: str, rationales: Sequence[Sequence[str]]) -> None:
    for at, steps in enumerate(rationales):
        check_steps(question, steps, others=[*rationales[:at], *rationales[at + 1 :]])


def _cold(call: Callable[[], object]) -> float:
    """Milliseconds after every cache of texts is emptied. Parsers and weights stay loaded."""
    call()
    for name, module in list(sys.modules.items()):
        if name.startswith("sc_modules."):
            for member in vars(module).values():
                if hasattr(member, "cache_parameters") and (member.cache_parameters()["maxsize"] or 0) > 1:
                    member.cache_clear()
    return _milliseconds(call)


def _warm(call: Callable[[], object]) -> float:
    call()
    return _milliseconds(call)


def _milliseconds(call: Callable[[], object]) -> float:
    # The benchmark's own data would make collections slow.
    gc.freeze()
    start = time.process_time()
    call()
    return 1000 * (time.process_time() - start)


def _show(file: str, timed: str, milliseconds: Iterable[float]) -> None:
    times = list(milliseconds)
    print(f"| {file} | {timed} | {median(times):.1f} | {quantiles(times, n=100)[-1]:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    show_speed(parser.parse_args().data)
