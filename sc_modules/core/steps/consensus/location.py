"""The evidence for each step being the first wrong one, supposing that there is one."""

import math
import re
from collections.abc import Iterator, Set
from itertools import accumulate
from typing import NamedTuple

from sc_modules.core.steps.consensus.claims import COMMON_NUMBERS
from sc_modules.core.steps.consensus.derivations import rounded
from sc_modules.core.steps.consensus.matching import overlap, rival, sharing_an_operand
from sc_modules.core.steps.consensus.panel import Panel
from sc_modules.core.steps.consensus.solutions import Solution
from sc_modules.core.steps.mentions import mentions
from sc_modules.core.steps.prose.words import content_words

UNBACKED = "no sibling backs it"

_CLAUSE_END = re.compile(r"[.:,;](?:\s|$)|\n|\b(?:so|then|which|and)\b")
_INFERENCE = re.compile(r"\b(?:so|means|therefore|since|then)\b", re.IGNORECASE)
_WEAK = 0.25
_MOST_COUNTED = 3
_ENDING, _FEWEST_WORDS = 400, 3


class _Reception(NamedTuple):
    """What the panel makes of one claim."""

    backing: float = 1.0
    """The share that gets its value, or a value derived from it: it may be a stage that they skip."""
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
    parts = zip(_divergence(ours, panel), _arithmetic(ours, panel, refuted), _wording(ours), strict=True)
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
        rivals = ((rival(ours, at, sibling), share) for sibling, share in panel)
        receptions[step] = _Reception(
            backing=backing[at],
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
            is_new = other.value not in ours.mentioned and other.value not in ours.question.given
            if is_new and all(map(is_known, other.derivation.operands)):
                yield other.value


def _divergence(ours: Solution, panel: Panel) -> Iterator[dict[str, float]]:
    """Every step after an error is unsupported too, so what counts is where each sign first rises."""
    receptions = _receptions(ours, panel)
    roots = [math.sqrt(receptions[at].backing) if at in receptions else 0 for at in range(len(ours.steps))]
    later = [*accumulate(reversed(roots), max, initial=0.0)][-2::-1]
    previous, peak, weak = 1.0, _Reception(), 0
    for step in range(len(ours.steps)):
        signals = {
            "weakly backed steps before it": min(weak, _MOST_COUNTED),
            "strongest rivalry before it": peak.rivalry,
            "strongest backing after it": later[step],
        }
        if now := receptions.get(step):
            signals |= {
                "makes a claim": 1.0,
                UNBACKED: now.backing == 0,
                "fall in backing": max(previous - roots[step], 0),
                "rise in rivalry": max(now.rivalry - peak.rivalry, 0),
                "rise in novel combinations": max(now.novelty - peak.novelty, 0),
                "rise in forgone results": max(now.forgone - peak.forgone, 0),
            }
            previous, peak = roots[step], _Reception(*map(max, peak, now))
            weak += now.backing < _WEAK and any(ours.claims[at].is_result for at in ours.by_step[step])
        yield signals


def _arithmetic(ours: Solution, panel: Panel, refuted: Set[int]) -> Iterator[dict[str, float]]:
    first_refuted, has_slipped = min(refuted, default=len(ours.steps)), False
    for step in range(len(ours.steps)):
        recomputed = (ours.claims[at].derivation.recomputed for at in ours.by_step.get(step, ()))
        slips = [value for value in recomputed if value is not None]
        yield {
            "is refuted": step in refuted,
            "follows a refuted step": step > first_refuted,
            "miscalculates": bool(slips),
            "follows a miscalculation": has_slipped,
            "support for its corrected result": math.sqrt(
                max((panel.support[value] for value in slips), default=0)
            ),
        }
        has_slipped = has_slipped or bool(slips)


def _wording(ours: Solution) -> Iterator[dict[str, float]]:
    """A right value can be given the wrong name, in a step that calculates nothing."""
    mean_length = sum(map(len, ours.steps)) / len(ours.steps) + 1
    last_claiming = max(ours.by_step, default=len(ours.steps))
    for step, text in enumerate(ours.steps):
        signals = {"log of its relative length": math.log1p(len(text) / mean_length)}
        claims = ours.by_step.get(step)
        figures = [mention.value for mention in mentions(text) if not mention.worded]
        if claims or figures:
            value, words = (
                ours.claims[claims[-1]].value if claims else rounded(figures[-1]),
                _last_words(text),
            )
            signals["names what is asked, but isn't the answer"] = overlap(words, ours.question.asked) * (
                value != ours.answer
            )
            if not claims:
                signals["infers without calculating"] = step < last_claiming and bool(_INFERENCE.search(text))
            if not claims and value in ours.derived:
                first_words = ours.claims[ours.derived[value][0]].words
                signals["renames an earlier result"] = len(words - first_words) / (len(words) + 1)
        yield signals


def _last_words(text: str) -> frozenset[str]:
    words: frozenset[str] = frozenset()
    for clause in reversed(_CLAUSE_END.split(text[-_ENDING:])):
        if len(words := words | content_words(clause)) >= _FEWEST_WORDS:
            break
    return words
