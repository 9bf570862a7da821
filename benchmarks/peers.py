"""Wall time, cost and accuracy beside dspy.majority, dspy.BestOfN, uqlm and its-hub, on one replaying server.

The runs mostly wait, so they go side by side, in processes of their own and each with its own slots.
"""

import argparse
import asyncio
import gc
import inspect
import os
import random
import socket
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from multiprocessing import get_context
from pathlib import Path
from threading import Barrier

import httpx
import numpy as np

from benchmarks.peer_methods import OURS, PEERS, Solver
from benchmarks.peer_questions import POOLS, Question, questions
from benchmarks.replay_server import serve
from sc_modules import check_steps, equivalent
from sc_modules.core.measures import bootstrap

METHODS = OURS | PEERS
SLOTS = 16
_SATURATING = 2 * SLOTS
_REFERENCE = next(iter(OURS))


@dataclass(frozen=True)
class Result:
    right: list[bool]
    latencies: list[float]
    seconds: float
    cpu_seconds: float
    used: dict[str, float]


async def answered(solve: Solver, asked: Sequence[Question], at_once: int) -> list[tuple[bool, float]]:
    places, loop = asyncio.Semaphore(at_once), asyncio.get_running_loop()

    async def one(question: Question) -> tuple[bool, float]:
        async with places:
            began = time.perf_counter()
            if inspect.iscoroutinefunction(solve):
                answer = await solve(question.text)
            else:
                answer = await loop.run_in_executor(threads, solve, question.text)
            return question.is_right(answer), time.perf_counter() - began

    with ThreadPoolExecutor(at_once) as threads:
        return await asyncio.gather(*map(one, asked))


def run_in_turn(
    methods: list[str], url: str, asked: list[Question], at_once: int, warm_up: list[Question], ready: Barrier
) -> dict[str, Result]:
    # Never closed: its-hub and uqlm keep connections on the loop, and they end with the process.
    loop, server, results = asyncio.new_event_loop(), httpx.Client(timeout=60), {}
    for method in methods:
        random.seed(0)
        lane = f"{url}/{list(METHODS).index(method)}-{at_once}"
        try:
            solve = METHODS[method](f"{lane}/v1")
            loop.run_until_complete(answered(solve, warm_up, len(warm_up)))
            before = server.get(f"{lane}/used").json()
        finally:
            if not results:
                ready.wait()
        began, cpu = time.perf_counter(), time.process_time()
        right, latencies = zip(*loop.run_until_complete(answered(solve, asked, at_once)), strict=True)
        seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
        used = {name: total - before[name] for name, total in server.get(f"{lane}/used").json().items()}
        results[method] = Result(list(right), list(latencies), seconds, cpu, used)
    return results


def print_table(title: str, results: dict[str, Result]) -> None:
    ours = results[_REFERENCE]
    size = len(ours.right)
    print(f"\n{title}, {size} questions:\n")
    print("| Method | Seconds | Ours over it | Right, % | Against ours ", end="")
    print("| Requests | Samples | Tokens in | Tokens out | CPU, ms | Slots busy |\n" + "| --- " * 11 + "|")
    for method, result in results.items():
        gain, low, high = bootstrap(np.mean, 100 * (np.array(result.right, int) - ours.right), resamples=2000)
        used = {name: total / size for name, total in result.used.items()}
        cells = [
            method,
            f"{result.seconds / size:.2f}",
            f"{ours.seconds / result.seconds:.2f}",
            f"{100 * np.mean(result.right):.1f}",
            "" if result is ours else f"{gain:+.1f} ({low:+.1f} to {high:+.1f})",
            *(f"{used[name]:.1f}" for name in ("requests", "samples")),
            *(f"{used[name]:,.0f}" for name in ("input_tokens", "output_tokens")),
            f"{1e3 * result.cpu_seconds / size:.0f}",
            f"{result.used['slot_seconds'] / SLOTS / result.seconds:.0%}",
        ]
        print(f"| {' | '.join(cells)} |")
    peers = {method: result for method, result in results.items() if method in PEERS}
    as_right = {method: result for method, result in peers.items() if sum(result.right) >= sum(ours.right)}
    print(f"\nThe fastest peer: {_fastest(peers, ours)}. With as many right: {_fastest(as_right, ours)}.")


def _fastest(peers: dict[str, Result], ours: Result) -> str:
    best = min(peers, key=lambda method: peers[method].seconds, default=None)
    return f"{best} (ours takes {ours.seconds / peers[best].seconds:.2f} times as long)" if best else "none"


def print_families(asked: Sequence[Question], results: dict[str, Result]) -> None:
    print(f"\nSeconds, one at a time:\n\n| Method | {' | '.join(POOLS)} |\n{'| --- ' * (len(POOLS) + 1)}|")
    families = np.array([question.family for question in asked])
    for method, result in results.items():
        means = (np.mean(result.latencies, where=families == family) for family in POOLS)
        print(f"| {method} | {' | '.join(f'{mean:.2f}' for mean in means)} |")


def load_before_forking() -> None:
    """Or each process would import these for itself."""
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    import litellm  # noqa: F401

    equivalent("x + 1", "1 + x")
    check_steps("Solve 2x = 4.", ["2x = 4, so x = 2."], others=[["x = 4 / 2 = 2."]])
    # No method should pay for collecting another's imports.
    gc.freeze()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--saturated", type=int, default=52, help="questions of each family, many at once")
    parser.add_argument("--single", type=int, default=12, help="questions of each family, one at a time")
    parser.add_argument("--sample-seconds", type=float, default=1.0, help="the time of a mean sample")
    parser.add_argument("--development", action="store_true", help="use the half that isn't held out")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS), metavar="NAME")
    options = parser.parse_args()
    everything = questions(
        options.data, not options.development, max(options.saturated, options.single), options.sample_seconds
    )
    single = everything[: options.single * len(POOLS)]
    # The longest first, so that no run ends by waiting for one question.
    many = sorted(everything[: options.saturated * len(POOLS)], key=lambda question: -question.seconds)
    warm_up = questions(options.data, options.development, 2, 0.01)
    methods, forks = [*OURS, *options.peers], get_context("fork")
    jobs = [([method], single, 1) for method in methods]
    # Saturating takes more CPU, so a method's two variants take turns.
    jobs += [(list(both), many, _SATURATING) for _, both in groupby(methods, lambda name: name.split(",")[0])]
    load_before_forking()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        forks.Process(target=serve, args=(listener, everything + warm_up, SLOTS), daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    results: dict[int, dict[str, Result]] = {1: {}, _SATURATING: {}}
    with forks.Manager() as manager, ProcessPoolExecutor(len(jobs), forks) as processes:
        ready = manager.Barrier(len(jobs))
        pending = [
            (at_once, processes.submit(run_in_turn, names, url, asked, at_once, warm_up, ready))
            for names, asked, at_once in jobs
        ]
        for at_once, job in pending:
            results[at_once] |= job.result()
    print_table(f"{_SATURATING} at once", results[_SATURATING])
    print_table("One at a time", results[1])
    print_families(single, results[1])
    used = [result.used for row in results.values() for result in row.values()]
    late = sum(one["late_seconds"] for one in used) / sum(one["samples"] for one in used)
    print(
        f"\nA mean sample ended {late * 1e3:.1f} ms late. Much over 10 ms, the machine was too busy to time."
    )


if __name__ == "__main__":
    main()
