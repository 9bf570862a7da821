"""The in-process model beside plain `transformers.generate`: speed, memory and accuracy.

Both read the same prompt tokens. Each part runs in a process of its own, so that peak memory is its own,
and is saved in OUT, so that the same command resumes.
"""

import argparse
import json
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from threading import Event
from typing import Any

import dspy
import torch
from dspy.clients.requests import build_request
from dspy.lm15 import Request
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.tasks import is_right, program, share, svamp
from sc_adapters.local import DEFAULT_MODEL, LocalLM
from sc_adapters.local.generation import prepare
from sc_adapters.local.loading import load, load_network

_WAVE = 8
_MAX_TOKENS = 200
_BATCH = 12
_SIGNATURE = program().predict.signature
Record = dict[str, Any]


def request(question: str, temperature: float) -> Request:
    prompt = dspy.XMLAdapter().format(_SIGNATURE, [], {"question": question})
    return build_request(LocalLM(), prompt, {"temperature": temperature, "max_tokens": _MAX_TOKENS})


def ours(questions: list[str], n: int, temperature: float) -> Record:
    model, engine = load(DEFAULT_MODEL, "cpu", True), LocalLM(device="cpu").engine
    requests = [request(question, temperature) for question in questions]
    began = time.perf_counter()
    replies = [reply for one in requests for reply in engine.complete_wave(one, n, Event())]
    return {
        "seconds": time.perf_counter() - began,
        "tokens": sum(reply.usage.output_tokens for reply in replies),
        "texts": [reply.text for reply in replies],
        "prompts": [prepare(model, one)[1] for one in requests],
    }


def plain(prompts: list[list[int]], batch: int, options: Record) -> Record:
    network = AutoModelForCausalLM.from_pretrained(DEFAULT_MODEL, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_MODEL, padding_side="left")
    began, replies = time.perf_counter(), []
    for first in range(0, len(prompts), batch):
        inputs = tokenizer.pad({"input_ids": prompts[first : first + batch]}, return_tensors="pt")
        rows = network.generate(**inputs, max_new_tokens=_MAX_TOKENS, **options)
        for row in rows[:, inputs.input_ids.shape[1] :].tolist():
            replies.append([token for token in row if token != tokenizer.eos_token_id])
    return {
        "seconds": time.perf_counter() - began,
        "tokens": sum(map(len, replies)),
        "texts": [f"<reasoning>\n{tokenizer.decode(reply)}" for reply in replies],
        "replies": replies,
    }


@torch.inference_mode()
def fidelity(prompts: list[list[int]], replies: list[list[int]]) -> Record:
    """How often the 8-bit network, reading float32's greedy text, picks the same next token."""
    network, same = load_network(DEFAULT_MODEL, "cpu", True), 0
    for prompt, reply in zip(prompts, replies, strict=True):
        logits = network(torch.tensor([prompt + reply[:-1]]), logits_to_keep=len(reply)).logits[0]
        same += int((logits.argmax(-1) == torch.tensor(reply)).sum())
    return {"same": same, "tokens": sum(map(len, replies))}


def with_peak(function: Any, *arguments: Any) -> Record:
    return {**function(*arguments), "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024e-9}


def part(path: Path, function: Any, *arguments: Any) -> Record:
    if not path.exists():
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            path.write_text(json.dumps(process.submit(with_peak, function, *arguments).result()))
    return json.loads(path.read_text())


def answer(text: str) -> str | None:
    try:
        return dspy.XMLAdapter().parse(_SIGNATURE, text)["answer"]
    except dspy.AdapterParseError:
        return None


def show(name: str, record: Record, golds: list[str]) -> None:
    answers = [answer(text) for text in record["texts"]]
    right = sum(is_right(one, gold) for one, gold in zip(answers, golds, strict=True))
    print(
        f"{name}: {record['seconds']:.0f} s, {record['tokens'] / record['seconds']:.1f} tokens/s, "
        f"{record['peak_gb']:.2f} GB; parsed {len(answers) - answers.count(None)}; "
        f"right {share(right, len(golds))}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--waves", type=int, default=3, help="questions that get a timed wave of 8")
    parser.add_argument("--greedy", type=int, default=24, help="questions that get one greedy answer")
    options = parser.parse_args()
    out = options.out
    out.mkdir(parents=True, exist_ok=True)

    rows = svamp(options.data, options.waves)
    golds = [row["gold"] for row in rows for _ in range(_WAVE)]
    mine = part(out / "waves-ours.json", ours, [row["question"] for row in rows], _WAVE, 0.7)
    sampling = {"do_sample": True, "temperature": 0.7, "top_k": 0, "num_return_sequences": _WAVE}
    show("waves, ours", mine, golds)
    show("waves, transformers", part(out / "waves-plain.json", plain, mine["prompts"], 1, sampling), golds)

    rows = svamp(options.data, options.greedy)
    golds = [row["gold"] for row in rows]
    mine = part(out / "greedy-ours.json", ours, [row["question"] for row in rows], 1, 0)
    theirs = part(out / "greedy-plain.json", plain, mine["prompts"], _BATCH, {"do_sample": False})
    show("greedy, ours", mine, golds)
    show("greedy, transformers", theirs, golds)
    tokens = part(out / "fidelity.json", fidelity, mine["prompts"], theirs["replies"])
    print(f"same next token as float32: {share(tokens['same'], tokens['tokens'])}")


if __name__ == "__main__":
    main()
