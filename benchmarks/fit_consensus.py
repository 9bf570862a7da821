"""Fit the consensus model's weights, and write them beside its code.

Each labelled solution is heard twice: by all its siblings, and by a random few. Pool samples, which are only
labelled right or wrong, are heard by their own pool, as a model's samples are in use.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.labelled_steps import (
    FILES_WITH_SIBLINGS,
    SIBLING_POOLS,
    f1,
    labelled,
    samples_by_question,
)
from sc_modules.core.steps import consensus
from sc_modules.core.steps.consensus.hearing import Hearing, can_be_compared
from sc_modules.core.steps.consensus.model import FILE_NAME, VERSION, Model, Signals
from sc_modules.core.steps.consensus.panel import reliability_signals
from sc_modules.core.steps.consensus.solutions import Solution
from sc_modules.core.steps.exact import EXACT_VERIFIERS

POOLS = "pools"
_INFLUENCE = {"all": 1.0, "few": 0.5, POOLS: 0.5}
_PENALTY = 1.5
_THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1.0)


class Case(NamedTuple):
    question: str
    source: str
    panel: str
    ours: Solution
    siblings: list[Solution]
    refuted: frozenset[int]
    is_wrong: bool
    first_error: int | None


class Corpus:
    """Everything that fitting needs, read once."""

    def __init__(self, data: Path, keep: Callable[[str], bool] = lambda _: True) -> None:
        self.cases: list[Case] = []
        self._samples: list[tuple[str, Signals, bool]] = []
        read: dict[str, list[Solution]] = {}
        for question, drawn in samples_by_question(data).items():
            if keep(question):
                read[question] = [Solution(question, one.steps) for one in drawn]
                self._add_pools(question, read[question], drawn)
        for row in (row for file in FILES_WITH_SIBLINGS for row in labelled(data, file)):
            if siblings := read.get(row.question):
                draws = random.Random(row.steps[0])
                few = draws.sample(siblings, min(draws.randint(1, 5), len(siblings)))
                ours, refuted = Solution(row.question, row.steps), _refuted(row.question, row.steps)
                for name, panel in (("all", siblings), ("few", few)):
                    is_wrong = row.first_error is not None
                    self.cases.append(
                        Case(row.question, row.file, name, ours, panel, refuted, is_wrong, row.first_error)
                    )
        self.cases = [case for case in self.cases if can_be_compared(case.ours, case.siblings)]

    def _add_pools(self, question: str, solutions: list[Solution], drawn: Sequence[Any]) -> None:
        draws = random.Random(question)
        answering = [at for at, solution in enumerate(solutions) if solution.ending]
        by_pool = [[at for at in answering if drawn[at].pool == pool] for pool in SIBLING_POOLS]
        for group in (answering, draws.sample(answering, min(draws.randint(1, 3), len(answering))), *by_pool):
            signals = reliability_signals([solutions[at] for at in group])
            self._samples += [
                (question, one, drawn[at].correct) for at, one in zip(group, signals, strict=True)
            ]
        for group in filter(None, by_pool):
            at, *rest = draws.sample(group, len(group))
            ours, siblings = solutions[at], [solutions[other] for other in rest]
            refuted = _refuted(question, ours.steps)
            self.cases.append(
                Case(question, POOLS, POOLS, ours, siblings, refuted, not drawn[at].correct, None)
            )

    def heard(self, keep: Callable[[str], bool] = lambda _: True) -> "Evidence":
        """The cases whose questions `keep` accepts, with siblings weighed as those questions teach."""
        reliability = _fit_choices(
            [([{}, one], right, 1.0) for question, one, right in self._samples if keep(question)]
        )
        model = Model(reliability, {}, {}, 0)
        cases = (case for case in self.cases if keep(case.question))
        return Evidence(
            model, [(case, Hearing(case.ours, case.siblings, case.refuted, model)) for case in cases]
        )


class Evidence(NamedTuple):
    model: Model
    """With its reliability fitted, and nothing else."""
    hearings: Sequence[tuple[Case, Hearing]]

    def fit(self, sources: Sequence[str] = FILES_WITH_SIBLINGS) -> Model:
        """With step labels from `sources` alone."""
        heard = [(case, hearing) for case, hearing in self.hearings if case.source in (*sources, POOLS)]
        weighed = list(zip(heard, _weights([case for case, _ in heard]), strict=True))
        wrongness = [([{}, hearing.wrongness], case.is_wrong, weight) for (case, hearing), weight in weighed]
        location = [
            (hearing.location, case.first_error, weight)
            for (case, hearing), weight in weighed
            if case.first_error is not None
        ]
        model = self.model._replace(wrongness=_fit_choices(wrongness), location=_fit_choices(location))
        return model._replace(threshold=_best_threshold(model, heard, sources))


def _refuted(question: str, steps: Sequence[str]) -> frozenset[int]:
    return frozenset(
        at
        for verifier in EXACT_VERIFIERS
        for at, finding in enumerate(verifier.verify(question, steps))
        if finding and finding.verdict == "refuted"
    )


def _weights(cases: Sequence[Case]) -> Iterator[float]:
    """Each source counts alike, however many rows it has."""
    sizes = Counter((case.source, case.panel) for case in cases)
    return (
        _INFLUENCE[case.panel] * fmean(sizes.values()) / sizes[case.source, case.panel] / 2 for case in cases
    )


def _fit_choices(examples: Sequence[tuple[Sequence[Signals], int, float]]) -> dict[str, float]:
    """Ridge softmax regression on (options, choice, weight). An empty first option makes it logistic."""
    options = [option for example in examples for option in example[0]]
    names = sorted({name for option in options for name in option})
    matrix = np.array([[option.get(name, 0) for name in names] for option in options], dtype=float)
    sizes = np.array([len(example[0]) for example in examples])
    starts = sizes.cumsum() - sizes
    chosen = starts + [int(example[1]) for example in examples]
    weights = np.array([example[2] for example in examples])

    def loss(coefficients: Any) -> tuple[float, Any]:
        scores = matrix @ coefficients
        totals = np.logaddexp.reduceat(scores, starts)
        expected = np.exp(scores - totals.repeat(sizes)) * weights.repeat(sizes)
        value = weights @ (totals - scores[chosen]) + _PENALTY * coefficients @ coefficients / 2
        return value, expected @ matrix - weights @ matrix[chosen] + _PENALTY * coefficients

    fitted = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return {name: round(float(value), 2) for name, value in zip(names, fitted, strict=True)}


def _best_threshold(model: Model, heard: Sequence[tuple[Case, Hearing]], sources: Sequence[str]) -> float:
    doubted = [(case, hearing, hearing.doubts(model)) for case, hearing in heard if case.source != POOLS]

    def outcomes(source: str, threshold: float) -> Iterator[tuple[int | None, int | None]]:
        for case, hearing, doubts in doubted:
            if case.source == source:
                faults = (hearing.disputed(doubts, threshold), *case.refuted)
                yield case.first_error, min((at for at in faults if at is not None), default=None)

    return max(
        _THRESHOLDS, key=lambda threshold: sum(f1([*outcomes(source, threshold)]) for source in sources)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    model = Corpus(parser.parse_args().data).heard().fit()
    path = Path(str(files(consensus) / FILE_NAME))
    path.write_text(json.dumps({"version": VERSION} | model._asdict(), indent=2) + "\n", encoding="utf-8")
    print(f"Wrote {path}")


if __name__ == "__main__":
    main()
