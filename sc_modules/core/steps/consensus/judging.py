"""Where a solution stands among its siblings, step by step."""

from collections.abc import Sequence
from typing import NamedTuple

from sc_modules.core.steps.consensus.hearing import Hearing, can_be_compared
from sc_modules.core.steps.consensus.matching import results_of, shares
from sc_modules.core.steps.consensus.model import Model, shipped_model
from sc_modules.core.steps.consensus.reasons import why_disputed, why_supported
from sc_modules.core.steps.consensus.solutions import Solution, read_solution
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
    *,
    model: Model | None = None,
) -> list[Standing]:
    """`findings` are the exact verifiers' for `steps`. At most one step is disputed.

    Without siblings that end at a number there is no estimate: only the first refuted step is in doubt.
    """
    refuted = {at for at, finding in enumerate(findings) if finding and finding.verdict == "refuted"}
    first_refuted = min(refuted, default=None)
    doubts = [float(at == first_refuted) for at in range(len(steps))]
    if not others:
        return [Standing(doubt, None) for doubt in doubts]
    ours = read_solution(question, tuple(steps))
    siblings = [read_solution(question, tuple(other)) for other in others]
    found = _supported(ours, siblings)
    if can_be_compared(ours, siblings):
        model = model or shipped_model()
        hearing = Hearing(ours, siblings, refuted, model)
        doubts = hearing.doubts(model)
        if (step := hearing.disputed(doubts, model.threshold)) is not None:
            found[step] = Finding("disputed", why_disputed(hearing, step))
    return [Standing(doubt, found.get(at)) for at, doubt in enumerate(doubts)]


def _supported(ours: Solution, siblings: Sequence[Solution]) -> dict[int, Finding]:
    found = {}
    for step, claim in results_of(ours).items():
        count = sum(shares(ours, claim, sibling) for sibling in siblings)
        if 2 * count >= len(siblings):
            found[step] = Finding("supported", why_supported(ours.steps[step], claim, count, len(siblings)))
    return found
