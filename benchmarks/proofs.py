"""How well agreement between the proofs of one problem tells the correct ones.

python -m benchmarks.proofs DATA [--embedder]
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from benchmarks.tasks import is_held_out, rows_of, share
from sc_modules.core import measures
from sc_modules.core.answers import Field
from sc_modules.core.models import Embedder
from sc_modules.core.steps import check
from sc_modules.core.steps.alignment import similarity
from sc_modules.core.steps.proofs import SameArgument, overlap
from sc_modules.core.steps.splitting import split_steps
from sc_modules.evidence import SentenceEmbedder

RESAMPLES = 1000
_GROUP_SHARE = "Share of the others in its group"


class Problem(NamedTuple):
    is_for_tuning: bool
    correct: list[bool]
    scores: dict[str, list[float]]
    """For each score, one value for each proof. Higher predicts correct."""


def scored(statement: str, rows: Sequence[dict[str, Any]], embedder: Embedder | None) -> Problem:
    proofs = [row["proof"] for row in rows]
    steps = [tuple(split_steps(proof)) for proof in proofs]
    labels = list(SameArgument(embedder).group(proofs, Field("proof", str, statement)).labels)
    scores: defaultdict[str, list[float]] = defaultdict(list)
    for at, proof in enumerate(proofs):
        siblings = [other for other in range(len(proofs)) if other != at]
        path = check.Path(check.Checker(embedder=embedder), statement, steps[at])
        result = path.among([check.within_limits(steps[other]) for other in siblings])
        own = {
            "Shortness (baseline)": -len(proof),
            "Mean similarity (13)": fmean(
                similarity(statement, steps[at], steps[i], embedder) for i in siblings
            ),
            "Mean overlap of ideas": fmean(overlap(statement, proof, proofs[other]) for other in siblings),
            _GROUP_SHARE: (labels.count(labels[at]) - 1) / len(siblings),
            "Step consistency + logical flow (25)": result.step_consistency + result.logical_flow,
            "No refuted step": all(step.verdict != "refuted" for step in result.steps),
        }
        own["Largest group, then 25"] = 100 * labels.count(labels[at]) + result.path_score
        for name, value in own.items():
            scores[name].append(value)
    is_for_tuning = not is_held_out(" ".join(statement.split()))
    return Problem(is_for_tuning, [row["correct"] for row in rows], scores)


def auroc(name: str, problems: Sequence[Problem]) -> float:
    correct = np.concatenate([problem.correct for problem in problems])
    return measures.auroc(correct, np.concatenate([problem.scores[name] for problem in problems]))


def gain(name: str, problems: Sequence[Problem]) -> float:
    return best_is_correct(name, problems) - random_is_correct(problems)


def best_is_correct(name: str, problems: Sequence[Problem]) -> float:
    """Proofs that tie for the top score count equally."""
    return fmean(
        fmean(
            ok
            for ok, score in zip(one.correct, one.scores[name], strict=True)
            if score == max(one.scores[name])
        )
        for one in problems
    )


def random_is_correct(problems: Sequence[Problem]) -> float:
    return fmean(fmean(problem.correct) for problem in problems)


def with_interval(statistic: Callable[[Sequence[Problem]], float], problems: Sequence[Problem]) -> str:
    """A 95% bootstrap interval, resampling whole problems."""
    draws = np.random.default_rng(0).integers(len(problems), size=(RESAMPLES, len(problems)))
    low, high = np.percentile([statistic([problems[at] for at in draw]) for draw in draws], [2.5, 97.5])
    return f"{statistic(problems):.2f} ({low:.2f} to {high:.2f})"


def report(title: str, problems: Sequence[Problem]) -> None:
    proofs = sum(len(problem.correct) for problem in problems)
    print(f"\n{title}: {len(problems)} problems, {proofs} proofs. ", end="")
    print(f"A random proof is correct {random_is_correct(problems):.0%} of the time.\n")
    print("| Score | AUROC | Top proof correct | Gain over random |\n| --- | --- | --- | --- |")
    for name in problems[0].scores:
        area, better = (with_interval(partial(statistic, name), problems) for statistic in (auroc, gain))
        print(f"| {name} | {area} | {best_is_correct(name, problems):.0%} | {better} |")
    shares = [pair for one in problems for pair in zip(one.scores[_GROUP_SHARE], one.correct, strict=True)]
    for name, is_grouped in (("alone in its group", False), ("with another in its group", True)):
        correct = [ok for others, ok in shares if (others > 0) == is_grouped]
        print(f"\nCorrect, of proofs {name}: {share(sum(correct), len(correct))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embedder", action="store_true", help="also match paraphrases, with MiniLM")
    options = parser.parse_args()
    embedder = SentenceEmbedder() if options.embedder else None
    by_statement = defaultdict(list)
    for row in rows_of(options.data / "proofs" / "open_proof_corpus.jsonl.gz"):
        by_statement[row["question"]].append(row)
    problems = [
        scored(statement, rows, embedder) for statement, rows in by_statement.items() if len(rows) > 1
    ]
    report("Tuning half", [problem for problem in problems if problem.is_for_tuning])
    report("Held-out half", [problem for problem in problems if not problem.is_for_tuning])


if __name__ == "__main__":
    main()
