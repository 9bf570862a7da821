"""Many questions, under default settings, against servers that misbehave: is anything lost or leaked?

The servers run in another process. Threads, files and memory are read from /proc, so this needs Linux.
"""

import argparse
import asyncio
import os
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import dspy

from sc_modules import SelfConsistent
from sc_modules.sampling.routed_lm import RoutedLM
from sc_modules.sampling.tries import LONGEST_WAIT
from tests.support.faulty_server import FaultyServer, question, seeded

# Rows without faults, from which the model's pace is learned. An earlier stall would cost ten minutes.
_HEALTHY = 100
_HUNG = 3 * LONGEST_WAIT
# Longer than HTTP keeps an idle connection.
_SETTLING = 35


def serve(options: argparse.Namespace, pipe: Any) -> None:
    plan = seeded(options.seed, options.rate, options.stall_rate, _HEALTHY)
    with ExitStack() as running:
        servers = [running.enter_context(FaultyServer(plan, options.tokens)) for _ in range(options.replicas)]
        for server in servers:
            server.attempts = servers[0].attempts
        pipe.send([server.url for server in servers])
        pipe.recv()
        served = Counter(fault for server in servers for fault in server.served)
        pipe.send((served, sum(len(server.connections) for server in servers)))


class Ledger:
    """What came of each row. It takes a byte a row, so that it doesn't show as a leak."""

    def __init__(self, rows: int) -> None:
        self.outcomes = bytearray(rows)
        self.totals: Counter[str] = Counter()
        self._began, self._cpu = time.monotonic(), time.process_time()
        self._lock = threading.Lock()

    def note(self, row: int, outcome: Any) -> None:
        with self._lock:
            self.outcomes[row] += 1
            self.totals["rows"] += 1
            if isinstance(outcome, Exception):
                self.totals[f"raised {type(outcome).__name__}"] += 1
            else:
                report = outcome.consistency
                self.totals["right" if outcome.answer == str(row + 7) else "wrong"] += 1
                self.totals["lost votes"] += sum(bool(sample.failure) for sample in report.samples)
                self.totals["requests counted"] += report.cost.requests
                self.totals["slowest, s"] = max(self.totals["slowest, s"], round(report.cost.seconds))
            if self.totals["rows"] % max(1, len(self.outcomes) // 10) == 0:
                self.show(str(self.totals["rows"]))

    def show(self, moment: str) -> None:
        files = []
        for path in Path("/proc/self/fd").iterdir():
            with suppress(FileNotFoundError):
                files.append(str(path.readlink()))
        sockets = sum(name.startswith("socket:") for name in files)
        megabytes = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6
        seconds, cpu = time.monotonic() - self._began, time.process_time() - self._cpu
        print(
            f"| {moment} | {seconds:.0f} | {cpu:.0f} | {threading.active_count()} | {sockets} "
            f"| {len(files) - sockets} | {megabytes:.0f} |",
            flush=True,
        )


def in_thread(module: dspy.Module, rows: Iterator[int], ledger: Ledger) -> None:
    for row in rows:
        try:
            ledger.note(row, module(question=question(row)))
        except dspy.LMError as error:
            ledger.note(row, error)


async def in_tasks(module: dspy.Module, rows: Iterator[int], ledger: Ledger, tasks: int) -> None:
    async def work() -> None:
        for row in rows:
            try:
                ledger.note(row, await module.acall(question=question(row)))
            except dspy.LMError as error:
                ledger.note(row, error)

    await asyncio.gather(*(work() for _ in range(tasks)))


def drive(module: dspy.Module, ledger: Ledger, options: argparse.Namespace) -> int:
    """Give the number of callers that hung."""
    rows = iter(range(options.questions))
    callers = [
        threading.Thread(target=in_thread, args=(module, rows, ledger), daemon=True)
        for _ in range(options.threads)
    ]
    tasks = in_tasks(module, rows, ledger, options.tasks)
    callers.append(threading.Thread(target=asyncio.run, args=(tasks,), daemon=True))
    for caller in callers:
        caller.start()
    done = -1
    while (busy := [caller for caller in callers if caller.is_alive()]) and ledger.totals["rows"] > done:
        done = ledger.totals["rows"]
        busy[0].join(_HUNG)
        done -= not busy[0].is_alive()
    return len(busy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=10_000)
    parser.add_argument("--threads", type=int, default=32, help="blocking callers")
    parser.add_argument("--tasks", type=int, default=32, help="async callers, beside them")
    parser.add_argument("--replicas", type=int, default=1)
    parser.add_argument("--rate", type=float, default=0.1, help="the share of requests with a fault")
    parser.add_argument("--stall-rate", type=float, default=0.002, help="the share of rows that stall")
    parser.add_argument("--tokens", type=int, default=20, help="the length of a reply")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    processes = get_context("spawn")
    pipe, far_end = processes.Pipe()
    processes.Process(target=serve, args=(options, far_end), daemon=True).start()
    urls = pipe.recv()
    alone = dspy.LM("hosted_vllm/m", api_base=urls[0], engine="litellm")
    dspy.configure(lm=RoutedLM(alone.model, urls) if urls[1:] else alone)
    module = SelfConsistent(dspy.ChainOfThought("question -> answer", rationale_field_type=str))
    with tempfile.TemporaryDirectory() as cache:
        dspy.configure_cache(disk_cache_dir=cache)
        print(
            "| Rows | Seconds | CPU seconds | Threads | Sockets | Other files | MB |\n" + "| --- " * 7 + "|"
        )
        ledger = Ledger(options.questions)
        ledger.show("0")
        hung = drive(module, ledger, options)
        time.sleep(_SETTLING)
        ledger.show("Idle")
    pipe.send("report")
    served, connections = pipe.recv()
    print(f"\n{dict(ledger.totals)}\nrequests served: {served.total()}, of which faulty: {dict(served)}")
    lost = options.questions - ledger.outcomes.count(1)
    print(f"rows lost or repeated: {lost}; callers hung: {hung}; connections left open: {connections}")


if __name__ == "__main__":
    main()
