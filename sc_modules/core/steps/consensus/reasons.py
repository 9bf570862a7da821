"""Say why a step is disputed or supported."""

import re
from collections import Counter
from itertools import takewhile

from sc_modules.core.steps.consensus.claims import Claim
from sc_modules.core.steps.consensus.hearing import Hearing
from sc_modules.core.steps.consensus.location import weakest_claims
from sc_modules.core.steps.consensus.matching import rival
from sc_modules.core.steps.prose.words import content_words

_PHRASE = r"[A-Za-z][A-Za-z'-]*(?: [A-Za-z'-]+){0,8}?"
_NAME = re.compile(
    rf"(?:^|[,:\n] ?|\b(?:[Ss]o|[Tt]hen|and) )([Tt]he {_PHRASE}) (?:is|are|was|were|will|would)\b"
    rf"|(?:^|[\n{{:] ?)([A-Z][a-z]+ {_PHRASE})[}} ]*=(?!=)"
)
_SENTENCE_END = re.compile(r"[.!?]\s")
_UNIT = re.compile(r"(?: [a-z]{3,20}\b){1,3}")
_CONTEXT = 160
_LEAST_LIKENESS = 0.45


def why_supported(step: str, claim: Claim, count: int, total: int) -> str:
    return f"It gets {_described(step, claim)}, and so {'does' if count == 1 else 'do'} {_some(count, total)}"


def why_disputed(hearing: Hearing, step: int) -> str:
    ours, total = hearing.ours, len(hearing.siblings)
    at = weakest_claims(ours, hearing.opposition).get(step)
    if at is None:
        return f"It is the likeliest place for an error: {_endings(hearing)}"
    claim = ours.claims[at]
    opening = f"It {'gets' if claim.is_result else 'uses'} {_described(ours.steps[step], claim)}"
    same = sum(claim.value in sibling.derived for sibling in hearing.siblings)
    found = (rival(ours, at, sibling) for sibling, _ in hearing.opposition)
    rivals = Counter(one[0].value for one in found if one and one[1] >= _LEAST_LIKENESS)
    value, count = next(iter(rivals.most_common(1)), (0.0, 0))
    shared = f"{same or 'none'} {_get(same)} {_shown(claim.value)}"
    # One sibling among several is too likely to mean another quantity.
    if count > same and count >= min(total, 2):
        return f"{opening}; {_some(count, total)} {_get(count)} {_shown(value)}, and {shared}"
    support = f"{_some(same, total)} {_get(same)} that too, but" if same else "no other gets that, and"
    return f"{opening}; {support} {_endings(hearing)}"


def _endings(hearing: Hearing) -> str:
    answer, (value, count) = _shown(hearing.ours.answer or 0), hearing.leading_rival or (0, 0)
    others = _some(count, len(hearing.siblings))
    return f"this solution ends at {answer}, where {others} end{'s' * (count == 1)} at {_shown(value)}"


def _described(step: str, claim: Claim) -> str:
    """The value with the step's own name for it, or else its unit."""
    start, end = claim.mention.start, claim.mention.end
    value = _shown(claim.value) + "%" * claim.mention.percent
    sentence = _SENTENCE_END.split(step[max(start - _CONTEXT, 0) : start])[-1]
    names = [found[1] or found[2] for found in _NAME.finditer(sentence)]
    if claim.is_result and names and content_words(names[-1]):
        return f"{value} for {names[-1][0].lower()}{names[-1][1:]}"
    unit = _UNIT.match(step, end)
    return " ".join([value, *takewhile(content_words, unit[0].split() if unit else ())])


def _some(count: int, total: int) -> str:
    return "the one other" if total == 1 else f"{count} of {total} others"


def _get(count: int) -> str:
    return "get" if count > 1 else "gets"


def _shown(value: float) -> str:
    return f"{value:.15g}"
