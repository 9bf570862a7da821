"""From stored samples to results, with no language model."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sc_adapters.bench.results import Measure
from sc_adapters.evaluation import metrics
from sc_adapters.evaluation.methods import METHODS, ONE_SAMPLE, Methods, first_drawn
from sc_adapters.evaluation.results import Evaluation, MethodResult
from sc_adapters.evaluation.store import Settings, Store, Wave
from sc_modules.core.measures import bootstrap, wilson
from sc_modules.core.text import counted

_FEWEST_TO_RESAMPLE, _FEW_QUESTIONS = 3, 30

_Columns = Mapping[str, Sequence[float]]
"""By metric, one value for each question that has it."""


def report(path: str | os.PathLike[str]) -> Evaluation:
    """The results of the questions in `path` that have all their repeats. It changes nothing."""
    store = Store(path)
    if not store.path.exists():
        raise FileNotFoundError(f"There is no file {store.path}.")
    return measured(store)


def measured(store: Store) -> Evaluation:
    by_question: defaultdict[int, list[Wave]] = defaultdict(list)
    for (number, _), wave in sorted(store.waves.items()):
        by_question[number].append(wave)
    settings = store.settings
    complete = [waves for waves in by_question.values() if settings and len(waves) == settings.repeats]
    if not (settings and complete):
        raise ValueError(
            f"No question in {store.path} has all its repeats yet. Run the evaluation for longer."
        )
    methods = Methods()
    columns = _columns(complete, methods)
    return Evaluation(
        settings=settings,
        questions=Counter(waves[0].problem.domain for waves in complete),
        methods={
            name: MethodResult(unavailable=methods.unavailable[name])
            if name in methods.unavailable
            else _result(columns[name], columns[ONE_SAMPLE])
            for name in METHODS
        },
        notes=(
            *_accounts([wave for waves in complete for wave in waves], settings),
            *_cautions(len(complete), len(by_question) - len(complete)),
        ),
    )


def _columns(questions: Sequence[Sequence[Wave]], methods: Methods) -> dict[str, _Columns]:
    columns = {name: defaultdict[str, list[float]](list) for name in METHODS}
    for waves in questions:
        problem, repeats = waves[0].problem, [methods.answers(wave) for wave in waves]
        for name in (name for name in METHODS if name not in methods.unavailable):
            answers = [repeat[name] for repeat in repeats]
            values = metrics.means(problem, answers)
            values[f"{problem.domain}_accuracy"] = values["accuracy"]
            if problem.domain == "numeric":
                values["variance"] = metrics.variance(problem, answers)
            for metric, value in values.items():
                columns[name][metric].append(value)
    return dict(columns)


def _result(own: _Columns, single: _Columns) -> MethodResult:
    """A question's repeats aren't independent, so they count as one trial between them."""
    measures: dict[str, Any] = {
        metric: Measure(**wilson(math.fsum(values), len(values))._asdict())
        for metric, values in own.items()
        if metric in MethodResult.model_fields
    }
    if own is not single:
        measures["gain"] = _gain(own["accuracy"], single["accuracy"])
        measures["variance_reduction"] = _variance_reduction(own["variance"], single["variance"])
    return MethodResult(**measures)


def _gain(own: Sequence[float], single: Sequence[float]) -> Measure:
    """The share won less the share lost. Resampling would call a gain of 0 on every question certain."""
    gaps = [a - b for a, b in zip(own, single, strict=True)]
    won, lost = (wilson(math.fsum(max(sign * gap, 0) for gap in gaps), len(gaps)) for sign in (1, -1))
    return Measure(value=won.value - lost.value, low=won.low - lost.high, high=won.high - lost.low)


def _variance_reduction(own: Sequence[float], single: Sequence[float]) -> Measure | None:
    def reduction(after: Sequence[float], before: Sequence[float]) -> float:
        return 1 - math.fsum(after) / total if (total := math.fsum(before)) else math.nan

    if len(own) < _FEWEST_TO_RESAMPLE:
        return None
    interval = bootstrap(reduction, own, single)
    return None if math.isnan(interval.value) else Measure(**interval._asdict())


def _accounts(waves: Sequence[Wave], settings: Settings) -> Iterator[str]:
    reports = [wave.report for wave in waves if wave.report]
    failures = [sample.failure for one in reports for sample in first_drawn(one)]
    failures += [wave.failure for wave in waves for _ in range(settings.samples) if not wave.report]
    kinds = Counter(failure.kind for failure in failures if failure)
    causes = f" ({', '.join(f'{times} {kind}' for kind, times in kinds.most_common())})" if kinds else ""
    yield f"{kinds.total()} of {len(failures)} samples failed{causes}."
    if kinds["cut off"]:
        yield "A higher limit on reply tokens would cut off fewer."
    outcomes = Counter(backtrack.outcome for one in reports for backtrack in one.backtracks)
    kept = outcomes["repaired"] + outcomes["improved"]
    yield f"The full method tried {counted(outcomes.total(), 'backtrack')}, and kept {kept}."
    passed = [
        metrics.is_right(wave.problem, wave.report.answer)
        for wave in waves
        if wave.report and not wave.report.hallucination
    ]
    yield (
        f"It flagged {len(waves) - len(passed)} of {counted(len(waves), 'answer')}, "
        f"and {passed.count(False)} of the other {len(passed)} were wrong."
    )
    costs = [one.cost for one in reports]
    yield (
        f"The {counted(len(costs), 'wave')} with a usable sample took "
        f"{counted(sum(cost.requests for cost in costs), 'request')}, "
        f"{sum(cost.input_tokens for cost in costs)} + {sum(cost.output_tokens for cost in costs)} tokens "
        f"and {sum(cost.seconds for cost in costs):.0f} s, backtracks included."
    )


def _cautions(complete: int, unfinished: int) -> Iterator[str]:
    if unfinished:
        yield f"Left out for lack of some repeats: {counted(unfinished, 'question')}."
    if complete < 3 * _FEW_QUESTIONS:
        yield "With so few questions, the intervals of variance reduction are too narrow."
