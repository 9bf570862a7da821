"""What the benchmarks share: questions, grading and intervals."""

import gzip
import json
import random
import re
import zlib
from pathlib import Path
from typing import Any

import dspy

from sc_modules.core.measures import wilson

_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")


def program() -> dspy.ChainOfThought:
    return dspy.ChainOfThought("question -> answer", rationale_field_type=str)


def rows_of(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def is_held_out(question: str) -> bool:
    """Half of all questions, by their text or id. Nothing is designed or tuned on them."""
    return zlib.crc32(question.encode()) % 2 == 1


def svamp(data: Path, count: int) -> list[dict[str, str]]:
    """The first `count` questions of one fixed shuffle."""
    rows = rows_of(data / "tasks" / "svamp.jsonl.gz")
    random.Random(0).shuffle(rows)
    return rows[:count]


def is_right(answer: str | None, gold: str) -> bool:
    """Whether the answer's last number is the gold one."""
    numbers = _NUMBER.findall(answer or "")
    return bool(numbers) and float(numbers[-1].replace(",", "")) == float(gold)


def share(hits: int, total: int) -> str:
    """A proportion with its 95% Wilson interval."""
    if not total:
        return "0 of 0"
    value, low, high = wilson(hits, total)
    return f"{hits} of {total}, {value:.0%} ({low:.0%} to {high:.0%})"
