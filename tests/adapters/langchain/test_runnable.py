import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypedDict

import pytest
from langchain.agents import create_agent
from langchain_core.caches import InMemoryCache
from langchain_core.language_models import FakeListLLM
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import JsonOutputParser, StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic import BaseModel

from sc_adapters.langchain import SelfConsistentRunnable
from sc_modules import Report, UnsupportedProgramError, telemetry
from tests.adapters.langchain.scripted import ASK, THREAD, by_turn, gated, scripted
from tests.support.agents import Bank, pay

PROMPT = ChatPromptTemplate([("user", "{question}")])
CHAINS = {
    "text": lambda model: PROMPT | model | StrOutputParser(),
    "message": lambda model: PROMPT | model,
    "function": lambda model: RunnableLambda(lambda given: model.invoke(given["question"])),
    "assigned": lambda model: RunnablePassthrough.assign(answer=PROMPT | model.bind(temperature=0)),
    "retried": lambda model: PROMPT | model.with_retry(),
}


class Solution(BaseModel):
    reasoning: str
    answer: int


@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
@pytest.mark.parametrize(("replies", "flagged"), [(["1081", "1,081"], False), (["1081", "1082"], True)])
def test_any_chain_is_varied_and_voted_on(run, chain, replies, flagged):
    model = by_turn(replies, temperature=0, cache=InMemoryCache())
    result = run(SelfConsistentRunnable(chain(model)), {"question": "What is 23 * 47?"})
    report = Report.model_validate(result["consistency"])
    assert (result["hallucination"], result["confidence"]) == (flagged, report.confidence)
    assert {one["temperature"] for one in model.requests} == {0.7}
    assert report.cost.requests == len(model.requests) == len(report.samples)


def test_a_model_is_left_alone_outside_a_vote():
    model = by_turn(["4", "5"], temperature=0, cache=InMemoryCache())
    SelfConsistentRunnable(model).invoke("?")
    model.requests.clear()
    assert model.invoke("?").text == model.invoke("?").text
    assert [one["temperature"] for one in model.requests] == [0]


def test_a_refuted_step_loses_its_vote_and_the_marked_answer_is_compared():
    slip = "23 * 47 = 1071.\nThe answer is 1071."
    sound = ["23 * 47 = 1081.\nThe answer is 1081.", "47 * 23 = 1081, so we get \\boxed{1081}"]
    result = SelfConsistentRunnable(by_turn([slip, slip, slip, *sound]), min_samples=5, max_samples=5).invoke(
        "23 * 47?"
    )
    report = Report.model_validate(result["consistency"])
    assert (result["output"].text in sound, report.answer.rstrip(".")) == (True, "1081")
    assert [one.failure.kind for one in report.samples if one.failure] == ["refuted"] * 3


@pytest.mark.parametrize("include_raw", [False, True])
def test_a_record_is_voted_on_without_its_reasoning(include_raw):
    replies = [("Solution", {"reasoning": why, "answer": 1081}) for why in ("I know it.", "23 * 47 = 1081")]
    chain = by_turn(replies).with_structured_output(Solution, include_raw=include_raw)
    result = SelfConsistentRunnable(chain).invoke("What is 23 * 47?")
    assert (result["output"]["parsed"] if include_raw else result["output"]).answer == 1081
    assert (result["hallucination"], result["consistency"]["not_voted"]) == (False, ["reasoning"])


def test_fields_choose_what_is_voted_on():
    chain = by_turn(['{"city": "Paris", "note": "a"}', '{"city": "Paris", "note": "b"}']) | JsonOutputParser()
    assert SelfConsistentRunnable(chain).invoke("?")["hallucination"]
    assert not SelfConsistentRunnable(chain, fields="city").invoke("?")["hallucination"]
    assert SelfConsistentRunnable(chain, fields="town").invoke("?")["confidence"] == 0
    with pytest.raises(ValueError, match="no output 'town'"):
        SelfConsistentRunnable(by_turn(["4"]), fields="town").invoke("?")


def test_proposed_calls_are_compared_exactly():
    assert SelfConsistentRunnable(by_turn([pay(to="007"), pay(to="7")])).invoke("?")["hallucination"]
    assert not SelfConsistentRunnable(by_turn([pay(20), pay(20.0)])).invoke("?")["hallucination"]


def test_failures_never_agree():
    default = RunnableLambda(lambda given: "4")
    with pytest.raises(OSError, match="down"):
        SelfConsistentRunnable(by_turn([OSError("down")]).with_fallbacks([default])).invoke("?")
    assert SelfConsistentRunnable(by_turn([""])).invoke("?")["confidence"] == 0
    assert (
        SelfConsistentRunnable(by_turn(["text"]).with_structured_output(Solution)).invoke("?")["confidence"]
        == 0
    )
    lone = by_turn(["4", *[OSError()] * 7])
    assert SelfConsistentRunnable(lone, min_samples=8, max_samples=8).invoke("?")["hallucination"]


@pytest.mark.parametrize("parser", [JsonOutputParser(), lambda reply: int(reply.text)])
def test_an_unparsed_reply_has_no_vote_unless_another_call_makes_it_good(parser):
    unparsed = by_turn(["junk"]) | parser
    with pytest.raises(ValueError, match="junk"):
        SelfConsistentRunnable(unparsed.with_fallbacks([RunnableLambda(lambda given: 0)])).invoke("?")
    result = SelfConsistentRunnable(unparsed.with_fallbacks([by_turn(["1081"]) | parser])).invoke("?")
    assert (result["output"], result["hallucination"]) == (1081, False)


def test_a_graph_in_a_sample_leaves_the_callers_checkpoints_alone():
    saver, vote = InMemorySaver(), SelfConsistentRunnable(create_agent(by_turn(["4", "5"])), max_samples=4)
    state = TypedDict("State", {"messages": list, "hallucination": bool})  # noqa: UP013
    graph = StateGraph(state).add_node("vote", vote).add_edge(START, "vote").compile(saver)
    assert (graph.invoke(ASK, THREAD)["hallucination"], [*saver.storage["1"]]) == (True, [""])


def test_an_exit_in_one_sample_ends_the_call(run):
    chain = by_turn(["4", "4", "quit"]) | (lambda reply: sys.exit(3) if reply.text == "quit" else reply)
    with pytest.raises(SystemExit):
        run(SelfConsistentRunnable(chain), "?")


def test_no_tool_runs_in_a_sample(run):
    bank = Bank()
    send, asked = tool(bank.pay), []

    def quietly(given):
        try:
            send.invoke(pay()[1], {"callbacks": []})
        except Exception:
            return by_turn().invoke("?")

    agent, other = gated(by_turn([pay(1), pay(2)]), approve=asked.append)
    for runnable in (create_agent(by_turn([pay()]), [send]), RunnableLambda(quietly), agent):
        with pytest.raises(UnsupportedProgramError, match="ToolGateMiddleware"):
            run(SelfConsistentRunnable(runnable), ASK)
    with pytest.raises(UnsupportedProgramError, match="holds the tool 'pay'"):
        SelfConsistentRunnable(by_turn() | JsonOutputParser() | send)
    with pytest.raises(UnsupportedProgramError, match="history"):
        SelfConsistentRunnable(create_agent(by_turn(), checkpointer=InMemorySaver()))
    assert bank.paid == other.paid == asked == []


def in_a_thread(given, config):
    with ThreadPoolExecutor() as pool:
        return pool.submit(by_turn().invoke, given, config).result()


@pytest.mark.parametrize(
    "runnable",
    [
        RunnableLambda(str.upper),
        FakeListLLM(responses=["4"]),
        RunnableLambda(lambda given: (by_turn().invoke(given), [*by_turn().stream(given)])),
        RunnableLambda(in_a_thread),
    ],
)
def test_what_cannot_be_varied_is_refused(run, runnable):
    with pytest.raises(UnsupportedProgramError):
        run(SelfConsistentRunnable(runnable), "?")


def test_a_model_inside_a_model_is_varied_too():
    inner = by_turn(["4", "5"], temperature=0, cache=InMemoryCache())
    result = SelfConsistentRunnable(scripted(inner.invoke)).invoke("?")
    assert (result["hallucination"], {one["temperature"] for one in inner.requests}) == (True, {0.7})


def test_an_inner_votes_doubts_and_cost_carry_over():
    model = by_turn(["4", "4", "5"])
    inner = SelfConsistentRunnable(model, min_samples=3, max_samples=3)
    result = SelfConsistentRunnable(inner | (lambda voted: "yes"), max_samples=4).invoke("?")
    assert (result["hallucination"], result["consistency"]["cost"]["requests"]) == (True, len(model.requests))


@pytest.mark.parametrize(("replies", "flagged"), [(["1081"], False), (["1081", "1082"], True)])
@pytest.mark.parametrize("inner", [SelfConsistentRunnable, lambda model: gated(model)[0]])
def test_a_flagged_vote_inside_a_tool_flags_the_agent(run, inner, replies, flagged):
    def consult() -> str:
        """Ask an expert."""
        expert = inner(by_turn(replies))
        expert.invoke("?" if inner is SelfConsistentRunnable else ASK)
        return "1081"

    assert run(gated(by_turn([("consult", {})]), more_tools=[consult])[0], ASK)["hallucination"] == flagged


@pytest.mark.parametrize(("replies", "route"), [(["1081"], "answer"), (["1081", "1082"], "escalate")])
def test_a_graph_branches_on_the_flag_and_streams_only_the_winner(replies, route):
    class State(TypedDict):
        question: str
        output: Any
        hallucination: bool
        consistency: dict
        route: str

    graph = StateGraph(State).add_node("solve", SelfConsistentRunnable(PROMPT | by_turn(replies)))
    for name in ("answer", "escalate"):
        graph.add_node(name, lambda state, name=name: {"route": name})
    graph.add_edge(START, "solve").add_conditional_edges(
        "solve", lambda s: "escalate" if s["hallucination"] else "answer"
    )
    graph = graph.compile(InMemorySaver())
    streamed = [one.text for one, _ in graph.stream({"question": "?"}, THREAD, stream_mode="messages")]
    state = graph.get_state(THREAD).values
    assert (state["route"], streamed) == (route, [state["output"].text])


def test_only_the_winner_makes_events():
    async def events():
        vote = SelfConsistentRunnable(by_turn(["4", "4", "4", "5"]) | StrOutputParser())
        return [event async for event in vote.astream_events("?")]

    heard = asyncio.run(events())
    assert [one["data"]["chunk"].text for one in heard if one["event"] == "on_chat_model_stream"] == ["4"]
    assert not [one for one in heard if "parser" in one["event"]]


def test_cancelling_cancels_every_sample():
    started, ended = [], []

    async def stall(messages):
        started.append(1)
        try:
            await asyncio.Event().wait()
        finally:
            ended.append(1)

    async def cancel():
        task = asyncio.ensure_future(SelfConsistentRunnable(scripted(stall), min_samples=4).ainvoke("?"))
        while len(started) < 4:
            await asyncio.sleep(0.001)
        task.cancel()
        await asyncio.wait([task])
        async with asyncio.timeout(30):
            while len(ended) < len(started):
                await asyncio.sleep(0.001)
        return task.cancelled()

    assert asyncio.run(cancel())


def test_votes_and_decisions_make_spans(monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(telemetry, "_tracer", lambda: provider.get_tracer("test"))
    SelfConsistentRunnable(by_turn([AIMessage("4")])).invoke("?")
    gated(by_turn([pay()]))[0].invoke(ASK)
    spans = exporter.get_finished_spans()
    assert [one.name.split(".")[1] for one in spans] == ["vote", "vote", "gate", "vote", "gate"]
    assert spans[1].attributes["sc.samples"] == 6


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['langchain'] = None; import sc_adapters.langchain"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "needs sc-modules[langchain]" in done.stderr.splitlines()[-1]
