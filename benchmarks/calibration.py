"""Calibration error on unseen questions, and how often the risk bound fails.

    python -m benchmarks.calibration DATA

DATA holds `pools/`. Every table but the last replays the default policy on the pools' answers, lengths and
log-probabilities, with no step checks. The last goes through `calibrate` and `SelfConsistent`.
"""

import argparse
import random
import re
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from statistics import fmean
from typing import Any

import dspy
import numpy as np

from benchmarks.tasks import program, rows_of, share
from sc_modules import CalibrationError, Exact, SelfConsistent, calibrate
from sc_modules.core.calibration import Calibration, Features, Outcome
from sc_modules.core.calibration.conclusion import concluded
from sc_modules.core.calibration.planning import Target, best_plan
from sc_modules.core.calibration.sizes import fitting_size
from sc_modules.core.confidence import UNCONFIRMED, default_model
from sc_modules.core.measures import calibration_error
from sc_modules.core.poll import Poll
from sc_modules.core.replay import replay
from sc_modules.core.samples import NO_ANSWER, Sample
from sc_modules.core.text import estimate_tokens
from sc_modules.programs.calibration.calibrate import EFFORTS
from sc_modules.testing import Reply, ScriptedLM

EXAMPLES = 500
DELTA = 0.1
MAX_SAMPLES = 16
SPLITS = 10
SIMULATIONS = 200
LARGE_POOLS = (
    "gsm8k_gpt-4o-mini",
    "gsm8k_llama-3.1-8b-cot",
    "svamp_llama-3.1-8b-cot",
    "svamp_llama-3.1-8b-cod",
)
SMALL_POOLS = ("math_gemini-1.5-flash", "date_gpt-3.5-turbo")
RISKS = (("gsm8k_gpt-4o-mini", 0.05), ("gsm8k_gpt-4o-mini", 0.1), ("svamp_llama-3.1-8b-cot", 0.2))
END_TO_END = ("gsm8k_gpt-4o-mini", 0.1)

Row = dict[str, Any]
Question = dict[float, Outcome]
"""How one question went under each effort."""


def replayed(rows: Sequence[Row], seed: int = 0) -> list[Question]:
    draws = random.Random(seed)
    policies = {e: SelfConsistent(program(), max_samples=MAX_SAMPLES, effort=e).options for e in EFFORTS}
    questions = []
    for row in rows:
        recorded = draws.sample(row["samples"], min(MAX_SAMPLES, len(row["samples"])))
        samples, question = list(map(_sample, recorded)), {}
        for effort, options in policies.items():
            poll = Poll(options.voter, Exact(), "", None)
            report = replay(samples, poll, options.policy)
            is_right = report.returned is not None and recorded[report.returned]["correct"]
            question[effort] = Outcome(Features.of(poll.tally), is_right, report.cost.output_tokens)
        questions.append(question)
    return questions


def _sample(recorded: Row) -> Sample:
    tokens = _length(recorded)
    failure = NO_ANSWER if recorded["answer"] is None else None
    return Sample(
        {"answer": recorded["answer"]},
        failure=failure,
        mean_logprob=recorded["mean_logprob"],
        tokens=tokens,
        output_tokens=tokens,
    )


def _length(recorded: Row) -> int:
    return recorded["tokens"] or estimate_tokens(recorded["text"] or "")


def calibrated(examples: Sequence[Question], risk: float) -> Calibration:
    """What `calibrate` does once it has its samples."""
    size, target = fitting_size(len(examples), risk, DELTA), Target(risk, DELTA)
    fitting, test = examples[:size], examples[size:]
    plan = best_plan({effort: [one[effort] for one in fitting] for effort in EFFORTS}, target, len(test))
    return concluded(plan, [one[plan.effort] for one in test], target)


def error_row(pool: str, questions: Sequence[Question]) -> str:
    """Even a perfect confidence has a measured error, the larger the fewer questions are unseen.

    Pooling the splits' unseen answers removes some of that noise, and lets the splits' own errors cancel.
    """
    size = EXAMPLES if len(questions) > EXAMPLES else len(questions) // 2
    draws, errors, pooled = np.random.default_rng(0), [], []
    for _ in range(SPLITS):
        shuffled = [questions[at] for at in draws.permutation(len(questions))]
        calibration, unseen = calibrated(shuffled[:size], 0.05), shuffled[size:]
        before = [one[1.0] for one in unseen]
        after = [one[calibration.effort] for one in unseen]
        chances = np.array([calibration.chance(one.features) for one in after])
        pooled += zip([one.is_right for one in after], chances, strict=True)
        errors.append(
            (
                calibration_error(
                    [one.is_right for one in before], [one.features.score(default_model()) for one in before]
                ),
                calibration_error([one.is_right for one in after], chances),
                fmean(calibration_error(draws.random(len(after)) < chances, chances) for _ in range(20)),
            )
        )
    default, error, noise = np.mean(errors, axis=0)
    worst, together = max(one[1] for one in errors), calibration_error(*zip(*pooled, strict=True))
    cells = f"{default:.3f} | {error:.3f} | {worst:.3f} | {noise:.3f} | {together:.3f}"
    return f"| `{pool}` | {size} | {len(questions) - size} | {cells} |"


def risk_row(pool: str, population: Sequence[Question], risk: float, simulations: int = SIMULATIONS) -> str:
    """Examples are drawn from the population with replacement, so its risk is the true one."""
    draws, failures, passed, best, tokens = random.Random(0), 0, [], [], []
    for _ in range(simulations):
        calibration = calibrated(draws.choices(population, k=EXAMPLES), risk)
        outcomes = [one[calibration.effort] for one in population]
        scores = np.array([one.features.score(calibration.model) for one in outcomes])
        wrong = np.array([not one.is_right for one in outcomes])
        passes = scores >= (calibration.cutoff or 1)
        failures += bool(wrong[passes].sum() > risk * passes.sum())
        passed.append(passes.mean())
        best.append(_most_passed(scores, wrong, risk))
        tokens.append(sum(one.tokens for one in outcomes) / sum(one[1.0].tokens for one in population))
    granted = [one for one in passed if one]
    cells = f"{fmean(granted or [0]):.0%} | {fmean(passed):.0%} | {fmean(best):.0%} | {fmean(tokens):.2f}"
    return f"| `{pool}` | {risk} | {share(failures, simulations)} | {len(granted)} | {cells} |"


def _most_passed(scores: np.ndarray, wrong: np.ndarray, risk: float) -> float:
    """By the best threshold on these scores, for one who knows the whole population."""
    passes = scores >= np.unique(scores[scores > UNCONFIRMED])[:, None]
    sizes = passes.sum(axis=1)
    return float(sizes[(passes & wrong).sum(axis=1) <= risk * sizes].max(initial=0) / len(scores))


def end_to_end_row(pool: str, rows: list[Row], risk: float) -> str:
    draws = random.Random(1)
    rows = draws.sample(rows, len(rows))
    examples = [dspy.Example(question=row["id"], row=row).with_inputs("question") for row in rows]
    replies = {row["id"]: cycle(draws.sample(row["samples"], len(row["samples"]))) for row in rows}

    def reply(request: Any) -> Reply:
        [question] = re.findall(r"\b[a-z\d]+-\d+\b", request.messages[-1].text)
        recorded = next(replies[question])
        words = "word " * _length(recorded)
        return Reply(
            {"reasoning": words, "answer": recorded["answer"] or ""}, logprob=recorded["mean_logprob"]
        )

    def metric(example: dspy.Example, prediction: dspy.Prediction) -> bool:
        return any(one["correct"] and one["answer"] == prediction.answer for one in example.row["samples"])

    module = SelfConsistent(program(), max_samples=MAX_SAMPLES, check_steps=False)
    with dspy.context(lm=ScriptedLM(reply, batches=True)), tempfile.TemporaryDirectory() as folder:
        try:
            checkpoint = Path(folder, "checkpoint.jsonl")
            module = calibrate(
                module, examples[:EXAMPLES], metric, risk=risk, checkpoint=checkpoint, progress=False
            )
        except CalibrationError as error:
            warnings.warn(str(error), stacklevel=1)
            module = error.module
        results = [module(**example.inputs()) for example in examples[EXAMPLES:]]
    right = [metric(example, result) for example, result in zip(examples[EXAMPLES:], results, strict=True)]
    passed = [is_right for is_right, result in zip(right, results, strict=True) if not result.hallucination]
    error = calibration_error(right, [result.confidence for result in results])
    claim = risk if results[0].consistency.guarantee else "None"
    cells = f"{share(len(passed), len(results))} | {share(passed.count(False), len(passed))}"
    return f"| `{pool}` | {claim} | {error:.3f} | {cells} |"


def _table(*columns: str) -> str:
    return f"\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}"


def tables(data: Path) -> Iterator[str]:
    rows = {pool: rows_of(data / "pools" / f"{pool}.jsonl.gz") for pool in LARGE_POOLS + SMALL_POOLS}
    questions = {pool: replayed(rows[pool]) for pool in rows}
    yield _table(
        "Pool", "Examples", "Unseen", "ECE before", "ECE after", "Worst split", "If perfect", "Splits pooled"
    )
    yield from (error_row(pool, questions[pool]) for pool in questions)
    yield _table(
        *("Pool", "Risk", "Bound failed", "Guarantees given", "Passed, if given", "Passed, overall"),
        *("Best possible", "Tokens, against the default"),
    )
    yield from (risk_row(pool, questions[pool], risk) for pool, risk in RISKS)
    yield _table("Pool, end to end", "Risk guaranteed", "ECE", "Passed", "Wrong among those")
    pool, risk = END_TO_END
    yield end_to_end_row(pool, rows[pool], risk)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    for line in tables(parser.parse_args().data):
        print(line, flush=True)
