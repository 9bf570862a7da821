"""Tell a claim that the writer asserts from one that is supposed, tested, asked, quoted or denied."""

import re
from collections.abc import Sequence

from sc_modules.core.steps.exact.chains import Chain
from sc_modules.core.steps.exact.findings import DOUBT
from sc_modules.core.steps.verifier import Finding

_WITHHELD = re.compile(
    r"\b(?:suppos\w+|assum\w+|whether|pretend|imagine|claim\w*|says?|said|wrote|writes?|thinks?|thought|"
    r"(?:accepts?|believes?|insists?) that|we (?:test|try)|"
    r"mistake\w*|errors?|incorrect\w*|wrong\w*|false\w*|never|cannot|impossible|instead of|rather than|"
    r"unless|maybe|perhaps|might|needs?(?= ?\W?$)|requires?|would (?:mean|imply|need|require|force))\b"
    r"|\b(?:if|not|n't)\b(?:(?!then\b)[^,:])*$|\bif \W?[A-Za-z]\w? ?[=<>≤≥]|\"[^\"\s]?$",
    re.I,
)
_REJECTED = re.compile(
    r"contradict|impossib|absurd|\bfalse|untrue|incorrect|wrong|mistake|\berror|invalid|inconsisten|"
    r"extraneous|\bfail|\bwait\b|\boops|reject|discard|violat|nonsens|typo|"
    r"\bsorry\b|\bI meant?\b|scratch that|\bre-?(?:compute|calculate|do)\b|\bnope\b|"
    r"\b(?:falsch|faux|fausse|fals[oa]|errad[oa]|sbagliat[oa])\b|"
    r"≠|\\ne(?:q|\b)|\\not|!=|[✗✘❌]|\(no\b|\bno[.,!)]|"
    r"(?:not|n't|never|no) (?:\w+ ){0,2}(?:true|equa[lt]|hold|satisf|valid|solution|possible|work|"
    r"correct|match|right|happen|case|sense|root|fit|meet|balance)|cannot be|can't be|"
    r"too (?:big|small|large|high|low)|fallac|affirming the|denying the|holds only|equation to solve",
    re.I,
)
_CLEARED = re.compile(
    r"\b(?:no|not an?|without(?: an?y?)?|(?:check|look)\w* for(?: an?y?)?) (?:mistake|error|typo)s?\b"
    r"|\bwait\b(?=[^\n]{0,60}\byes\b)",
    re.I,
)
_HYPOTHETICAL = re.compile(
    r"\b(?:suppos\w+|whether|if|would|needs?|requires?)\b[^,]*$|(?:\bnot|n't)(?: \w+){0,3}\W*$", re.I
)
_REFERS_BACK = re.compile(r"\W*(?:(?:but|a) )?(?:this|that|which|it|no|nope|false|contradiction)\b", re.I)
_TAKES_THINGS = re.compile(r"(?<!would )\b(?:needs?|requires?|writes?|wrote)\b", re.I)
_THINGS = re.compile(
    r"[ \x03«]+(?:more )?(?!(?:was|has|does|this|thus|holds|fails|unless|plus)\b)[a-z]{2,}s\b"
    r"(?: (?:who|to) [a-z]+)?"
)
_NEARBY = 300


def is_asserted(chain: Chain, next_step: str) -> bool:
    lead, rest = chain.lead, chain.after(2 * _NEARBY)
    # In "she needs 6 * 8 = 46 eggs", it is eggs that are needed, and not an equality.
    if things := _THINGS.match(rest):
        lead, rest = _TAKES_THINGS.sub("", lead), rest[things.end() :]
    return is_plainly_said(lead, rest, next_step)


def is_plainly_said(lead: str, rest: str, next_step: str) -> bool:
    """`lead` is the claim's sentence up to the claim, and `rest` is its step after it."""
    following = _CLEARED.sub("", f"{rest}\n{next_step[:_NEARBY]}"[: 2 * _NEARBY])
    is_question = rest.partition("\n")[0].rstrip(" \x03").endswith("?")
    return not (is_question or _WITHHELD.search(lead) or _REJECTED.search(following))


def is_disowned(chain: Chain, next_step: str) -> bool:
    """Whether the claim itself is asked, supposed or denied, and not just near a word that may mean so."""
    rest, _, following = chain.after(_NEARBY).partition("\n")
    following = (following.strip() or next_step)[:_NEARBY]
    remarks = _CLEARED.sub("", f"{rest} {following if _REFERS_BACK.match(following) else ''}")
    return bool("?" in rest or _HYPOTHETICAL.search(chain.lead) or _REJECTED.search(remarks))


def as_asserted(finding: Finding | None, chain: Chain, steps: Sequence[str], at: int) -> Finding | None:
    """The finding for a chain in step `at`, less a refutation of what the writer doesn't assert."""
    if finding and finding.verdict == "refuted" and not is_asserted(chain, "".join(steps[at + 1 : at + 2])):
        return DOUBT
    return finding
