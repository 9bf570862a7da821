"""Whether two claims are about one quantity."""

import math
from collections.abc import Sequence, Set

from sc_modules.core.steps.consensus.claims import Claim
from sc_modules.core.steps.consensus.solutions import Solution, read_solution

# Looking at so few keeps the time linear in a long trace.
_CANDIDATES = 4


def matches(question: str, steps: Sequence[str], other: Sequence[str]) -> list[bool | None]:
    """For each step, whether `other` reaches its result anywhere. None if it derives no quantity."""
    ours, theirs = read_solution(question, tuple(steps)), read_solution(question, tuple(other))
    results = results_of(ours)
    return [shares(ours, results[at], theirs) if at in results else None for at in range(len(steps))]


def results_of(solution: Solution) -> dict[int, Claim]:
    """The last result of each step that has one. A number that prose merely cites is no result."""
    return {
        step: claim
        for step, claims in solution.by_step.items()
        for claim in (solution.claims[at] for at in claims)
        if claim.basis == "written" or (claim.is_result and solution.is_quantitative)
    }


def shares(ours: Solution, claim: Claim, theirs: Solution) -> bool:
    """Whether `theirs` gets the same value, and not by coincidence for something else."""
    if claim.value == ours.answer == theirs.answer:
        return True
    same_value = (theirs.claims[at] for at in theirs.derived.get(claim.value, ())[:_CANDIDATES])
    return any(
        likeness(claim, other) > 0 or not (_is_explained(claim) and _is_explained(other))
        for other in same_value
    )


def rival(ours: Solution, at: int, theirs: Solution) -> tuple[Claim, float] | None:
    """The result of `theirs` that is most like our claim `at`, among those that we never reach."""
    claim = ours.claims[at]
    if claim.value in theirs.derived:
        return None
    middle = at * len(theirs.claims) // len(ours.claims)
    near = range(max(middle - 2 * _CANDIDATES, 0), min(middle + 2 * _CANDIDATES, len(theirs.claims)))
    candidates = (theirs.claims[index] for index in sorted({*near, *sharing_an_operand(claim, theirs)}))
    scored = [
        (other, likeness(claim, other))
        for other in candidates
        if other.is_result and other.value not in ours.mentioned
    ]
    return max(scored, key=lambda pair: pair[1], default=None)


def sharing_an_operand(claim: Claim, theirs: Solution) -> set[int]:
    operands = claim.derivation.operands[: 2 * _CANDIDATES]
    return {at for operand in operands for at in theirs.uses.get(operand, ())[:_CANDIDATES]}


def likeness(a: Claim, b: Claim) -> float:
    """From 0 to 1: half for the words that name a quantity, and half for its operands."""
    return (overlap(a.words, b.words) + overlap(set(a.derivation.operands), set(b.derivation.operands))) / 2


def overlap(a: Set[object], b: Set[object]) -> float:
    """The cosine of two sets."""
    return len(a & b) / math.sqrt(len(a) * len(b)) if a and b else 0.0


def _is_explained(claim: Claim) -> bool:
    return bool(claim.words and claim.derivation.operands)
