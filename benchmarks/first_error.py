"""How well the first wrong step is found, how often sound work is faulted, and how long checking takes.

Figures with siblings are cross-validated: a question is judged by weights and a threshold fitted without it.
Intervals are 95%, from resampling questions. With --dev, the held-out half isn't read.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import quantiles
from typing import TypeAlias

from benchmarks.fit_consensus import Corpus
from benchmarks.labelled_steps import (
    FILES_WITH_SIBLINGS,
    FOLDS,
    SIBLING_POOLS,
    Labelled,
    f1,
    fold_of,
    is_held_out,
    labelled,
    rates,
    samples_by_question,
)
from benchmarks.step_speed import show_speed
from benchmarks.tasks import share
from sc_modules import check_steps
from sc_modules.core.steps.consensus import standings
from sc_modules.core.steps.consensus.model import Model, shipped_model
from sc_modules.core.steps.verifier import Finding

Others: TypeAlias = Sequence[Sequence[str]]
Predicted: TypeAlias = Sequence[tuple[Labelled, int | None]]

_HARMLESS_POOLS = ("date_*", "lastletters_*", "svamp_*", "math_gemini*", "gsm8k_llama*")
_MOST_SAMPLES = 8
_RESAMPLES = 500
_alone = cache(check_steps)


def first_error(question: str, steps: Sequence[str], others: Others, model: Model) -> int | None:
    """`check_steps(question, steps, others=others).first_error`, had `model` been shipped."""
    alone = _alone(question, tuple(steps))
    found = standings(
        question, steps, others, [Finding(one.verdict, one.reason) for one in alone.steps], model=model
    )
    faults = [at for at, one in enumerate(found) if one.finding and one.finding.verdict == "disputed"]
    return min(faults if alone.first_error is None else [*faults, alone.first_error], default=None)


def show_files(data: Path, keep: Callable[[str], bool], corpus: Corpus, models: Sequence[Model]) -> None:
    samples = samples_by_question(data)
    _head("File", "Checks", "Rows", "F1", "Located, %", "Left alone, %", "False alarms")
    for path in sorted((data / "steps").glob("*.gz")):
        file = path.name.removesuffix(".jsonl.gz")
        rows = [row for row in labelled(data, file) if keep(row.question)]
        _show_halves(file, "exact", [(row, _alone(row.question, row.steps).first_error) for row in rows])
        if file not in FILES_WITH_SIBLINGS:
            continue
        others = {row: [one.steps for one in samples[row.question]] for row in rows}
        for row in rows:
            public = check_steps(row.question, row.steps, others=others[row]).first_error
            if public != first_error(row.question, row.steps, others[row], shipped_model()):
                raise SystemExit("check_steps no longer decides as first_error() here does: update it.")
        rest = [source for source in FILES_WITH_SIBLINGS if source != file]
        transferred = [corpus.fit(lambda question, k=k: fold_of(question) != k, rest) for k in range(FOLDS)]
        for checks, fitted, most in (
            ("siblings", models, None),
            ("3 random siblings", models, 3),
            (f"siblings, fitted on {rest[0]}", transferred, None),
        ):
            predicted = [
                (
                    row,
                    first_error(
                        row.question, row.steps, _some(row, others[row], most), fitted[fold_of(row.question)]
                    ),
                )
                for row in rows
            ]
            _show_halves(file, checks, predicted)


def show_pools(data: Path, keep: Callable[[str], bool], models: Sequence[Model]) -> None:
    """One sample a question, among the rest of its pool. Right and wrong are by the final answer."""
    _head("Pool", "Wrong samples faulted", "Right samples faulted")
    for pool in (
        SIBLING_POOLS[1],
        "svamp_llama-3.1-8b-cot",
        "svamp_llama-3.1-8b-cod",
        "math_gemini-1.5-flash",
    ):
        faulted: dict[bool, list[bool]] = {False: [], True: []}
        for question, drawn in samples_by_question(data, [pool]).items():
            if keep(question) and len(drawn) > 2:
                ours, *rest = random.Random(question).sample(drawn, min(len(drawn), _MOST_SAMPLES))
                found = first_error(
                    question, ours.steps, [one.steps for one in rest], models[fold_of(question)]
                )
                faulted[ours.correct].append(found is not None)
        _row(pool, *(share(sum(flags), len(flags)) for flags in faulted.values()))


def show_harm(data: Path, keep: Callable[[str], bool]) -> None:
    """Questions where any of the correct samples is faulted among the other correct ones."""
    _head("Pool", "A step disputed", "A step refuted")
    for path in sorted(path for name in _HARMLESS_POOLS for path in (data / "pools").glob(name)):
        pool, verdicts, total = path.name.removesuffix(".jsonl.gz"), Counter[str](), 0
        for question, drawn in samples_by_question(data, [pool]).items():
            right = [one.steps for one in drawn if one.correct][:_MOST_SAMPLES]
            if keep(question) and len(right) > 1:
                verdicts.update(set(_verdicts(question, right)))
                total += 1
        _row(pool, *(share(verdicts[verdict], total) for verdict in ("disputed", "refuted")))


def _verdicts(question: str, samples: Others) -> Iterator[str]:
    for at, steps in enumerate(samples):
        others = [*samples[:at], *samples[at + 1 :]]
        yield from (step.verdict for step in check_steps(question, steps, others=others).steps)


def _some(row: Labelled, others: Others, most: int | None) -> Others:
    return random.Random(row.question).sample(others, min(most or len(others), len(others)))


def _show_halves(file: str, checks: str, predicted: Predicted) -> None:
    held_out = [pair for pair in predicted if is_held_out(pair[0].question)]
    for rows, part in (("all" if held_out else "dev", predicted), ("held out", held_out)):
        if part and (part is predicted or file in FILES_WITH_SIBLINGS):
            outcomes = [(row.first_error, found) for row, found in part]
            alarms = [found is not None for label, found in outcomes if label is None]
            score = f"{100 * f1(outcomes):.1f} ({_interval(part)})"
            both = (f"{100 * rate:.1f}" for rate in rates(outcomes))
            _row(file, checks, f"{len(part)}, {rows}", score, *both, f"{sum(alarms)} of {len(alarms)}")


def _interval(predicted: Predicted) -> str:
    by_question = defaultdict(list)
    for row, found in predicted:
        by_question[row.question].append((row.first_error, found))
    groups, draws = list(by_question.values()), random.Random(0)
    resamples = (draws.choices(groups, k=len(groups)) for _ in range(_RESAMPLES))
    low, *_, high = quantiles((f1([one for group in drawn for one in group]) for drawn in resamples), n=40)
    return f"{100 * low:.0f} to {100 * high:.0f}"


def _head(*names: str) -> None:
    print()
    _row(*names)
    _row(*["---"] * len(names))


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--dev", action="store_true")
    options = parser.parse_args()

    def keep(question: str) -> bool:
        return not (options.dev and is_held_out(question))

    corpus = Corpus(options.data, keep)
    models = [corpus.fit(lambda question, k=k: fold_of(question) != k) for k in range(FOLDS)]
    show_files(options.data, keep, corpus, models)
    show_pools(options.data, keep, models)
    show_harm(options.data, keep)
    show_speed(options.data)


if __name__ == "__main__":
    main()
