"""Where a solution stands among its siblings, step by step."""

from collections.abc import Sequence
from typing import NamedTuple

from sc_modules.core.steps.consensus.solutions import read_solution
from sc_modules.core.steps.verifier import Finding


class Standing(NamedTuple):
    doubt: float
    """The estimated chance that this is the first wrong step."""
    finding: Finding | None


def standings(
    question: str,
    steps: Sequence[str],
    others: Sequence[Sequence[str]],
    findings: Sequence[Finding | None] = (),
) -> list[Standing]:
    """`findings` are the exact verifiers' for `steps`. At most one step is disputed."""
    ours = read_solution(question, tuple(steps))
    siblings = [read_solution(question, tuple(other)) for other in others]
    result = [Standing(0.0, None)] * len(steps)
    is_settled = ours.answer is None or 2 * sum(one.answer == ours.answer for one in siblings) >= len(
        siblings
    )
    for claim in ours.claims:
        count = sum(claim.value in one.derived for one in siblings)
        reason = f"It gets {claim.value:g}, as do {count} of {len(siblings)} others"
        if not (count or is_settled):
            result[claim.step], is_settled = Standing(0.5, Finding("disputed", reason)), True
        elif count and result[claim.step].finding is None:
            result[claim.step] = Standing(0.0, Finding("supported", reason))
    return result
