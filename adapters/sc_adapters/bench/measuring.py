"""From each question's outcomes to a table."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from sc_adapters.bench.results import Bin, Coverage, ErrorGroup, Measure, MethodResult, Table
from sc_adapters.bench.trials import Outcome
from sc_modules.core.measures import Interval, auroc, bins_of, bootstrap, calibration_error, wilson
from sc_modules.core.scores.decomposition import ErrorParts

_POINTS_A_CURVE = 50
# The risk among fewer answers than this is noise.
_LEAST_COVERAGE = 0.05
_ERROR_GRID = 20
_FEW_QUESTIONS = 30


@dataclass
class Ledger:
    """What the methods did on a set of questions."""

    has_lengths: bool
    outcomes: dict[str, list[list[Outcome]]]
    """By method, question and shuffle."""
    missing: dict[str, str] = field(default_factory=dict)
    """Why a method couldn't run. Its outcomes don't count."""
    errors: list[ErrorParts] = field(default_factory=list)

    def add(self, other: "Ledger", name: str) -> None:
        self.has_lengths &= other.has_lengths
        self.errors += other.errors
        self.missing = dict.fromkeys(other.missing, f"It didn't run on {name}.") | self.missing
        for method, outcomes in other.outcomes.items():
            self.outcomes[method] += outcomes

    def table(self, name: str, notes: Sequence[str]) -> Table:
        methods = tuple(
            MethodResult(name=method, missing=self.missing[method])
            if method in self.missing
            else _measured(method, outcomes, self.has_lengths)
            for method, outcomes in self.outcomes.items()
        )
        cells = Counter(tuple(round(part * _ERROR_GRID) / _ERROR_GRID for part in one) for one in self.errors)
        return Table(
            name=name,
            questions=len(self.errors),
            methods=methods,
            estimation_error=fmean(one.estimation for one in self.errors),
            model_error=fmean(one.model for one in self.errors),
            errors=tuple(ErrorGroup(estimation=e, model=m, questions=n) for (e, m), n in cells.most_common()),
            notes=(*notes, *_cautions(methods, len(self.errors))),
        )


def _measured(name: str, outcomes: list[list[Outcome]], has_lengths: bool) -> MethodResult:
    right, chances, flagged, tokens, samples, rounds, ran_out = np.array(outcomes, float).transpose(2, 0, 1)
    questions, passed = len(right), 1 - flagged

    def over_questions(column: NDArray[np.float64]) -> float:
        """Shuffles of one question count as one trial between them."""
        return min(float(column.sum() / column.shape[1]), questions)

    intervals = {
        "accuracy": wilson(over_questions(right), questions),
        "samples": bootstrap(np.mean, samples.mean(axis=1)),
        "rounds": bootstrap(np.mean, rounds.mean(axis=1)),
        "auroc": bootstrap(auroc, right, chances),
        "calibration_error": bootstrap(calibration_error, right, chances),
        "flagged": wilson(over_questions(flagged), questions),
        "unflagged_error": wilson(over_questions(passed * (1 - right)), over_questions(passed)),
    }
    if has_lengths:
        intervals["tokens"] = bootstrap(np.mean, tokens.mean(axis=1))
    return MethodResult(
        name=name,
        ran_out=ran_out.mean(),
        reliability=tuple(_reliability(right.ravel(), chances.ravel())),
        risk_coverage=tuple(_risk_coverage(right.ravel(), chances.ravel())),
        **{measure: _defined(interval) for measure, interval in intervals.items()},  # type: ignore[arg-type]
    )


def _defined(interval: Interval) -> Measure | None:
    return None if any(map(math.isnan, interval)) else Measure(**interval._asdict())


def _reliability(right: NDArray[np.float64], chances: NDArray[np.float64]) -> Iterator[Bin]:
    bins = bins_of(chances)
    for inside in (bins == one for one in np.unique(bins)):
        yield Bin(confidence=chances[inside].mean(), accuracy=right[inside].mean(), share=inside.mean())


def _risk_coverage(right: NDArray[np.float64], chances: NDArray[np.float64]) -> Iterator[Coverage]:
    """Only points that a threshold can reach: answers of equal confidence pass together."""
    levels = np.quantile(chances, np.linspace(0, 1 - _LEAST_COVERAGE, _POINTS_A_CURVE), method="lower")
    for level in np.unique(levels)[::-1]:
        passed = chances >= level
        yield Coverage(min_confidence=level, coverage=passed.mean(), risk=1 - right[passed].mean())


def _cautions(methods: Sequence[MethodResult], questions: int) -> Iterator[str]:
    if short := [f"{one.name} {math.ceil(one.ran_out * 100)}%" for one in methods if one.ran_out]:
        yield f"Replays that wanted more samples than were recorded: {', '.join(short)}."
    if questions < _FEW_QUESTIONS:
        yield "With so few questions, the intervals of AUROC, calibration error and cost are too narrow."
