"""Whether two claims are about one quantity."""

import math
from collections.abc import Sequence, Set

from sc_modules.core.steps.consensus.claims import Claim
from sc_modules.core.steps.consensus.solutions import Solution, read_solution


def matches(question: str, steps: Sequence[str], other: Sequence[str]) -> list[bool | None]:
    """For each step, whether `other` reaches its result anywhere. None for a step that derives no quantity."""
    ours, theirs = read_solution(question, tuple(steps)), read_solution(question, tuple(other))
    results = {claim.step: claim for claim in ours.claims if claim.basis != "assumed"}
    return [makes(theirs, results[at]) if at in results else None for at in range(len(steps))]


def makes(solution: Solution, claim: Claim) -> bool:
    return claim.value in solution.derived


def overlap(a: Set[object], b: Set[object]) -> float:
    """The cosine of two sets."""
    return len(a & b) / math.sqrt(len(a) * len(b)) if a and b else 0.0
