"""Which steps the answer depends on. One is let off only on evidence, since its error is let off too."""

import re
from collections.abc import Sequence, Set

from sc_modules.core.steps.exact.calculations import calculations
from sc_modules.core.steps.graph import Node, ancestry, rough
from sc_modules.core.steps.mentions import mentions

_RETRACTS = re.compile(
    r"\b(?:wait|oops|actually|mistake|miscalculat\w+|correction|"
    r"(?:is|'s|was) (?:wrong|incorrect|not right))\b",
    re.IGNORECASE,
)
_RETRACTION_WITHIN = 2
_LONGEST_ANSWER = 300


def needed_steps(
    steps: Sequence[str], graph: Sequence[Node], refuted: Set[int], answer: str | None
) -> set[int]:
    """Without an `answer`, the last step's last number stands in for it."""
    if not steps:
        return set()
    uses = [set(node.uses) for node in graph]
    withdrawn: set[int] = set()
    stated = mentions(steps[-1])[-1:] if answer is None else mentions(answer[-_LONGEST_ANSWER:])
    values = {rough(mention.value) for mention in stated}
    for at in refuted:
        if (correction := _correction(at, steps, graph, refuted, values)) is not None:
            withdrawn.update(range(at, correction))
            uses[correction].difference_update(range(at, correction))
    roots = {at for at, node in enumerate(graph) if values & node.values and at not in withdrawn}
    derived = {value for at in roots for value in graph[at].results}
    if values and values <= derived:
        # Only a calculation shows all that it uses and gives.
        roots |= {at for at in refuted - withdrawn if not _wrong_results(steps[at])}
    else:
        roots = set(range(len(steps))) - withdrawn
    return ancestry(uses, roots)


def _wrong_results(step: str) -> dict[float, float]:
    wrong = ((one.stated, one.computed) for one in calculations(step) if one.computed != one.stated)
    return {rough(stated): rough(computed) for stated, computed in wrong if computed is not None}


def _correction(
    at: int, steps: Sequence[str], graph: Sequence[Node], refuted: Set[int], answer: Set[float]
) -> int | None:
    """The step that takes a refuted one back, after which its wrong value isn't used."""
    wrong = _wrong_results(steps[at])
    if not wrong:
        soon = range(at + 1, min(at + 1 + _RETRACTION_WITHIN, len(steps) - 1))
        return next((later for later in soon if _RETRACTS.search(steps[later])), None)
    if answer & wrong.keys():
        return None
    correction = None
    for later in reversed(range(at + 1, len(steps))):
        values = graph[later].values
        if values >= set(wrong.values()) and later not in refuted:
            correction = later
        elif correction is None and values & wrong.keys():
            return None
    return correction
