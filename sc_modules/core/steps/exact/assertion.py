"""Tell a claim that the writer asserts from one that is supposed, tested, asked, quoted or denied."""

import re
from collections.abc import Sequence

from sc_modules.core.steps.exact.chains import Chain
from sc_modules.core.steps.exact.findings import DOUBT
from sc_modules.core.steps.verifier import Finding

_WITHHELD = re.compile(
    r"\b(?:suppos\w+|assum\w+|whether|pretend|imagine|claim\w*|says?|said|wrote|writes?|thinks?|thought|"
    r"mistake\w*|errors?|incorrect\w*|wrong\w*|false\w*|never|cannot|impossible|instead of|rather than|"
    r"unless|maybe|perhaps|might|needs?(?= ?\W?$)|requires?|would (?:mean|imply|need|require|force))\b"
    r"|\b(?:if|not|n't)\b(?:(?!then\b)[^,:])*$|\bif \W?[A-Za-z]\w? ?[=<>≤≥]|\"[^\"\s]?$",
    re.I,
)
_REJECTED = re.compile(
    r"contradict|impossib|absurd|\bfalse|untrue|incorrect|wrong|mistake|\berror|invalid|inconsisten|"
    r"extraneous|\bfail|\bwait\b|\boops|reject|discard|violat|nonsens|typo|"
    r"≠|\\ne(?:q|\b)|\\not|!=|[✗✘❌]|\(no\b|\bno[.,!)]|"
    r"(?:not|n't|never|no) (?:\w+ ){0,2}(?:true|equa[lt]|hold|satisf|valid|solution|possible|work|"
    r"correct|match|right|happen|case|sense|root|fit|meet|balance)|cannot be|can't be|"
    r"too (?:big|small|large|high|low)|fallac|affirming the|denying the|holds only|equation to solve",
    re.I,
)
_NEARBY = 300


def is_asserted(chain: Chain, next_step: str) -> bool:
    return is_plainly_said(chain.lead, chain.after(2 * _NEARBY), next_step)


def is_plainly_said(lead: str, rest: str, next_step: str) -> bool:
    """`lead` is the claim's sentence up to the claim, and `rest` is its step after it."""
    following = f"{rest}\n{next_step[:_NEARBY]}"[: 2 * _NEARBY]
    is_question = rest.partition("\n")[0].rstrip(" \x03").endswith("?")
    return not (is_question or _WITHHELD.search(lead) or _REJECTED.search(following))


def as_asserted(finding: Finding | None, chain: Chain, steps: Sequence[str], at: int) -> Finding | None:
    """The finding for a chain in step `at`, less a refutation of what the writer doesn't assert."""
    if finding and finding.verdict == "refuted" and not is_asserted(chain, "".join(steps[at + 1 : at + 2])):
        return DOUBT
    return finding
