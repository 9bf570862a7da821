from itertools import cycle
from typing import Any, TypedDict

import pytest
from langchain.agents.middleware import wrap_model_call
from langchain_core.output_parsers import StrOutputParser
from langgraph.config import get_stream_writer
from langgraph.graph import START, StateGraph
from langgraph.runtime import get_runtime

from sc_adapters.langchain import SelfConsistentRunnable
from tests.adapters.langchain.scripted import ASK, by_turn, gated, scripted

MOSTLY_YES = ["no"] + ["yes"] * 5


class State(TypedDict):
    messages: list
    output: Any


def graph_of(model):
    vote = SelfConsistentRunnable((lambda state: "?") | model | StrOutputParser(), max_samples=6)
    return StateGraph(State).add_node("vote", vote).add_edge(START, "vote").compile()


def agent_of(model, **options):
    return gated(model, max_samples=6, **options)[0]


@pytest.mark.parametrize("make", [graph_of, agent_of])
def test_a_sample_has_the_runtime_and_only_the_winner_writes_to_its_stream(make):
    replies = cycle(MOSTLY_YES)

    def script(messages):
        get_stream_writer()((reply := next(replies), get_runtime().context))
        return reply

    assert [*make(scripted(script)).stream(ASK, context="Ann", stream_mode="custom")] == [("yes", "Ann")]


def test_inner_middleware_writes_only_of_the_winner():
    @wrap_model_call
    def tells(request, handler):
        response = handler(request)
        request.runtime.stream_writer(response.result[0].text)
        return response

    assert [*agent_of(by_turn(MOSTLY_YES), inner=[tells]).stream(ASK, stream_mode="custom")] == ["yes"]


@pytest.mark.parametrize("make", [graph_of, agent_of])
def test_the_winner_streams_with_its_models_tags(make):
    ((_, details),) = make(by_turn(["4"], tags=["solver"])).stream(ASK, stream_mode="messages")
    assert "solver" in details["tags"]


def test_a_model_tagged_nostream_stays_out_of_the_stream():
    for model in (by_turn(["4"], tags=["nostream"]), by_turn(["4"]).with_config(tags=["nostream"])):
        assert not [*graph_of(model).stream(ASK, stream_mode="messages")]


@pytest.mark.filterwarnings("ignore:.*is deprecated")
def test_the_winner_streams_once_as_protocol_events():
    events = agent_of(by_turn(MOSTLY_YES)).stream_events(ASK, version="v3")
    assert [str(message.text) for message in events.messages] == ["yes"]
