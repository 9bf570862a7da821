"""One finding for a step, from those for each of its claims."""

from collections.abc import Iterable

from sc_modules.core.steps.verifier import Finding

DOUBT = Finding("unchecked", "")
"""A claim that is false as read, but may be meant another way. It keeps its step from being verified."""
_MOST_REASONS = 3


def verified(reason: str) -> Finding:
    return Finding("verified", reason)


def refuted(reason: str) -> Finding:
    return Finding("refuted", reason)


def overall(findings: Iterable[Finding | None]) -> Finding | None:
    reasons: dict[str, None] = {}
    doubted = False
    for finding in filter(None, findings):
        if finding.verdict == "refuted":
            return finding
        doubted |= finding == DOUBT
        reasons[finding.reason] = None
    return verified("; ".join(list(reasons)[:_MOST_REASONS])) if reasons and not doubted else None
