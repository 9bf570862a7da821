"""How well the first wrong step is found, and how often sound work is faulted.

Figures with siblings are cross-validated: a question is judged by weights and a threshold fitted without it.
Intervals are 95%, from resampling questions. With --dev, the held-out half isn't read.
"""

import argparse
import gc
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import quantiles
from typing import TypeAlias

from benchmarks.fit_consensus import Corpus, Evidence
from benchmarks.labelled_steps import (
    FILES_WITH_SIBLINGS,
    FOLDS,
    SIBLING_POOLS,
    Drawn,
    Labelled,
    f1,
    fold_of,
    labelled,
    rates,
    samples_by_question,
)
from benchmarks.tasks import is_held_out, share
from sc_modules import check_steps
from sc_modules.core.steps import check
from sc_modules.core.steps.consensus.model import Model

Others: TypeAlias = Sequence[tuple[str, ...]]
Predicted: TypeAlias = Sequence[tuple[Labelled, int | None]]

_HARMLESS_POOLS = ("date_*", "lastletters_*", "svamp_*", "math_gemini*", "gsm8k_llama*")
_MOST_QUESTIONS, _MOST_SAMPLES, _FEW = 150, 5, 3
_RESAMPLES = 500


def show_files(
    data: Path, keep: Callable[[str], bool], folds: Sequence[Evidence], models: Sequence[Model]
) -> None:
    samples = samples_by_question(data)
    _head("File", "Checks", "Rows", "F1", "Located, %", "Left alone, %", "False alarms")
    for path in sorted((data / "steps").glob("*.gz")):
        file = path.name.removesuffix(".jsonl.gz")
        rest = [source for source in FILES_WITH_SIBLINGS if source != file]
        transferred = [fold.fit(rest) for fold in folds] if file in FILES_WITH_SIBLINGS else []
        predicted = defaultdict(list)
        for row in (row for row in labelled(data, file) if keep(row.question)):
            ours = _path(row.question, row.steps, models)
            trials: dict[str, tuple[check.Path, Others]] = {"exact": (ours, [])}
            if transferred:
                others = [one.steps for one in samples[row.question]]
                few = random.Random(row.question).sample(others, min(_FEW, len(others)))
                trials["siblings"] = ours, others
                trials[f"{_FEW} random siblings"] = ours, few
                trials[f"siblings, fitted on {rest[0]}"] = _path(row.question, row.steps, transferred), others
            for checks, (checked, siblings) in trials.items():
                predicted[checks].append((row, checked.among(siblings).first_error))
        for checks, found in predicted.items():
            _show_halves(file, checks, found)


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
        for question, (ours, *rest) in _drawn_from(data, pool, keep, fewest=3):
            found = _path(question, ours.steps, models).among([one.steps for one in rest])
            faulted[ours.correct].append(found.first_error is not None)
        _row(pool, *(share(sum(flags), len(flags)) for flags in faulted.values()))


def show_harm(data: Path, keep: Callable[[str], bool]) -> None:
    """Questions where any of the correct samples is faulted among the other correct ones."""
    _head("Pool", "A step disputed", "A step refuted")
    for path in sorted(path for name in _HARMLESS_POOLS for path in (data / "pools").glob(name)):
        pool = path.name.removesuffix(".jsonl.gz")
        groups = _drawn_from(data, pool, keep, fewest=2, only_right=True)
        verdicts = Counter(
            verdict
            for question, right in groups
            for verdict in set(_verdicts(question, [one.steps for one in right]))
        )
        _row(pool, *(share(verdicts[verdict], len(groups)) for verdict in ("disputed", "refuted")))


def _is_outside(fold: int, question: str) -> bool:
    return fold_of(question) != fold


def _path(question: str, steps: Sequence[str], models: Sequence[Model]) -> check.Path:
    """With the weights that were fitted without this question."""
    return check.Path(check.Checker(consensus=models[fold_of(question)]), question, steps)


def _drawn_from(
    data: Path, pool: str, keep: Callable[[str], bool], fewest: int, only_right: bool = False
) -> list[tuple[str, list[Drawn]]]:
    """Some of a pool's questions, each with some of its samples, at random."""
    draws, groups = random.Random(pool), []
    for question, drawn in samples_by_question(data, [pool]).items():
        fitting = [one for one in drawn if one.correct or not only_right]
        if keep(question) and len(fitting) >= fewest:
            groups.append((question, draws.sample(fitting, min(len(fitting), _MOST_SAMPLES))))
    return draws.sample(groups, min(len(groups), _MOST_QUESTIONS))


def _verdicts(question: str, samples: Others) -> Iterator[str]:
    for at, steps in enumerate(samples):
        others = [*samples[:at], *samples[at + 1 :]]
        yield from (step.verdict for step in check_steps(question, steps, others=others).steps)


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

    # So much read text would make every collection slow.
    gc.disable()
    corpus = Corpus(options.data, keep)
    folds = [corpus.heard(partial(_is_outside, fold)) for fold in range(FOLDS)]
    models = [fold.fit() for fold in folds]
    show_files(options.data, keep, folds, models)
    show_pools(options.data, keep, models)
    show_harm(options.data, keep)


if __name__ == "__main__":
    main()
