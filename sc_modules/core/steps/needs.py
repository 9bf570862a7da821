"""Which steps the answer depends on. One is let off only on evidence, since its error is let off too."""

import re
from bisect import bisect_left
from collections.abc import Sequence, Set

from sc_modules.core.steps.exact.calculations import calculations
from sc_modules.core.steps.graph import Node, ancestry, rough
from sc_modules.core.steps.mentions import mentions

_RETRACTS = re.compile(
    r"\b(?:wait|oops|actually|sorry|(?<!no )mistake|miscalculat\w+|correction|should (?:be|have)|"
    r"re-?(?:comput|calculat|check|do)\w*|(?:is|'s|was) (?:wrong|incorrect|not right))\b",
    re.IGNORECASE,
)
_ADMITS = re.compile(
    r"\b(?:oops|(?:made an?|my) (?:mistake|error)|miscalculated|correction|should (?:be|have)|"
    r"(?:is|'s|was) (?:wrong|incorrect|not right))\b",
    re.IGNORECASE,
)
_INFERS = re.compile(r"\b(?:so|therefore|thus|hence|which|means|since|because)\b", re.IGNORECASE)
_RETRACTION_WITHIN = 2
_MOST_CANDIDATES = 20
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
    places = _places(graph) if refuted else {}
    corrections = {at: _correction(at, steps, graph, refuted, values, places) for at in refuted}
    for at, correction in corrections.items():
        if correction is not None:
            span = _taken_back(at, correction, graph, refuted)
            withdrawn |= span
            uses[correction] -= span
    # A corrected formula shares its symbols with all that follows, which doesn't make it used.
    formulas = {at for at, one in corrections.items() if one is not None and not _wrong_results(steps[at])}
    if formulas:
        uses = [used - formulas for used in uses]
    roots = {at for at, node in enumerate(graph) if values & node.values and at not in withdrawn}
    derived = {value for at in roots for value in graph[at].results}
    if values and values <= derived:
        # Only a calculation shows all that it uses and gives.
        roots |= {at for at in refuted - withdrawn if not _wrong_results(steps[at])}
        end = max(at for at in roots if values & graph[at].results)
        roots |= _acted_on(steps[: end + 1], graph, uses, refuted - withdrawn)
    else:
        roots = set(range(len(steps))) - withdrawn
    return ancestry(uses, roots)


def _taken_back(at: int, correction: int, graph: Sequence[Node], refuted: Set[int]) -> set[int]:
    """The steps from a slip up to its correction, less any slip that is unrelated to it."""
    built = {at}
    for later in range(at + 1, correction):
        if not built.isdisjoint(graph[later].uses):
            built.add(later)
    return {one for one in range(at, correction) if one in built or one not in refuted}


def _acted_on(
    steps: Sequence[str], graph: Sequence[Node], uses: Sequence[Set[int]], slips: Set[int]
) -> set[int]:
    """Wrong values that something may be concluded from in words: "so he takes the bus" leaves no number."""
    tainted: set[int] = set()
    for at in range(min(slips, default=len(steps)), len(steps) - 1):
        if at in slips or not tainted.isdisjoint(uses[at]):
            tainted.add(at)
    return {
        at
        for at in tainted
        if not graph[at + 1].results or _INFERS.search(f"{steps[at].partition('=')[2]} {steps[at + 1]}")
    }


def _places(graph: Sequence[Node]) -> dict[float, list[int]]:
    places: dict[float, list[int]] = {}
    for at, node in enumerate(graph):
        for value in node.values:
            places.setdefault(value, []).append(at)
    return places


def _wrong_results(step: str) -> dict[float, float]:
    wrong = ((one.stated, one.computed) for one in calculations(step) if one.computed != one.stated)
    return {rough(stated): rough(computed) for stated, computed in wrong if computed is not None}


def _correction(
    at: int,
    steps: Sequence[str],
    graph: Sequence[Node],
    refuted: Set[int],
    answer: Set[float],
    places: dict[float, list[int]],
) -> int | None:
    """The step that takes a refuted one back, after which its wrong value isn't used."""
    wrong = _wrong_results(steps[at])
    if not wrong:
        soon = range(at + 1, min(at + 1 + _RETRACTION_WITHIN, len(steps) - 1))
        return next((later for later in soon if _ADMITS.search(steps[later])), None)
    if answer & wrong.keys():
        return None
    right = set(wrong.values())
    last_wrong = max(places.get(value, [at])[-1] for value in wrong)
    holders = places.get(min(right), [])

    def giving_it(start: int) -> list[int]:
        first = bisect_left(holders, start)
        soonest = holders[first : first + _MOST_CANDIDATES]
        return [later for later in soonest if later not in refuted and right <= graph[later].values]

    # The true value may come up by chance, as what the wrong one is compared with.
    corrections = (
        later
        for later in giving_it(at + 1)
        if right <= graph[later].results or _RETRACTS.search(f"{steps[later - 1]} {steps[later]}")
    )
    return next(corrections, None) if giving_it(last_wrong) else None
