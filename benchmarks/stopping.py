"""The default against the published stopping rules, and against a majority of five, on the held-out half.

The default runs through `SelfConsistent`, on an engine that replays a pool. The rest use the core's replay.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import dspy
import numpy as np
from dspy.lm15 import Message, Response, Usage

from benchmarks.pools import FAMILIES, WITH_TEXT, Draw, draws
from benchmarks.tasks import program
from sc_modules import Report, SelfConsistent
from sc_modules.core.answers import SameAnswer
from sc_modules.core.confidence import VoteShare
from sc_modules.core.measures import auroc, calibration_error
from sc_modules.core.policy import Policy
from sc_modules.core.replay import replay
from sc_modules.core.stopping import AdaptiveConsistency, ConSol, EarlyStopping, Fixed, Settled, StoppingRule
from sc_modules.core.voting import BestPath, ByEvidence, Majority, PathScore, Voter

MOST, RESAMPLES = 40, 200
Method = Callable[[Draw], Report | None]


class PoolEngine:
    def __init__(self, draw: Draw) -> None:
        self._samples = iter(draw.samples)

    def complete(self, request: object) -> Response:
        sample = next(self._samples)
        fields = {"reasoning": sample.rationale or "", "answer": sample.answer.get("answer", "")}
        text = "".join(f"[[ ## {name} ## ]]\n{value}\n\n" for name, value in fields.items())
        return Response(None, "pool", Message.assistant(text), "stop", Usage(0, sample.output_tokens))

    def complete_wave(self, request: object, n: int, cancelled: object) -> list[Response]:
        return [self.complete(request) for _ in range(n)]


def replaying(draw: Draw) -> dspy.LM:
    return dspy.LM("pool/replay", "chat", engine=PoolEngine(draw), cache=False)


def through_the_module(draw: Draw, **options: object) -> Report:
    """A pool can't be continued, so nothing is backtracked."""
    solve = SelfConsistent(program(), backtrack=False, compare=SameAnswer(), **options)
    with dspy.context(lm=replaying(draw), adapter=dspy.ChatAdapter(), disable_history=True):
        return solve(question=draw.question or draw.id).consistency


def published(rule: StoppingRule, most: int = MOST) -> Method:
    return lambda draw: replay(
        draw.samples, draw.poll(Majority(), False), Policy(1, most, 0, rule, None, VoteShare())
    )


def at_effort(effort: float) -> Method:
    return lambda draw: replay(draw.samples, draw.poll(ByEvidence()), Policy(2, MOST, 0.7, Settled(effort)))


class Results:
    """By pool, draw and method: the question's number, right, confidence, tokens, rounds and samples."""

    def __init__(self, tasks: dict[str, Iterable[Draw]], methods: dict[str, Method]) -> None:
        self.names, self._numbers = list(methods), {}
        rows = defaultdict(list)
        for task, drawn in tasks.items():
            for draw in drawn:
                number = self._numbers.setdefault(draw.id, len(self._numbers))
                reports = (method(draw) for method in methods.values())
                found = [
                    (
                        number,
                        draw.is_right(one),
                        one.confidence,
                        one.cost.output_tokens,
                        one.cost.waves,
                        len(one.samples),
                    )
                    for one in reports
                ]
                rows[task, draw.pool].append(found)
        self._pools = {key: np.array(found) for key, found in rows.items()}

    def interval(
        self, measure: Callable[[np.ndarray], float], form: str, then: Callable = float, task: str = ""
    ) -> str:
        """The mean over tasks of the mean over their pools, with questions resampled."""
        values, random = [], np.random.default_rng(0)
        for resample in range(RESAMPLES + 1 if not task else 1):
            times = random.poisson(size=len(self._numbers)) if resample else np.ones(len(self._numbers), int)
            by_task = defaultdict(list)
            for (name, _), rows in self._pools.items():
                if task in ("", name) and len(picked := rows.repeat(times[rows[:, 0, 0].astype(int)], 0)):
                    by_task[name].append(measure(picked))
            values.append(then(np.nanmean([np.nanmean(found) for found in by_task.values()])))
        low, high = np.percentile(values, [2.5, 97.5])
        return f"{values[0]:{form}}" + ("" if task else f" ({low:{form}} to {high:{form}})")


def stopping_row(results: Results, at: int, task: str = "") -> str:
    """The first two methods are a fixed 40 and Adaptive-Consistency."""
    cells = (
        results.interval(
            lambda rows: np.log(rows[:, at, 3].sum() / rows[:, 1, 3].sum()), ".2f", np.exp, task
        ),
        results.interval(lambda rows: 100 * (rows[:, 0, 1] - rows[:, at, 1]).mean(), ".2f", task=task),
        results.interval(lambda rows: auroc(rows[:, at, 1], rows[:, at, 2]), ".3f", task=task),
        results.interval(
            lambda rows: auroc(*rows[:, at, 1:3].T) - auroc(*rows[:, 1, 1:3].T), "+.3f", task=task
        ),
        results.interval(lambda rows: rows[:, at, 4].mean(), ".1f", task=task).partition(" ")[0],
        results.interval(lambda rows: rows[:, at, 5].mean(), ".1f", task=task).partition(" ")[0],
    )
    return f"| {results.names[at]}{task and ', ' + task} | {' | '.join(cells)} |"


def show_stopping(data: Path, held_out: bool, about: int) -> None:
    methods = {
        "Fixed 40": published(Fixed()),
        "Adaptive-Consistency": published(AdaptiveConsistency()),
        "**Default**": lambda draw: through_the_module(draw, max_samples=MOST),
        "ESC": published(EarlyStopping()),
        "ConSol": published(ConSol()),
        **{f"`effort={effort}`": at_effort(effort) for effort in (0.5, 2, 4)},
    }
    results = Results({task: draws(data, task, held_out, about) for task in FAMILIES}, methods)
    print("| Rule | Tokens | Points lost | AUROC | Against its | Rounds | Samples |\n" + "| --- " * 7 + "|")
    print("\n".join(stopping_row(results, at) for at in range(len(methods))))
    print("\n".join(stopping_row(results, 2, task) for task in FAMILIES), flush=True)


def show_five(data: Path, held_out: bool, about: int) -> None:
    def ours(draw: Draw) -> Report:
        size = min(5, len(draw.samples))
        return through_the_module(draw, min_samples=size, max_samples=size)

    def weighted(voter: Voter) -> Method:
        return lambda draw: replay(draw.samples, draw.poll(voter), Policy(1, 5, 0, Fixed()))

    others = {"majority": Majority(), "structured": BestPath(), "structured_weights": PathScore()}
    methods = {"": published(Fixed(), 5), "Ours": ours} | {
        name: weighted(voter) for name, voter in others.items()
    }
    results = Results({task: draws(data, task, held_out, about) for task in WITH_TEXT}, methods)
    measures = (
        (lambda right, _: 100 * right.mean(), ".1f"),
        (auroc, ".3f"),
        (calibration_error, ".3f"),
    )
    print(
        "\n| Pool | Accuracy, % | Ours, more by | AUROC | Ours | Calibration error | Ours |\n"
        + "| --- " * 7
        + "|"
    )
    for task in (*WITH_TEXT, ""):
        cells = []
        for measure, form in measures:
            cells.append(
                results.interval(lambda rows, f=measure: f(*rows[:, 0, 1:3].T), form, task=task).partition(
                    " "
                )[0]
            )
            cells.append(
                results.interval(
                    lambda rows, f=measure: f(*rows[:, 1, 1:3].T) - f(*rows[:, 0, 1:3].T),
                    f"+{form}",
                    task=task,
                )
            )
        print(f"| {task or 'Mean'} | {' | '.join(cells)} |", flush=True)
    for at, name in enumerate(others, 2):
        gain = results.interval(lambda rows, at=at: 100 * (rows[:, at, 1] - rows[:, 0, 1]).mean(), "+.1f")
        print(f"With steps checked, {name} gains {gain} points")


def show_second_view(data: Path, held_out: bool) -> None:
    """Each GPQA model is seconded by the next."""
    pools = defaultdict(list)
    for draw in draws(data, "GPQA", held_out, 0):
        pools[draw.pool].append(draw)
    models, found = list(pools.values()), []
    for own, other in zip(models, [*models[1:], models[0]], strict=True):
        seconds = {draw.id: draw for draw in other}
        for draw in own:
            alone, seconded = (
                through_the_module(draw, second_view=view) for view in (None, replaying(seconds[draw.id]))
            )
            found.append((draw.is_right(alone), alone.hallucination, seconded.hallucination))
    right, *flags = np.array(found).T
    for name, flagged in zip(("Alone", "With a second view"), flags, strict=True):
        print(f"{name}: {(~flagged).sum()} of {len(right)} pass, {(~flagged & ~right).sum()} wrong")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", default=["stopping", "five", "view"])
    parser.add_argument("--draws", type=int, default=2000, help="for each family")
    parser.add_argument(
        "--fitted-half", action="store_true", help="for development: the half that was fitted on"
    )
    options = parser.parse_args()
    held_out = not options.fitted_half
    if "stopping" in options.parts:
        show_stopping(options.data, held_out, options.draws)
    if "five" in options.parts:
        show_five(options.data, held_out, 350)
    if "view" in options.parts:
        show_second_view(options.data, held_out)


if __name__ == "__main__":
    main()
