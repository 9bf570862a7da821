"""The published voters' accuracy, AUROC and calibration error on every pool, and their speed.

A question gets up to 16 of its samples, by a fixed seed. Intervals are 95%, from resampling questions.
Each pool's outcomes are saved in OUT, so that the same command resumes.
"""

import argparse
import json
import random
import time
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.tasks import rows_of
from sc_modules import Sample, same_answer
from sc_modules.catalogue import VOTERS, voter_for
from sc_modules.core.answers import texts
from sc_modules.core.measures import auroc, bootstrap, calibration_error
from sc_modules.core.samples import NO_ANSWER
from sc_modules.core.voting import RPC, Tally, count

_SAMPLES = 16
# `benchmarks.stopping` measures those that need checked steps.
_VOTERS = [name for name in VOTERS if name not in ("evidence", "structured", "structured_weights")]
_NEED_LOGPROBS = ("ppl", "pc", "rpc")


def succession(tally: Tally) -> float:
    """(votes + 1) / (samples + 2): a confidence that was fitted to no voter."""
    votes = min(tally.weighted_votes[0], len(tally.groups[0].members)) if tally.groups else 0
    return (votes + 1) / (len(tally.samples) + 2) if votes else 0.0


def outcomes(path: Path) -> dict[str, list[tuple[bool, float]]]:
    """For each voter and question, whether the winner is right, and the confidence."""
    rows = rows_of(path)
    answered = [sample for row in rows for sample in row["samples"] if sample["answer"]]
    has = {field: all(sample[field] is not None for sample in answered) for field in ("text", "mean_logprob")}
    usable = (n for n in _VOTERS if n == "majority" or has["mean_logprob" if n in _NEED_LOGPROBS else "text"])
    voters, compare = {name: voter_for(name) for name in usable}, same_answer()
    results: dict[str, list[tuple[bool, float]]] = {name: [] for name in voters}
    for row in rows:
        drawn = random.Random(row["id"]).sample(row["samples"], min(_SAMPLES, len(row["samples"])))
        samples = [
            Sample.of(one["answer"], one["text"], one["mean_logprob"])
            if one["answer"]
            else Sample(failure=NO_ANSWER)
            for one in drawn
        ]
        for name, voter in voters.items():
            tally = count(samples, voter, compare)
            right = bool(tally.groups) and drawn[tally.groups[0].members[0]]["correct"]
            results[name].append((right, succession(tally)))
    return results


def with_interval(measure: Any, columns: Any, form: str) -> str:
    value, low, high = bootstrap(measure, *columns)
    return "none" if np.isnan(value) else f"{value:{form}} ({low:{form}}, {high:{form}})"


def table_rows(pool: str, results: dict[str, Any]) -> list[str]:
    baseline, lines = np.array(results["majority"]).T[0], []
    for name, pairs in results.items():
        columns = np.array(pairs).T
        gain = np.array([columns[0] - baseline])
        cells = [
            with_interval(lambda right, _: 100 * right.mean(), columns, ".1f"),
            "" if name == "majority" else with_interval(lambda gains: 100 * gains.mean(), gain, "+.1f"),
            with_interval(auroc, columns, ".2f"),
            with_interval(calibration_error, columns, ".2f"),
        ]
        lines.append(f"| {pool} | {name} | {' | '.join(cells)} |")
    return lines


def show_speed(data: Path) -> None:
    def milliseconds(work: Any, *arguments: Any) -> float:
        texts._read_short.cache_clear()
        began = time.perf_counter()
        work(*arguments)
        return (time.perf_counter() - began) * 1e3

    def pooled(name: str) -> list[dict[str, Any]]:
        rows = rows_of(data / "pools" / f"{name}.jsonl.gz")
        return [sample for row in rows for sample in row["samples"] if sample["answer"]]

    draws, maths = random.Random(0), pooled("math_gemini-1.5-flash")
    logprobs = [sample["mean_logprob"] for sample in pooled("svamp_llama-3.1-8b-cod")]

    def samples(k: int) -> list[Sample]:
        return [
            Sample.of(one["answer"], one["text"], draws.choice(logprobs)) for one in draws.sample(maths, k)
        ]

    times = sorted(milliseconds(RPC().weigh, samples(64)) for _ in range(101))[:-1]
    print(f"RPC, 64 samples: median {median(times):.1f} ms, 99th percentile {times[-1]:.1f} ms")
    for name in _VOTERS:
        voter, cells = voter_for(name), []
        for k in (40, 400):
            # Embedding is linear and remembered, so the first run leaves it out of the rest.
            drawn = samples(k)
            cells.append(median([milliseconds(count, drawn, voter) for _ in range(6)][1:]))
        print(
            f"{name}: {cells[0]:.1f} ms for 40, {cells[1]:.1f} ms for 400 ({cells[1] / cells[0]:.1f} times)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path, nargs="?", help="without it, only speed is measured")
    options = parser.parse_args()
    if options.out is None:
        return show_speed(options.data)
    options.out.mkdir(parents=True, exist_ok=True)
    tables = []
    for path in sorted((options.data / "pools").glob("*.gz")):
        pool = path.name.removesuffix(".jsonl.gz")
        saved = options.out / f"{pool}.json"
        if not saved.exists():
            saved.write_text(json.dumps(outcomes(path)))
        tables.append(table_rows(pool, json.loads(saved.read_text())))
    print(
        "| Pool | Voter | Accuracy, % | Against majority | AUROC | Calibration error |\n" + "| --- " * 6 + "|"
    )
    print("\n".join(line for table in sorted(tables, key=len, reverse=True) for line in table))
    return None


if __name__ == "__main__":
    main()
