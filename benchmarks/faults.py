"""Many questions, under default settings, against servers that misbehave: is anything lost or leaked?

The servers run in another process. Threads, files and memory are read from /proc, so this needs Linux.
"""

import argparse
import asyncio
import json
import os
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import dspy

from sc_adapters.batch import batch
from sc_modules import Report, SelfConsistent
from sc_modules.sampling.routed_lm import RoutedLM
from sc_modules.sampling.tries import LONGEST_WAIT
from tests.support.faulty_server import FaultyServer, question, seeded

# Rows without faults, from which the model's pace is learned. An earlier stall would cost ten minutes.
_HEALTHY = 100
_CALLERS = 32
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

    def note(self, row: int, answer: str, report: Report | None) -> None:
        """Without a report, `answer` names the error."""
        with self._lock:
            self.outcomes[row] += 1
            self.totals["rows"] += 1
            if report is None:
                self.totals[f"failed with {answer}"] += 1
            else:
                self.totals["right" if answer == str(row + 7) else "wrong"] += 1
                self.totals["lost votes"] += sum(bool(sample.failure) for sample in report.samples)
                self.totals["requests of answered rows"] += report.cost.requests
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
            result = module(question=question(row))
            ledger.note(row, result.answer, result.consistency)
        except dspy.LMError as error:
            ledger.note(row, type(error).__name__, None)


def in_tasks(module: dspy.Module, rows: Iterator[int], ledger: Ledger) -> None:
    async def work() -> None:
        for row in rows:
            try:
                result = await module.acall(question=question(row))
                ledger.note(row, result.answer, result.consistency)
            except dspy.LMError as error:
                ledger.note(row, type(error).__name__, None)

    async def together() -> None:
        await asyncio.gather(*(work() for _ in range(_CALLERS)))

    asyncio.run(together())


def in_batch(module: dspy.Module, folder: Path, ledger: Ledger) -> None:
    """The ledger is kept from the output file, as it grows."""
    source, out = folder / "rows.csv", folder / "out.jsonl"
    source.write_text("row,question\n" + "".join(f"{n},{question(n)}\n" for n in range(len(ledger.outcomes))))
    out.touch()
    with ThreadPoolExecutor(1) as pool, out.open() as lines:
        running, line = pool.submit(batch, module, source, out), ""
        while True:
            is_over = running.done()
            while (line := line + lines.readline()).endswith("\n"):
                fields, line = json.loads(line), ""
                report = None if fields.get("error") else Report.model_validate(fields["consistency"])
                ledger.note(int(fields["row"]), fields.get("error") or fields["answer"], report)
            if is_over:
                break
            time.sleep(0.2)
    ledger.totals["requests in the summary"] = running.result().requests
    ledger.totals["rows in the finished file"] = len({json.loads(line)["row"] for line in out.open()})


def hung_among(jobs: Sequence[Callable[[], None]], ledger: Ledger) -> int:
    """Run them side by side for as long as rows keep coming."""
    busy = [threading.Thread(target=job, daemon=True) for job in jobs]
    for thread in busy:
        thread.start()
    while busy:
        rows = ledger.totals["rows"]
        busy[0].join(_HUNG)
        if busy[0].is_alive() and ledger.totals["rows"] == rows:
            break
        busy = [thread for thread in busy if thread.is_alive()]
    return len(busy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=10_000)
    parser.add_argument("--batch", action="store_true", help="in place of 32 threads beside 32 async tasks")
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
    with tempfile.TemporaryDirectory() as folder:
        dspy.configure_cache(disk_cache_dir=f"{folder}/cache")
        print(
            "| Rows | Seconds | CPU seconds | Threads | Sockets | Other files | MB |\n" + "| --- " * 7 + "|"
        )
        ledger = Ledger(options.questions)
        ledger.show("0")
        rows = iter(range(options.questions))
        calls = [
            *[partial(in_thread, module, rows, ledger)] * _CALLERS,
            partial(in_tasks, module, rows, ledger),
        ]
        hung = hung_among(
            [partial(in_batch, module, Path(folder), ledger)] if options.batch else calls, ledger
        )
        time.sleep(_SETTLING)
        ledger.show("Idle")
    pipe.send("report")
    served, connections = pipe.recv()
    print(f"\n{dict(ledger.totals)}\nrequests served: {served.total()}, of which faulty: {dict(served)}")
    lost = options.questions - ledger.outcomes.count(1)
    print(f"rows lost or repeated: {lost}; callers hung: {hung}; connections left open: {connections}")


if __name__ == "__main__":
    main()
