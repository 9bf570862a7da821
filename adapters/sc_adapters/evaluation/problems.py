"""The tasks, and a seeded sequence of problems that takes them in turn."""

from collections.abc import Callable, Iterator, Mapping
from itertools import cycle, islice
from random import Random
from typing import Literal, TypeAlias, get_args

from pydantic import BaseModel

from sc_adapters.evaluation import logic_problems, maths_problems
from sc_adapters.evaluation.prompts import PROMPTS

Level: TypeAlias = Literal["easy", "medium", "hard"]
Domain: TypeAlias = Literal["proofs", "symbolic", "numeric"]
Task: TypeAlias = Literal[
    "proving", "simplifying", "solving", "factoring", "arithmetic", "algebra", "calculus"
]

MOST_QUESTIONS = 900
"""Every task has enough distinct problems for this many, at every level."""

_TASKS: Mapping[Domain, Mapping[Task, Callable[[Random, int], tuple[str, str]]]] = {
    "proofs": {"proving": logic_problems.proving},
    "symbolic": {
        "simplifying": maths_problems.simplifying,
        "solving": maths_problems.solving,
        "factoring": maths_problems.factoring,
    },
    "numeric": {
        "arithmetic": maths_problems.arithmetic,
        "algebra": maths_problems.algebra,
        "calculus": maths_problems.calculus,
    },
}


class Problem(BaseModel, frozen=True):
    domain: Domain
    task: Task
    question: str
    reference: str
    """A right answer, or one valid proof."""


def problems(number: int, level: Level, seed: int) -> list[Problem]:
    """No two are the same, and a longer list begins with the shorter one."""
    domains = (
        _in_turn([_distinct(domain, task, level, seed) for task in tasks]) for domain, tasks in _TASKS.items()
    )
    return list(islice(_in_turn(list(domains)), number))


def _in_turn(sources: list[Iterator[Problem]]) -> Iterator[Problem]:
    return map(next, cycle(sources))


def _distinct(domain: Domain, task: Task, level: Level, seed: int) -> Iterator[Problem]:
    random = Random(f"{task} {level} {seed}")
    seen = {example.question for example in PROMPTS[task].examples}
    while True:
        question, reference = _TASKS[domain][task](random, get_args(Level).index(level))
        if question not in seen:
            seen.add(question)
            yield Problem(domain=domain, task=task, question=question, reference=reference)
