"""What 16 samples cost beside one bare `dspy.Predict`, with a 0.5 s model, and what importing costs.

The HTTP server runs in another process, so that its CPU time isn't counted.
"""

import argparse
import asyncio
import os
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from contextvars import copy_context
from multiprocessing import get_context
from statistics import median
from typing import Any

import dspy

from sc_modules import SelfConsistent
from sc_modules.testing import Reply, ScriptedLM
from tests.support.chat_server import ChatServer, choice, completion, logprobs

_SAMPLES = 16
_SECONDS = 0.5


def serve(tokens: int, addresses: Any) -> None:
    def respond(body: dict[str, Any]) -> Any:
        scores = logprobs(tokens, body.get("top_logprobs", 0)) if body.get("logprobs") else None
        return completion([choice(reasoning="so " * tokens, logprobs=scores)] * body.get("n", 1))

    server = ChatServer(respond, _SECONDS)
    addresses.put(server.url)
    server.serve_forever()


def compare(name: str, lm: dspy.LM, run: Callable[[dspy.Module], object], repeats: int) -> None:
    bare = dspy.Predict("question -> reasoning, answer")
    wrapped = SelfConsistent(bare, min_samples=_SAMPLES, max_samples=_SAMPLES)
    times: dict[dspy.Module, list[tuple[float, float]]] = {bare: [], wrapped: []}
    with dspy.context(lm=lm):
        for _ in range(repeats + 1):
            for module, seen in times.items():
                wall, cpu = time.perf_counter(), time.process_time()
                run(module)
                seen.append((time.perf_counter() - wall, time.process_time() - cpu))
    (wall, cpu), (our_wall, our_cpu) = (map(median, zip(*seen[1:], strict=True)) for seen in times.values())
    each = our_cpu / _SAMPLES
    print(f"| {name} | {our_wall / wall:.2f} | {each / cpu:.2f} ({each * 1e3:.1f} / {cpu * 1e3:.1f} ms) |")


def import_seconds(statement: str, repeats: int) -> float:
    code = f"import dspy, time; began = time.perf_counter(); {statement}; print(time.perf_counter() - began)"
    return median(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--tokens", type=int, default=100, help="the length of a reply")
    options = parser.parse_args()
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    dspy.configure_cache(enable_disk_cache=False)
    processes = get_context("spawn")
    addresses = processes.Queue()
    processes.Process(target=serve, args=(options.tokens, addresses), daemon=True).start()
    url = addresses.get()
    script = [Reply({"reasoning": "so " * options.tokens, "answer": "4"}, seconds=_SECONDS)]
    models = {
        "LiteLLM, one request": dspy.LM("hosted_vllm/m", api_base=url, engine="litellm"),
        "DSPy's client, 16 requests": dspy.LM("hosted_vllm/m", api_base=url, engine="lm15"),
        "Custom engine, one request": ScriptedLM(script, batches=True),
        "Custom engine, 16 requests": ScriptedLM(script),
    }
    print("| Model | Wall time | CPU a sample |\n| --- | --- | --- |")
    with asyncio.Runner() as runner:

        def run_async(module: dspy.Module) -> object:
            return runner.run(module.acall(question=uuid.uuid4().hex), context=copy_context())

        for name, lm in models.items():
            compare(f"{name}, sync", lm, lambda module: module(question=uuid.uuid4().hex), options.repeats)
            compare(f"{name}, async", lm, run_async, options.repeats)
    for statement in ("import sc_modules", "from sc_modules import SelfConsistent", "dspy.Predict, dspy.LM"):
        print(f"after `import dspy`, `{statement}`: {import_seconds(statement, options.repeats):.3f} s")


if __name__ == "__main__":
    main()
