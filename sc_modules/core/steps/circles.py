"""Find steps that assume what is later derived from them."""

import re
from collections.abc import Iterator, Sequence

from sc_modules.core.steps.graph import Node, ancestry
from sc_modules.core.steps.mentions import mentions
from sc_modules.core.steps.prose import content_words
from sc_modules.core.steps.verifier import Finding

_BECAUSE = re.compile(r"(?P<claim>[^.]{1,300}?),? (?:because|since) (?P<reason>[^.]{1,300})", re.IGNORECASE)
_SINCE = re.compile(r"\W*(?:\d+\W+)?(?:since|because) (?P<reason>[^,.]{1,300}), (?P<claim>[^.]{1,300})", re.I)
_GOAL = re.compile(r"\b(?:prove|show) that ([^.]{1,300})", re.IGNORECASE)
_BARE_STATEMENT = re.compile(r"([^.?]{1,300})\.?")
_SIGNS = re.compile(r"\b(?:not|no|never|[b-zB-HJ-Z])\b|n't|[<>=≠≤≥+*/^-]")
_BOTH_WAYS = re.compile(r"\biff\b|if and only if|equivalent|converse|[⇔⟺]", re.IGNORECASE)
_MOST_TRACED = 50


def circles(question: str, steps: Sequence[str], graph: Sequence[Node]) -> dict[int, Finding | None]:
    """Each circular step. Where only a number comes back, it may have been a guess put to the test: None."""
    uses = [node.uses for node in graph]
    latest = {value: at for at, node in enumerate(graph) for value in node.results}
    returning = [
        (at, latest.get(value, at)) for at, node in enumerate(graph) if node.leap for value in node.assumed
    ]
    cited = [(at, later) for at, node in enumerate(graph) for later in node.cites]

    def closed(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
        forward = [(at, later) for at, later in pairs if later > at][:_MOST_TRACED]
        return [(at, later) for at, later in forward if at in ancestry(uses, [later])]

    found: dict[int, Finding | None] = {at: None for at, _ in closed(returning)}
    for at, later in (*closed(cited), *_mutual_reasons(question, steps)):
        what = "the statement to be proved" if later is None else f"step {later + 1}, which rests on it"
        found[at] = Finding("disputed", f"It is circular: it rests on {what}")
    return found


def _mutual_reasons(question: str, steps: Sequence[str]) -> Iterator[tuple[int, int | None]]:
    stated = _GOAL.search(question) or _BARE_STATEMENT.fullmatch(question.strip())
    goal = stated and _gist(stated[1])
    both_ways = any(map(_BOTH_WAYS.search, (question, *steps)))
    given_for: dict[tuple[object, object], int] = {}
    for at, step in enumerate(steps):
        if not (argued := _SINCE.match(step) or _BECAUSE.match(step)):
            continue
        claim, reason = _gist(argued["claim"]), _gist(argued["reason"])
        if not reason:
            continue
        if reason == goal:
            yield at, None
        elif claim and reason != claim and (reason, claim) in given_for and not both_ways:
            yield given_for[reason, claim], at
        if claim == goal:
            # Once it has been argued for, it may be used.
            goal = None
        given_for.setdefault((claim, reason), at)


def _gist(clause: str) -> object:
    words = content_words(clause)
    return words and (words, tuple(_SIGNS.findall(clause)), tuple(one.value for one in mentions(clause)))
