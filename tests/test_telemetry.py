import dspy
import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from sc_modules import ToolGate
from sc_modules.testing import ScriptedLM
from tests.support.agents import Bank, by_turn, pay, submit
from tests.support.programs import answering, exactly


@pytest.fixture
def spans(monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    # The global provider can be set only once, and would stay for every other test.
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)
    return exporter.get_finished_spans


def exported(spans):
    return "".join(span.to_json() for span in spans())


def test_a_vote_is_a_span_under_the_callers_with_no_text(call, spans):
    with trace.get_tracer("user").start_as_current_span("request"):
        result = call(exactly(3), answering("SECRET", "SECRET", "other"), question="SECRET")
    vote, request = spans()
    assert (vote.name, vote.parent.span_id) == ("sc_modules.vote", request.context.span_id)
    assert (vote.attributes["sc.votes"], vote.attributes["sc.confidence"]) == ((2, 1), result.confidence)
    assert "SECRET" not in exported(spans)


def test_an_error_is_recorded_by_its_type_alone(call, spans):
    with pytest.raises(dspy.AdapterParseError):
        call(exactly(2), ScriptedLM(["SECRET"]))
    (vote,) = spans()
    assert (vote.status.is_ok, vote.attributes["error.type"]) == (False, "AdapterParseError")
    assert "SECRET" not in exported(spans)


@pytest.mark.parametrize("captures", [False, True])
def test_a_gates_decisions_are_spans_inside_its_run(call, spans, monkeypatch, captures):
    monkeypatch.setenv("SC_TRACE_CONTENT", str(captures))
    call(ToolGate(Bank().agent()), by_turn([pay(1, "SECRET"), pay(2)], [("SECRET", {})], [submit("SECRET")]))
    *inner, run = spans()
    assert [span.name for span in inner] == ["sc_modules.vote", "sc_modules.gate"] * 3
    assert {span.parent.span_id for span in inner} == {run.context.span_id}
    assert [(span.attributes["gen_ai.tool.name"], span.attributes["sc.outcome"]) for span in inner[1::2]] == [
        ("pay", "blocked"),
        ("(unknown)", "allowed"),
        ("submit", "allowed"),
    ]
    assert ("SECRET" in exported(spans)) == captures
