"""A solution read once: its claims, what each rests on, and its answer."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from sc_modules.core.steps.consensus.claims import Claim, claims_in, values_of
from sc_modules.core.steps.mentions import mentions

_ANNOUNCEMENT = re.compile(r"\\boxed|\banswer\b(?:\W{0,3}is\b|\W{0,3}:)", re.IGNORECASE)
_CLOSING_STEPS = 2


class Solution(NamedTuple):
    claims: tuple[Claim, ...]
    parents: tuple[tuple[int, ...], ...]
    """For each claim, the earlier ones that are its operands."""
    derived: Mapping[float, int]
    """Each claimed value's first claim."""
    mentioned: tuple[frozenset[float], ...]
    """For each step."""
    uses: Mapping[float, tuple[int, ...]]
    """For each value, the claims that have it as an operand."""
    answer: float | None


@lru_cache(maxsize=1024)
def read_solution(question: str, steps: tuple[str, ...]) -> Solution:
    claims = tuple(claims_in(question, steps))
    latest: dict[float, int] = {}
    derived: dict[float, int] = {}
    uses: dict[float, list[int]] = {}
    parents = []
    for index, claim in enumerate(claims):
        operands = dict.fromkeys(claim.derivation.operands)
        parents.append(tuple(latest[operand] for operand in operands if operand in latest))
        for operand in operands:
            uses.setdefault(operand, []).append(index)
        latest[claim.value] = index
        derived.setdefault(claim.value, index)
    return Solution(
        claims=claims,
        parents=tuple(parents),
        derived=derived,
        mentioned=tuple(frozenset(v for one in mentions(step) for v in values_of(one)) for step in steps),
        uses={value: tuple(users) for value, users in uses.items()},
        answer=_answer(steps, latest),
    )


def _answer(steps: Sequence[str], latest: Mapping[float, int]) -> float | None:
    """The number announced as the answer, or else the one in the closing step that was derived last."""
    for step in reversed(steps[-_CLOSING_STEPS:]):
        announced = max((found.end() for found in _ANNOUNCEMENT.finditer(step)), default=0)
        values = [values_of(one)[0] for one in mentions(step) if one.start >= announced and not one.worded]
        if values:
            return max(reversed(values), key=lambda value: latest.get(value, -1))
        if announced:
            break
    return None
