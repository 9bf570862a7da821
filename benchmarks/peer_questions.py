"""The questions on which the peers are compared, each with its recorded samples in one fixed order."""

import random
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.tasks import is_held_out, rows_of
from sc_modules.core.text import estimate_tokens

MOST_SAMPLES = 16
POOLS = {
    "Last letters": "lastletters_gpt-3.5-turbo",
    "GSM8K": "gsm8k_gpt-4o-mini",
    "MATH": "math_gemini-1.5-flash",
    "GPQA": "gpqa_gpt-oss-20b",
}


class Recorded(NamedTuple):
    text: str
    """Empty where the pool has only answers and lengths."""
    answer: str
    tokens: int
    correct: bool


@dataclass(frozen=True)
class Question:
    family: str
    text: str
    samples: list[Recorded]
    token_seconds: float

    @property
    def seconds(self) -> float:
        """Of its mean sample."""
        return self.token_seconds * fmean(sample.tokens for sample in self.samples)

    def is_right(self, answer: str) -> bool:
        return any(sample.correct and sample.answer == answer.strip() for sample in self.samples)


def questions(data: Path, held_out: bool, each: int, sample_seconds: float) -> list[Question]:
    """The families take turns, and each has the speed at which its mean sample takes `sample_seconds`."""
    families = [_family(data, family, held_out, sample_seconds) for family in POOLS]
    return [family[at] for at in range(each) for family in families if at < len(family)]


def _family(data: Path, family: str, held_out: bool, sample_seconds: float) -> list[Question]:
    rows = rows_of(data / "pools" / f"{POOLS[family]}.jsonl.gz")
    token_seconds = sample_seconds / fmean(_recorded(one).tokens for row in rows for one in row["samples"])
    rows = [row for row in rows if is_held_out(row["id"]) == held_out]
    random.Random(0).shuffle(rows)
    return [
        Question(
            family,
            (row["question"] or f"Which of A, B, C and D answers {row['id']}?").strip(),
            list(map(_recorded, random.Random(row["id"]).sample(row["samples"], MOST_SAMPLES))),
            token_seconds,
        )
        for row in rows
    ]


def _recorded(sample: dict) -> Recorded:
    text, answer = (sample["text"] or "").strip(), (sample["answer"] or "").strip()
    return Recorded(text, answer, sample["tokens"] or estimate_tokens(text) or 1, sample["correct"])
