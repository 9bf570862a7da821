"""The evidence for each step being the first wrong one, supposing that there is one."""

import math
from collections.abc import Iterator, Set
from itertools import accumulate
from typing import NamedTuple

from sc_modules.core.steps.consensus.claims import COMMON_NUMBERS
from sc_modules.core.steps.consensus.matching import rival, sharing_an_operand
from sc_modules.core.steps.consensus.panel import Panel
from sc_modules.core.steps.consensus.solutions import Solution
from sc_modules.core.steps.consensus.wording import wording_signals

UNBACKED = "no sibling backs it"

_WEAK = 0.25
_MOST_COUNTED = 3


class _Reception(NamedTuple):
    """What the panel makes of one claim."""

    backing: float = 1.0
    """The share that gets its value, or a value derived from it: it may be a stage that they skip."""
    best_backing: float = 1.0
    """The same, for the best backed result of its step."""
    rivalry: float = 0.0
    """The share that gets another value for a like quantity, less if it is backed."""
    novelty: float = 0.0
    """How few combine its givens in the same way."""
    forgone: float = 0.0
    """The share that makes something else of its operands, which this solution could have and never does."""


def weakest_claims(ours: Solution, panel: Panel) -> dict[int, int]:
    """For each step with claims, the result that the panel backs least."""
    backing = _backing(ours, panel)
    return {
        step: min(
            claims,
            key=lambda at: (not ours.claims[at].is_result, backing[at], ours.claims[at].basis != "written"),
        )
        for step, claims in ours.by_step.items()
    }


def location_signals(ours: Solution, panel: Panel, refuted: Set[int]) -> list[dict[str, float]]:
    parts = zip(
        _divergence(ours, panel), _arithmetic(ours, panel, refuted), wording_signals(ours), strict=True
    )
    return [divergence | arithmetic | wording for divergence, arithmetic, wording in parts]


def _backing(ours: Solution, panel: Panel) -> list[float]:
    backing = [panel.support[claim.value] for claim in ours.claims]
    for at in reversed(range(len(backing))):
        if ours.claims[at].value not in ours.question.given:
            for parent in ours.parents[at]:
                backing[parent] = max(backing[parent], backing[at])
    return backing


def _receptions(ours: Solution, panel: Panel) -> dict[int, _Reception]:
    backing, links = _backing(ours, panel), panel.shares(lambda sibling: sibling.links)
    receptions = {}
    for step, at in weakest_claims(ours, panel).items():
        results = (one for one in ours.by_step[step] if ours.claims[one].is_result)
        rivals = ((rival(ours, at, sibling), share) for sibling, share in panel)
        receptions[step] = _Reception(
            backing=backing[at],
            best_backing=max((backing[one] for one in results), default=backing[at]),
            rivalry=(1 - backing[at]) * sum(share * found[1] for found, share in rivals if found),
            novelty=1 - math.sqrt(min((links[link] for link in ours.structures[at].links), default=1)),
            forgone=max((panel.support[value] for value in _forgone(ours, at, panel)), default=0),
        )
    return receptions


def _forgone(ours: Solution, at: int, panel: Panel) -> Iterator[float]:
    def is_known(value: float) -> bool:
        return (
            value in ours.question.given or value in COMMON_NUMBERS or ours.derived.get(value, [at])[0] < at
        )

    for sibling, _ in panel:
        for index in sharing_an_operand(ours.claims[at], sibling):
            other = sibling.claims[index]
            if not ours.knows(other.value) and all(map(is_known, other.derivation.operands)):
                yield other.value


def _divergence(ours: Solution, panel: Panel) -> Iterator[dict[str, float]]:
    """Every step after an error is unsupported too, so what counts is where each sign first rises."""
    receptions = _receptions(ours, panel)
    roots = [math.sqrt(receptions[at].backing) if at in receptions else 0 for at in range(len(ours.steps))]
    later = [*accumulate(reversed(roots), max, initial=0.0)][-2::-1]
    # Parting from siblings that are likely wrong themselves says less.
    trust, peak, weak = panel.best - 0.5, _Reception(), 0
    for step in range(len(ours.steps)):
        signals = {
            "weakly backed steps before it": min(weak, _MOST_COUNTED),
            "strongest rivalry before it": peak.rivalry,
            "strongest backing after it": later[step],
            "strongest backing after it, by trust": later[step] * trust,
        }
        if now := receptions.get(step):
            novelty = max(now.novelty - peak.novelty, 0)
            signals |= {
                "makes a claim": 1.0,
                UNBACKED: now.backing == 0,
                "backing for its best result": math.sqrt(now.best_backing),
                "rise in novel combinations": novelty,
                "rise in novel combinations, by trust": novelty * trust,
                "rise in forgone results": max(now.forgone - peak.forgone, 0),
            }
            peak = _Reception(*map(max, peak, now))
            weak += now.backing < _WEAK and any(ours.claims[at].is_result for at in ours.by_step[step])
        yield signals


def _arithmetic(ours: Solution, panel: Panel, refuted: Set[int]) -> Iterator[dict[str, float]]:
    first_refuted, has_slipped, has_leapt = min(refuted, default=len(ours.steps)), False, False
    for step in range(len(ours.steps)):
        claims = [ours.claims[at] for at in ours.by_step.get(step, ())]
        slips = [claim.derivation.recomputed for claim in claims if claim.derivation.recomputed is not None]
        leaps = [one.value for one in claims if one.basis == "asserted" and one.value not in COMMON_NUMBERS]
        yield {
            "is refuted": step in refuted,
            "follows a refuted step": step > first_refuted,
            "is the first leap, to a value that no sibling gets": not has_leapt
            and any(not panel.support[value] for value in leaps),
            "follows a leap": has_leapt,
            "follows a miscalculation": has_slipped,
            "support for its corrected result": math.sqrt(
                max((panel.support[value] for value in slips), default=0)
            ),
        }
        has_slipped, has_leapt = has_slipped or bool(slips), has_leapt or bool(leaps)
