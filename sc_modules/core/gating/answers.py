"""Decisions that rest on a vote on an answer: to submit that answer, or to act on it."""

import json

from sc_modules.core.confidence import default_model
from sc_modules.core.gating.decisions import Candidate, Decision, ToolCall
from sc_modules.core.report import Report
from sc_modules.core.text import as_text, one_line
from sc_modules.core.voting import Tally

_MOST_SHOWN = 4


def on_submitting(submit: ToolCall, tally: Tally, threshold: float) -> Decision:
    """An answer is flagged, and never blocked."""
    confidence, drawn = default_model().estimate(tally).chance, len(tally.samples)
    candidates = [
        Candidate(
            call=ToolCall(name=submit.name, arguments=json.loads(as_text(tally.samples[at].answer))),
            votes=1 + len(rest),
        )
        for at, *rest in (group.members for group in tally.groups)
    ]
    votes = candidates[0].votes if candidates else 0
    return Decision(
        call=submit,
        outcome="allowed",
        confidence=confidence,
        min_confidence=threshold,
        flagged=confidence < threshold,
        reason=f"{votes} of {drawn} samples gave this answer." * (confidence < threshold),
        disputed=tuple(name for name, share in tally.agreement.items() if round(share * drawn) < tally.votes),
        candidates=tuple(candidates),
        votes=votes,
        samples=drawn,
        is_answer=True,
    )


def on_acting(call: ToolCall, report: Report, threshold: float | None) -> Decision:
    """With no threshold, the report's own flag decides."""
    flagged = report.hallucination if threshold is None else report.confidence < threshold
    threshold = report.min_confidence if threshold is None else threshold
    answers = [
        f"{one_line(', '.join(vote.answer.values()), 80)} ({len(vote.samples)})"
        for vote in report.votes[:_MOST_SHOWN]
    ]
    why = (
        f"It rests on a result with a confidence of {report.confidence:.2f}, which is below "
        f"min_confidence={threshold:g}. Votes of {len(report.samples)}: {', '.join(answers) or 'none'}."
    )
    votes = len(report.votes[0].samples) if report.votes else 0
    return Decision(
        call=call,
        outcome="pending" if flagged else "allowed",
        confidence=report.confidence,
        min_confidence=threshold,
        flagged=flagged,
        reason=why * flagged,
        candidates=(Candidate(call=call, votes=votes),),
        votes=votes,
        samples=len(report.samples),
    )
