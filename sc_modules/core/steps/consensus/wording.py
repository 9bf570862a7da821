"""What a solution's own words say of where it went wrong."""

import math
import re
from collections.abc import Iterator

from sc_modules.core.steps.consensus.derivations import rounded, values_of
from sc_modules.core.steps.consensus.matching import overlap
from sc_modules.core.steps.consensus.solutions import Solution
from sc_modules.core.steps.mentions import mentions
from sc_modules.core.steps.prose.words import content_words

_CLAUSE_END = re.compile(r"[.:,;](?:\s|$)|\n|\b(?:so|then|which|and)\b")
_INFERENCE = re.compile(r"\b(?:so|means|therefore|since|then)\b", re.IGNORECASE)
_ENDING, _FEWEST_WORDS = 400, 3


def wording_signals(ours: Solution) -> Iterator[dict[str, float]]:
    mean_length = sum(map(len, ours.steps)) / len(ours.steps) + 1
    dropping = set(_steps_that_drop_a_given(ours))
    for step, (text, naming) in enumerate(zip(ours.steps, _naming(ours), strict=True)):
        yield naming | {
            "log of its relative length": math.log1p(len(text) / mean_length),
            "opens without a claim": step == 0 and step not in ours.by_step,
            "brings in a given that is never used": step in dropping,
            # A solution notices trouble only once it is in it.
            "follows a hedge": ours.first_hedge is not None and step > ours.first_hedge,
        }


def _steps_that_drop_a_given(ours: Solution) -> Iterator[int]:
    unseen = {form for forms in ours.unused for form in forms}
    for step, text in enumerate(ours.steps):
        if unseen and (seen := unseen & {values_of(mention)[0] for mention in mentions(text)}):
            unseen -= seen
            yield step


def _naming(ours: Solution) -> Iterator[dict[str, float]]:
    """A right value can be given the wrong name, in a step that calculates nothing."""
    last_claiming = max(ours.by_step, default=len(ours.steps))
    for step, text in enumerate(ours.steps):
        signals: dict[str, float] = {}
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
