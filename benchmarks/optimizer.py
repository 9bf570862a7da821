"""One run of `BootstrapConfident` with the in-process model on SVAMP, scored on questions that it didn't see.

The design is fixed here. The optimizer gets no labels. Its samples, and those of the program before it, are
the recorded ones of `benchmarks.backtracking`. With --live, the model writes the compiled program's, in a
fixed order, until they are all there or the minutes are up. The same command resumes.
"""

import argparse
import re
import time
import zlib
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from threading import Event

import dspy
import numpy as np
from dspy.lm15 import Request, Response

from benchmarks.backtracking import POOL, RECORDING, REPLY_TOKENS, RESAMPLES
from benchmarks.recordings import NotRecordedError, Recording
from benchmarks.tasks import is_right, program, svamp
from sc_adapters.local import LocalLM
from sc_adapters.local.lm import DEFAULT_MODEL
from sc_modules import SelfConsistent, UnusableReplyError
from sc_modules.core.measures import bootstrap
from sc_modules.optimizing import BootstrapConfident, Reward

AFTER = RECORDING.with_name("svamp_optimized_smollm2-1.7b.jsonl.gz")
RECORDED, TRAINING, WAVE = 100, 24, 4
# Each with its format, and what it is multiplied by.
MEASURES = {
    "One sample is right, %": (".0f", 100),
    f"The vote of {WAVE} is right, %": (".0f", 100),
    "Right and unflagged, %": (".0f", 100),
    "Wrong and unflagged, %": (".0f", 100),
    "Brier score": (".3f", 1),
    "`Reward`": (".3f", 1),
    "Output tokens": (".0f", 1),
    "Input tokens": (".0f", 1),
}

Row = dict[str, str]


def are_relatives(first: Row, second: Row) -> bool:
    """SVAMP varies each story's numbers and question. Variants share many of their pairs of words."""
    words = (re.findall(r"[a-z]+", row["question"].lower()) for row in (first, second))
    ours, theirs = (set(pairwise(one)) for one in words)
    return len(ours & theirs) / min(len(ours), len(theirs)) >= 0.25


def split(data: Path) -> tuple[list[Row], list[Row]]:
    """No test question is a relative of a training question, or of another test question."""
    rows = svamp(data, RECORDED)
    seen = rows[:TRAINING]
    for row in rows[TRAINING:]:
        if not any(are_relatives(row, other) for other in seen):
            seen.append(row)
    return seen[:TRAINING], seen[TRAINING:]


def voting(samples: int) -> SelfConsistent:
    return SelfConsistent(program(), min_samples=samples, max_samples=samples, backtrack=False)


@dataclass
class _ByQuestion:
    """An optimizer has one model for all its questions, and a recording has one for each."""

    models: dict[str, dspy.LM]

    supported_params = frozenset({"logprobs", "temperature"})

    def complete(self, request: Request) -> Response:
        return self.complete_wave(request, 1, Event())[0]

    def complete_wave(self, request: Request, n: int, cancelled: Event) -> list[Response]:
        asked = request.messages[-1].text or ""
        (model,) = (model for question, model in self.models.items() if question in asked)
        return model.engine.complete_wave(request, n, cancelled)


def optimized(training: list[Row], recording: Recording) -> SelfConsistent:
    engine = _ByQuestion({row["question"]: recording.model(row["id"], None) for row in training})
    examples = [dspy.Example(question=row["question"]).with_inputs("question") for row in training]
    with dspy.context(lm=dspy.LM("recorded/model", "chat", engine=engine, cache=False)):
        return BootstrapConfident().compile(voting(WAVE), trainset=examples, teacher=voting(POOL))


def measured(solve: SelfConsistent, row: Row, recording: Recording, key: str, live: LocalLM | None) -> list:
    """A call in which every sample fails is wrong, with a confidence of 0."""
    try:
        with dspy.context(lm=recording.model(key, live)):
            result = solve(question=row["question"])
    except (dspy.AdapterParseError, UnusableReplyError):
        quality = [0.0] * 6
    else:
        right, passed = is_right(result.answer, row["gold"]), not result.hallucination
        samples = result.consistency.samples
        quality = [
            np.mean([is_right(sample.answer.get("answer"), row["gold"]) for sample in samples]),
            right,
            right and passed,
            passed and not right,
            (result.confidence - right) ** 2,
            Reward(lambda example, prediction: right)(dspy.Example().with_inputs(), result),
        ]
    replies = recording.replies[key, ""][:WAVE]
    return [*quality, sum(reply["output_tokens"] for reply in replies), replies[0]["input_tokens"]]


def show(before: np.ndarray, after: np.ndarray) -> None:
    print(f"\n{len(after)} test questions. The intervals are 95%, from resampling questions.\n")
    print("| Measure | Before | After | Paired change |\n| --- | --- | --- | --- |")
    for (name, (form, scale)), old, new in zip(MEASURES.items(), before.T, after.T, strict=True):
        change, low, high = bootstrap(np.mean, scale * (new - old), resamples=RESAMPLES)
        print(
            f"| {name} | {scale * old.mean():{form}} | {scale * new.mean():{form}} | "
            f"{change:+{form}} ({low:+{form}} to {high:+{form}}) |"
        )


def run(data: Path, after: Recording, live: LocalLM | None, questions: int, minutes: float) -> None:
    deadline, before = time.monotonic() + 60 * minutes, Recording(RECORDING)
    training, test = split(data)
    compiled = optimized(training, before)
    demos = compiled.program.predict.demos
    taught = [(row, demo) for demo in demos for row in training if row["question"] == demo.question]
    right = sum(is_right(demo.answer, row["gold"]) for row, demo in taught)
    print(f"Demos, of which {right} are right: {', '.join(row['id'] for row, _ in taught)}", flush=True)
    # Replies to other demos must not pass for replies to these.
    prompt = zlib.crc32(repr([demo.toDict() for demo in demos]).encode())
    pairs = []
    for row in test[:questions]:
        model = live if time.monotonic() < deadline else None
        try:
            new = measured(compiled, row, after, f"{row['id']}/{prompt:08x}", model)
        except NotRecordedError:
            break
        pairs.append([measured(voting(WAVE), row, before, row["id"], None), new])
    if not pairs:
        raise SystemExit("Nothing is recorded for these demos. Run it with --live.")
    show(*np.array(pairs, dtype=float).transpose(1, 0, 2))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--live", action="store_true")
    parser.add_argument("--minutes", type=float, default=17.5, help="no question is begun after this long")
    parser.add_argument("--questions", type=int, default=RECORDED)
    parser.add_argument("--recording", type=Path, default=AFTER)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="another one only tries out this script")
    options = parser.parse_args()
    if options.model != DEFAULT_MODEL and options.recording == AFTER:
        parser.error("Another model needs a --recording of its own.")
    # With no second try in JSON, a reply that doesn't parse shows as a failure.
    dspy.configure(adapter=dspy.XMLAdapter(use_json_adapter_fallback=False))
    writer = LocalLM(options.model, max_tokens=REPLY_TOKENS) if options.live else None
    run(options.data, Recording(options.recording), writer, options.questions, options.minutes)
