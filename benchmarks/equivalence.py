"""`equivalent` beside Math-Verify and `dspy.majority`: errors, and time for pairs and for groups of 16.

The rules were developed on the rows whose ids have an even checksum, so the others are reported too.
The parsers' caches are emptied before each timed pair or question.
"""

import argparse
import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, quantiles
from typing import Any

import dspy
import math_verify
import sympy

from benchmarks.tasks import is_held_out, rows_of
from sc_modules import equivalent, same_answer
from sc_modules.core.answers import Field, texts

Row = dict[str, Any]


def parsed(text: str, delimited: bool = False) -> Any:
    """Math-Verify finds LaTeX only between delimiters, so bare answers get them."""
    has_own = delimited or any(mark in text for mark in ("$", r"\boxed", r"\[", r"\("))
    return math_verify.parse(text if has_own else f"${text}$")


def by_math_verify(row: Row) -> bool:
    own = row["id"].startswith("math-verify")
    return math_verify.verify(parsed(row["a"], own), parsed(row["b"], own))


def by_dspy_majority(row: Row) -> bool:
    """It returns the first of the commonest answers, so `a` wins here only if `b` votes with it."""
    answers = [dspy.Prediction(answer=text) for text in ("unrelated 9a8b7c", row["a"], row["b"])]
    return dspy.majority(dspy.Prediction.from_completions([dict(one) for one in answers])).answer == row["a"]


def group_by_math_verify(answers: Sequence[str]) -> None:
    """As favourably as can be: each distinct answer is parsed once, and compared with one of each group."""
    leaders: list[Any] = []
    for answer in map(parsed, dict.fromkeys(answers)):
        if not any(math_verify.verify(leader, answer) for leader in leaders):
            leaders.append(answer)


def timed(work: Callable[[Any], Any], argument: Any) -> tuple[Any, float]:
    texts._read_short.cache_clear()
    sympy.core.cache.clear_cache()
    for function in vars(math_verify.parser).values():
        if hasattr(function, "cache_clear") and "regex" not in function.__name__:
            function.cache_clear()
    began = time.perf_counter()
    return work(argument), time.perf_counter() - began


def is_row_held_out(row: Row) -> bool:
    question = row["id"].rsplit("-", 1)[0] if row["id"].startswith("hardverify") else row["id"]
    return is_held_out(question)


def compare_pairs(data: Path) -> None:
    rows = [row for path in sorted((data / "equivalence").glob("*.gz")) for row in rows_of(path)]
    judges = {
        "sc-modules": lambda row: equivalent(row["a"], row["b"]),
        "With rel_tol=0.005": lambda row: equivalent(row["a"], row["b"], rel_tol=0.005),
        "Math-Verify": by_math_verify,
        "dspy.majority": by_dspy_majority,
    }
    parts = {
        "hardverify_math": lambda row: row["id"].startswith("hardverify"),
        "hardverify_math, held out": lambda row: row["id"].startswith("hardverify") and is_row_held_out(row),
        "All five files": lambda row: True,
        "All five files, held out": is_row_held_out,
    }
    for judge in judges.values():
        for a, b in (("x^2 < 4", r"\sqrt{2}"), ("It is a big dog.", "It is a large dog.")):
            judge({"id": "warm-up", "a": a, "b": b})
    results = {name: [timed(judge, row) for row in rows] for name, judge in judges.items()}
    print(f"| Errors (false merges) | Pairs | {' | '.join(judges)} |\n{'| --- ' * (2 + len(judges))}|")
    for part, includes in parts.items():
        cells = []
        for verdicts in results.values():
            wrong = [
                said
                for row, (said, _) in zip(rows, verdicts, strict=True)
                if includes(row) and said != row["equivalent"]
            ]
            cells.append(f"{len(wrong)} ({sum(wrong)})")
        print(f"| {part} | {sum(map(includes, rows))} | {' | '.join(cells)} |")
    means = (f"{fmean(seconds for _, seconds in verdicts) * 1e3:.2f} ms" for verdicts in results.values())
    print(f"| Mean time a pair | | {' | '.join(means)} |\n")


def compare_groups(data: Path) -> None:
    pool = rows_of(data / "pools" / "math_gemini-1.5-flash.jsonl.gz")
    questions = [[sample["answer"] for sample in row["samples"] if sample["answer"]] for row in pool]
    groupers = {
        "sc-modules": lambda answers: same_answer().group(answers, Field()),
        "Math-Verify": group_by_math_verify,
    }
    for name, grouper in groupers.items():
        seconds = [timed(grouper, answers)[1] for answers in questions]
        print(
            f"grouping 16, {name}: mean {fmean(seconds) * 1e3:.2f} ms, "
            f"99th percentile {quantiles(seconds, n=100)[-1] * 1e3:.1f} ms"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    logging.getLogger("math_verify").setLevel(logging.CRITICAL)
    compare_pairs(data)
    compare_groups(data)


if __name__ == "__main__":
    main()
