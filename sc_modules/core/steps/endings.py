"""How an answer that is one number stands to the steps before it."""

from collections.abc import Mapping, Sequence

from sc_modules.core.steps.graph import Node, dependency_graph, rough
from sc_modules.core.steps.mentions import mentions
from sc_modules.core.text import as_text

_LONGEST_ANSWER = 40
# As a percentage, in cents, in thousands or millions, and in minutes or hours.
_SCALES = (1, 100, 1 / 100, 1000, 1 / 1000, 1e6, 1e-6, 60, 1 / 60)


def lone_number(answer: str | None) -> float | None:
    found = mentions(answer) if answer and len(answer) <= _LONGEST_ANSWER and "\\" not in answer else ()
    return rough(found[0].value) if len(found) == 1 else None


def is_a_number(answer: Mapping[str, object]) -> bool:
    return len(answer) == 1 and lone_number(as_text(*answer.values())) is not None


def strays(question: str, steps: Sequence[str], graph: Sequence[Node], answer: str | None) -> bool:
    """Whether the work ends on a calculation, and the answer is another number, from nowhere."""
    if (value := lone_number(answer)) is None or not (graph and graph[-1].results):
        return False
    if any(value in node.values for node in graph):
        return False
    if any(_is_rounded(abs(value), abs(result) * scale) for result in graph[-1].results for scale in _SCALES):
        return False
    return dependency_graph(question, [*steps, str(answer)])[-1].leap


def _is_rounded(value: float, exact: float) -> bool:
    """To a whole number, a decimal place, or the place of its last digit that isn't 0."""
    digits = f"{value:.0f}"
    unit = 10 ** min(len(digits) - len(digits.rstrip("0")), 100) if value.is_integer() else 0.1
    return value == exact or (abs(value - exact) < unit and not (unit == 1 and exact.is_integer()))
