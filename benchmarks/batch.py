"""How busy `selfconsistent batch` keeps a server, and whether its memory grows with the rows.

The batch and the mock server each have a process of their own. It needs Linux.
"""

import argparse
import asyncio
import csv
import json
import os
import random
import re
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

_SLOTS = 64
_TOKENS_A_REPLY = 150
_PATHS = "check: no model, the cheapest; engine: one sample a row, in process; server: the defaults, by HTTP"
_COMMAND = [sys.executable, "-m", "sc_adapters.cli", "batch"]


class Measured(NamedTuple):
    summary: dict[str, Any]
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def reply(prompt: str, draws: random.Random) -> str:
    """Worked steps. On a quarter of the questions, a sample often misreads or miscalculates."""
    rows, seats, broken = map(int, re.findall(r"(\d+) rows of (\d+) seats, and (\d+)", prompt)[-1])
    chance = 0.2 if broken % 4 == 0 else 0.01
    total = rows * seats + 10 * (draws.random() < chance)
    broken += draws.random() < chance
    steps = f"It has {rows} * {seats} = {total} seats.\nSo {total} - {broken} = {total - broken} can be used."
    return f"<reasoning>\n{steps}\n</reasoning>\n\n<answer>\n{total - broken}\n</answer>"


def serve(median_seconds: float, ports: Any) -> None:
    """As in vLLM, each of a request's `n` replies queues for a slot, and holds it while it is written."""
    from aiohttp import web

    slots, draws = asyncio.Semaphore(_SLOTS), random.Random(0)
    held: list[tuple[float, float]] = []
    first_asked: dict[str, float] = {}
    token = {"token": "a", "logprob": -0.2, "bytes": [97], "top_logprobs": []}

    async def choice(index: int, body: dict[str, Any]) -> dict[str, Any]:
        length = draws.lognormvariate(0, 0.5)
        async with slots:
            began = time.monotonic()
            await asyncio.sleep(median_seconds * length)
            held.append((began, time.monotonic()))
        message = {"role": "assistant", "content": reply(json.dumps(body["messages"]), draws)}
        scores = {"content": [token] * round(_TOKENS_A_REPLY * length)}
        return {"index": index, "message": message, "finish_reason": "stop", "logprobs": scores}

    async def complete(request: web.Request) -> web.Response:
        body = await request.json()
        first_asked.setdefault(
            re.findall(r"A hall has.*?broken", str(body["messages"]))[-1], time.monotonic()
        )
        choices = await asyncio.gather(*(choice(index, body) for index in range(body.get("n", 1))))
        written = sum(len(one["logprobs"]["content"]) for one in choices)
        usage = {"prompt_tokens": 200, "completion_tokens": written, "total_tokens": 200 + written}
        return web.json_response({"id": "c", "created": 1, "model": "m", "choices": choices, "usage": usage})

    async def use(request: web.Request) -> web.Response:
        starts, ends = zip(*held, strict=True)
        last = max(first_asked.values())
        in_use = sum(min(end, last) - start for start, end in held if start < last)
        before_tail = in_use / _SLOTS / max(last - min(starts), 1e-9)
        seconds, span = (sum(ends) - sum(starts)) / _SLOTS, max(ends) - min(starts)
        return web.json_response([seconds, span, before_tail, len(held)])

    async def run() -> None:
        application = web.Application()
        application.add_routes([web.post("/v1/chat/completions", complete), web.get("/use", use)])
        await (runner := web.AppRunner(application)).setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        ports.put(runner.addresses[0][1])
        await asyncio.Event().wait()

    asyncio.run(run())


@contextmanager
def server(median_seconds: float) -> Iterator[str]:
    processes = get_context("spawn")
    ports = processes.Queue()
    process = processes.Process(target=serve, args=(median_seconds, ports), daemon=True)
    process.start()
    try:
        yield f"http://127.0.0.1:{ports.get()}"
    finally:
        process.kill()


def in_process(file: str, out: str) -> None:
    """The cheapest way through DSPy and the sampler: one sample a row, from an engine that keeps nothing."""
    import dspy
    from dspy.lm15 import Message, Request, Response, Usage

    from sc_adapters.batch import batch
    from sc_modules import SelfConsistent

    class Engine:
        def complete(self, request: Request) -> Response:
            seats = re.findall(r"\d+", request.messages[-1].text or "")[0]
            return Response(None, "m", Message.assistant(f"<answer>{seats}</answer>"), "stop", Usage(200, 5))

    with dspy.context(lm=dspy.LM("bare/model", "chat", engine=Engine())):
        module = SelfConsistent(dspy.Predict("question -> answer"), max_samples=1)
        print(batch(module, file, out).model_dump_json())


def measure(command: list[str], rows: int) -> Measured:
    with TemporaryDirectory() as folder:
        file, draws = Path(folder, "in.csv"), random.Random(1)
        with file.open("w", newline="") as text:
            writer = csv.writer(text)
            writer.writerow(["question", "samples"])
            for _ in range(rows):
                numbers = [draws.randrange(11, 999) for _ in range(3)]
                question = "A hall has {} rows of {} seats, and {} are broken. How many can be used?"
                writer.writerow([question.format(*numbers), json.dumps([*numbers[:2], numbers[0]])])
        began = time.monotonic()
        arguments = [*command, str(file), "--out", str(Path(folder, "out.jsonl"))]
        with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:
            printed = process.stdout.read() if process.stdout else b""
            _, _, used = os.wait4(process.pid, 0)
    if (summary := json.loads(printed))["answered"] != rows:
        raise SystemExit(f"Not every row was answered: {summary}")
    return Measured(summary, time.monotonic() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def through(url: str) -> list[str]:
    return [*_COMMAND, "--json", "--model", "hosted_vllm/m", "--api-base", f"{url}/v1"]


def busy(options: argparse.Namespace) -> None:
    with server(options.seconds) as url:
        run = measure(through(url), options.rows)
        with urllib.request.urlopen(f"{url}/use") as response:
            seconds, span, before_tail, samples = json.load(response)
    print(f"{options.rows} rows, {run.summary['requests']} requests, {samples} samples, {run.seconds:.0f} s")
    print(f"Busy: {seconds / span:.1%} from the first request to the last reply, ", end="")
    print(f"{seconds / run.seconds:.1%} of the whole command, {before_tail:.1%} until the last row begins")
    print(f"CPU: {run.cpu_seconds / run.seconds:.0%} of a core. Peak memory: {run.peak_megabytes:.0f} MB")


def memory(options: argparse.Namespace) -> None:
    with server(0) as url:
        command = {
            "engine": [sys.executable, "-m", "benchmarks.batch", "in-process"],
            "check": [*_COMMAND, "--json", "--check"],
            "server": through(url),
        }[options.path]
        print("| Rows | Peak memory, MB | CPU, s |\n| --- | --- | --- |")
        for rows in options.rows:
            run = measure(command, rows)
            print(f"| {rows:,} | {run.peak_megabytes:.1f} | {run.cpu_seconds:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("busy", help="the share of a 64-slot server that is in use")
    command.add_argument("--rows", type=int, default=4000)
    command.add_argument("--seconds", type=float, default=2.0, help="the median time to write a reply")
    command.set_defaults(run=busy)
    command = commands.add_parser("memory", help="peak memory at each size")
    command.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    command.add_argument("--path", choices=["engine", "check", "server"], default="check", help=_PATHS)
    command.set_defaults(run=memory)
    command = commands.add_parser("in-process", help="what `memory --path engine` measures")
    command.add_argument("file")
    command.add_argument("--out", required=True)
    command.set_defaults(run=lambda options: in_process(options.file, options.out))
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
