"""The four views of a table."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sc_adapters.bench.plots import Axis, Chart, Point, Series
from sc_adapters.bench.results import MethodResult, Table
from sc_modules.core.text import counted

_COLOURS, _DASHES = 8, 4


class Look(NamedTuple):
    """How a method is drawn, the same on every chart."""

    family: str
    colour: int
    dash: int
    leads: bool
    """Whether it is shown at first. One of each family is."""


def looks_of(names: Sequence[str]) -> list[Look]:
    families: dict[str, list[str]] = {}
    for name in names:
        families.setdefault(_family(name), []).append(name)
    looks = []
    for name in names:
        family = _family(name)
        members = families[family]
        # The one with no settings, or else the last, which is the largest of the usual fixed sizes.
        leader = family if family in members else members[-1]
        others = [one for one in members if one != leader]
        dash = 0 if name == leader else 1 + others.index(name) % (_DASHES - 1)
        looks.append(Look(family, list(families).index(family) % _COLOURS, dash, name == leader))
    return looks


def _family(name: str) -> str:
    return name.partition(":")[0]


def accuracy_by_cost(table: Table, looks: Sequence[Look]) -> Chart:
    unit = "tokens" if any(method.tokens for method in table.methods) else "samples"
    curves: dict[tuple[str, int], list[Point]] = {}
    for method, look in zip(table.methods, looks, strict=True):
        if (accuracy := method.accuracy) and (cost := getattr(method, unit)):
            title = f"{method.name}: {accuracy.value:.1%} right, {cost.value:,.1f} {unit}"
            label = method.name.partition(":")[2].rpartition("=")[2]
            point = Point(cost.value, accuracy.value, title, label, whisker=(accuracy.low, accuracy.high))
            curves.setdefault((look.family, look.colour), []).append(point)
    points = [point for curve in curves.values() for point in curve]
    return Chart(
        f"Accuracy against {unit}",
        Axis.logarithmic(f"{unit.capitalize()} a question", [point.x for point in points]),
        Axis.linear("Accuracy", [end for point in points for end in point.whisker or ()], is_share=True),
        [Series(family, sorted(curve), colour) for (family, colour), curve in curves.items()],
    )


def reliability(method: MethodResult, look: Look) -> Chart:
    points = [
        Point(
            one.confidence,
            one.accuracy,
            f"{one.share:.1%} of answers: confidence {one.confidence:.2f}, {one.accuracy:.1%} right",
            radius=_radius(one.share),
        )
        for one in method.reliability
    ]
    x, y = Axis("Confidence", (0, 0.5, 1)), Axis("Accuracy", (0, 0.5, 1), is_share=True)
    return Chart(method.name, x, y, [Series(method.name, points, look.colour)], has_diagonal=True)


def risk_by_coverage(table: Table, looks: Sequence[Look]) -> Chart:
    series = []
    for at, (method, look) in enumerate(zip(table.methods, looks, strict=True)):
        points = [Point(one.coverage, one.risk) for one in method.risk_coverage]
        if method.flagged and method.unflagged_error:
            coverage, risk = 1 - method.flagged.value, method.unflagged_error.value
            points.append(
                Point(coverage, risk, f"{method.name}: passes {coverage:.1%}, {risk:.1%} of them wrong")
            )
        if points:
            series.append(Series(method.name, sorted(points), look.colour, look.dash, method=at))
    risks = [0, *(point.y for one in series for point in one.points)]
    return Chart(
        "Risk against coverage",
        Axis.linear("Answers passed", [0, 1], is_share=True),
        Axis.linear("Wrong among them", risks, is_share=True),
        series,
    )


def error_by_samples(table: Table, max_samples: int) -> Chart:
    x = Axis.logarithmic("Samples", [1, max_samples])
    sizes = [x.ticks[-1] ** (step / 30) for step in range(31)]
    series = [
        Series("model error", [Point(size, table.model_error) for size in sizes], 1),
        Series("estimation error", [Point(size, table.estimation_error / size) for size in sizes], 0, 1),
    ]
    y = Axis.linear("Mean squared error", [0, table.model_error, table.estimation_error])
    return Chart("As samples are added", x, y, series)


def error_by_question(table: Table) -> Chart:
    points = [
        Point(
            one.model,
            one.estimation,
            f"{counted(one.questions, 'question')}: model {one.model:.2f}, estimation {one.estimation:.2f}",
            radius=_radius(one.questions / table.questions),
        )
        for one in table.errors
    ]
    x, y = Axis.linear("Model error", [0, 2]), Axis.linear("Estimation error of one sample", [0, 1])
    return Chart("By question", x, y, [Series("questions", points, is_joined=False)])


def _radius(share: float) -> float:
    return 1.5 + 9 * math.sqrt(share)
