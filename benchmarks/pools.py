"""The public pools as the core's samples, by task, in two halves: one to fit on and one to report."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.tasks import is_held_out, rows_of
from sc_modules import Sample
from sc_modules.core.answers import SameAnswer
from sc_modules.core.poll import Poll
from sc_modules.core.report import Report
from sc_modules.core.review import Review
from sc_modules.core.samples import NO_ANSWER
from sc_modules.core.steps.check import Checker
from sc_modules.core.text import estimate_tokens
from sc_modules.core.voting import Voter

FAMILIES = {
    "GSM8K": "gsm8k_gpt-4o-mini*",
    "MATH-500": "math500_*",
    "GPQA": "gpqa_*",
    "AIME": "aime*[!8].jsonl*",
    "x128": "*-x128*",
}
WITH_TEXT = {
    "MATH, Gemini": "math_gemini*",
    "GSM8K, Llama": "gsm8k_llama*",
    "SVAMP, Llama": "svamp_llama*cot*",
    "Dates": "date_*",
}
OTHERS = {"SVAMP, Llama, terse": "svamp_llama*cod*", "Last letters": "lastletters_*"}
# With the text and lengths taken away, these stand in for a classifier that writes one word.
BARE = {"GPQA, bare": "gpqa_*", "Last letters, bare": "lastletters_*"}
TASKS = FAMILIES | WITH_TEXT | OTHERS | BARE


@dataclass(frozen=True)
class Draw:
    """One question's samples, in one order."""

    pool: str
    id: str
    question: str
    samples: list[Sample]
    right: list[bool]
    review: Review

    def poll(self, voter: Voter, check_steps: bool = True) -> Poll:
        return Poll(voter, SameAnswer(), self.question, self.review if check_steps else None)

    def is_right(self, report: Report) -> bool:
        return report.returned is not None and self.right[report.returned]


def draws(data: Path, task: str, held_out: bool, about: int) -> Iterator[Draw]:
    """About so many, by shuffling each question's samples as often as that takes, and at least once."""
    paths = sorted((data / "pools").glob(TASKS[task]))
    for path in paths:
        rows = [row for row in rows_of(path) if is_held_out(row["id"]) == held_out]
        for row in rows:
            samples = [_sample(one) for one in row["samples"]]
            if task in BARE:
                samples = [replace(one, rationale=None, output_tokens=5) for one in samples]
            question, orders = row["question"] or "", random.Random(path.name + row["id"])
            review = Review(Checker(), question)
            for _ in range(max(1, round(about / len(paths) / len(rows)))):
                order = orders.sample(range(len(samples)), len(samples))
                right = [row["samples"][at]["correct"] for at in order]
                yield Draw(path.name, row["id"], question, [samples[at] for at in order], right, review)


def _sample(recorded: dict) -> Sample:
    tokens = recorded["tokens"] or estimate_tokens(recorded["text"] or "")
    if not recorded["answer"]:
        return Sample(failure=NO_ANSWER, output_tokens=tokens)
    return replace(
        Sample.of(recorded["answer"], recorded["text"], recorded["mean_logprob"]), output_tokens=tokens
    )
