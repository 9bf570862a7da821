"""Solutions with their first wrong step labelled, their siblings, and the score for finding that step."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, harmonic_mean
from typing import NamedTuple

from benchmarks.tasks import rows_of
from sc_modules.core.steps.splitting import split_steps

FILES_WITH_SIBLINGS = ("processbench_gsm8k", "mr_gsm8k")
SIBLING_POOLS = ("gsm8k_gpt-3-mixed", "gsm8k_llama-3.1-8b-cot")
FOLDS = 5


class Drawn(NamedTuple):
    pool: str
    steps: tuple[str, ...]
    answer: str | None
    correct: bool


class Labelled(NamedTuple):
    file: str
    question: str
    steps: tuple[str, ...]
    first_error: int | None


def samples_by_question(data: Path, pools: Sequence[str] = SIBLING_POOLS) -> defaultdict[str, list[Drawn]]:
    samples = defaultdict[str, list[Drawn]](list)
    for pool in pools:
        for row in rows_of(data / "pools" / f"{pool}.jsonl.gz"):
            samples[" ".join(row["question"].split())] += [
                Drawn(pool, tuple(split_steps(one["text"] or "")), one["answer"], one["correct"])
                for one in row["samples"]
            ]
    return samples


def labelled(data: Path, file: str) -> list[Labelled]:
    return [
        Labelled(file, " ".join(row["question"].split()), tuple(row["steps"]), row["first_error"])
        for row in rows_of(data / "steps" / f"{file}.jsonl.gz")
    ]


def fold_of(question: str) -> int:
    return zlib.crc32(question.encode()) // 2 % FOLDS


def rates(outcomes: Sequence[tuple[int | None, int | None]]) -> tuple[float, float]:
    """Of (label, prediction) pairs: faulty solutions located exactly, and correct ones left alone."""
    found = [label == predicted for label, predicted in outcomes if label is not None]
    spared = [predicted is None for label, predicted in outcomes if label is None]
    return fmean(found or [0]), fmean(spared or [0])


def f1(outcomes: Sequence[tuple[int | None, int | None]]) -> float:
    return harmonic_mean(rates(outcomes))
