"""OpenTelemetry spans for votes and gate decisions. They hold no text unless the user asks for it."""

import os
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

from sc_modules.core.gating import Decision
from sc_modules.core.report import Report
from sc_modules.core.text import as_text

_CAPTURE = "SC_TRACE_CONTENT"

Finish = Callable[[Callable[[], Report] | None], None]


def _tracer() -> Any:
    """Whoever has configured OpenTelemetry has imported it, so nobody else pays for the import."""
    trace = sys.modules.get("opentelemetry.trace")
    return trace and hasattr(trace, "get_tracer") and trace.get_tracer("sc_modules")


@contextmanager
def vote_span() -> Iterator[Finish]:
    """Gives a function to call with the way to the report, which is taken only if the span is recorded."""
    if not (tracer := _tracer()):
        yield lambda report: None
        return
    # An error's message may quote the prompt or the reply.
    with tracer.start_as_current_span(
        "sc_modules.vote", record_exception=False, set_status_on_exception=False
    ) as span:

        def finish(report: Callable[[], Report] | None) -> None:
            if report and span.is_recording():
                span.set_attributes(_of_vote(report()))

        try:
            yield finish
        except Exception as error:
            span.set_attribute("error.type", type(error).__name__)
            span.set_status(sys.modules["opentelemetry.trace"].StatusCode.ERROR)
            raise


def record_decision(decision: Decision, tools: Collection[str]) -> None:
    if not (tracer := _tracer()):
        return
    name = decision.call.name
    attributes = {
        # A name that isn't a tool's is the model's own text.
        "gen_ai.tool.name": name if name in tools else "(unknown)",
        "sc.outcome": decision.outcome,
        "sc.confidence": decision.confidence,
        "sc.min_confidence": decision.min_confidence,
        "sc.flagged": decision.flagged,
        "sc.turn": decision.turn,
        "sc.votes": decision.votes,
        "sc.samples": decision.samples,
        "sc.failed_samples": decision.failed,
    }
    if _captures():
        attributes |= {
            "gen_ai.tool.call.arguments": as_text(decision.final_call.arguments),
            "sc.reason": decision.reason,
        }
    tracer.start_span("sc_modules.gate", attributes=attributes).end()


def _of_vote(report: Report) -> dict[str, Any]:
    cost = report.cost
    attributes = {
        "sc.confidence": report.confidence,
        "sc.min_confidence": report.min_confidence,
        "sc.flagged": report.hallucination,
        "sc.votes": [len(vote.samples) for vote in report.votes],
        "sc.samples": len(report.samples),
        "sc.failed_samples": sum(bool(sample.failure) for sample in report.samples),
        "sc.backtracks": len(report.backtracks),
        "sc.stopped": report.stopped,
        "sc.requests": cost.requests,
        "sc.waves": cost.waves,
        "sc.input_tokens": cost.input_tokens,
        "sc.output_tokens": cost.output_tokens,
    }
    return attributes | ({"sc.answer": report.answer or "", "sc.summary": str(report)} if _captures() else {})


def _captures() -> bool:
    return os.environ.get(_CAPTURE, "").lower() in ("1", "true")
