import asyncio
import threading
from typing import Annotated

import pytest
from langchain.agents import AgentState, create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain.tools import InjectedState, InjectedToolCallId, ToolRuntime, tool
from langchain_core.caches import InMemoryCache
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.globals import set_llm_cache
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

from sc_adapters.langchain import ToolGateMiddleware
from sc_modules import (
    Rejection,
    Report,
    ToolCall,
    ToolRule,
    UnsupportedProgramError,
    UnusableReplyError,
    tool_thresholds,
)
from tests.adapters.langchain.scripted import ASK, THREAD, by_turn, gated, outcomes, results, scripted
from tests.support.agents import pay, search

SPLIT = [pay(20), pay(20), pay(200)]
MALFORMED = AIMessage("", invalid_tool_calls=[{"name": "pay", "args": "{", "id": "x", "error": "Not JSON."}])
CUT_OFF = AIMessage("Paid", response_metadata={"finish_reason": "length"})
REFUSAL = AIMessage("", additional_kwargs={"refusal": "No."})


class Receipt(BaseModel):
    amount: int


class Refund(BaseModel):
    amount: int


def test_an_agreed_call_runs_once_and_only_the_winner_enters_the_state(run):
    model = by_turn([pay(20), pay(20.0), pay(20, memo="")])
    agent, bank = gated(model)
    state = run(agent, ASK)
    assert bank.paid == [("Ann", 20)]
    assert [one.type for one in state["messages"]] == ["human", "ai", "tool", "ai"]
    assert state.keys() == {"messages", "confidence", "hallucination", "decisions", "consistency"}
    report = Report.model_validate(state["consistency"])
    assert (outcomes(state), state["hallucination"], report.answer) == (["allowed"], False, "done")
    assert report.confidence == state["confidence"] >= 0.8
    sent = len(model.requests)
    assert (report.cost.requests, report.cost.input_tokens, report.cost.output_tokens) == (
        sent,
        100 * sent,
        10 * sent,
    )


def test_a_disputed_call_is_blocked_and_the_agent_is_told_why(run, caplog):
    agent, bank = gated(by_turn(SPLIT))
    state = run(agent, ASK)
    (told,) = results(state)
    assert (bank.paid, outcomes(state), state["hallucination"], told.status) == (
        [],
        ["blocked"],
        True,
        "error",
    )
    assert "In dispute: amount" in told.text
    assert "free_text=['amount']" in caplog.text


def test_each_call_of_a_turn_is_decided_and_a_block_holds_back_the_rest(run):
    turn = [[pay(5, "Bo"), pay(amount), pay(7, "Cy"), search()] for amount in (20, 20, 200)]
    agent, bank = gated(by_turn(turn), tools={"search": ToolRule(read_only=True)})
    state = run(agent, ASK)
    assert outcomes(state) == ["allowed", "blocked", "held back", "allowed"]
    assert (bank.paid, bank.searched, len(results(state))) == ([("Bo", 5)], ["invoice"], 4)


def test_a_read_only_tool_runs_its_best_query_and_flags_the_result():
    agent, bank = gated(
        by_turn([search("a"), search("a"), search("b")]), tools={"search": ToolRule(read_only=True)}
    )
    assert agent.invoke(ASK)["hallucination"]
    assert bank.searched == ["a"]


def test_a_blocked_call_to_a_tool_that_ends_the_run_returns_to_the_model():
    @tool(return_direct=True)
    def close(account: str) -> str:
        """Close an account."""
        return "closed"

    agent, _ = gated(by_turn([("close", {"account": "1"}), ("close", {"account": "2"})]), more_tools=[close])
    assert [one.text[:9] for one in agent.invoke(ASK)["messages"][2:]] == ["This call", "done"]
    agent, _ = gated(by_turn([("close", {"account": "1"})]), more_tools=[close])
    state = agent.invoke(ASK)
    assert (state["messages"][-1].text, state["hallucination"]) == ("closed", False)


def test_a_tool_may_take_injected_arguments_and_use_other_tools(run):
    @tool
    def double(number: int) -> int:
        """Double it."""
        return 2 * number

    @tool
    def work(
        number: int,
        runtime: ToolRuntime,
        state: Annotated[dict, InjectedState],
        call: Annotated[str, InjectedToolCallId],
    ) -> str:
        """Work."""
        return f"{double.invoke({'number': number})} {len(state['messages'])} {call}"

    agent, _ = gated(by_turn([("work", {"number": 4})]), more_tools=[work])
    assert results(run(agent, ASK))[0].text == "8 2 c0"


def test_votes_on_a_retry_accumulate_until_a_tool_gives_something_new():
    agent, bank = gated(by_turn([pay(20), pay(200)], [pay(20), pay(200)], [pay(20)], [search()], [pay(20)]))
    state = agent.invoke(ASK)
    assert outcomes(state) == ["blocked", "blocked", "blocked", "allowed", "allowed"]
    assert (state["decisions"][2]["retries"], bank.paid, state["hallucination"]) == (
        [0, 1],
        [("Ann", 20)],
        False,
    )


def test_a_new_message_is_new_evidence_and_gets_its_own_verdict():
    model = by_turn([pay(20), pay(200)], ["How much?"], ["Hello."], [pay(20)])
    agent, bank = gated(model, checkpointer=InMemorySaver())
    assert agent.invoke(ASK, THREAD)["hallucination"]
    state = agent.invoke({"messages": [("user", "Hi.")]}, THREAD)
    assert (state["hallucination"], outcomes(state), state["consistency"]["cost"]["waves"]) == (False, [], 1)
    state = agent.invoke({"messages": [("user", "20.")]}, THREAD)
    assert (state["hallucination"], outcomes(state), bank.paid) == (False, ["allowed"], [("Ann", 20)])


@pytest.mark.parametrize(
    ("answer", "outcome", "paid"),
    [
        (True, "approved", [("Ann", 20)]),
        (ToolCall(name="pay", arguments={"to": "Ann", "amount": 21}), "edited", [("Ann", 21)]),
        (ToolCall(name="search", arguments={"query": "rent"}), "edited", []),
        (Rejection("Ask her."), "rejected", []),
        ("no", "blocked", []),
    ],
)
def test_an_approver_approves_edits_or_rejects(run, answer, outcome, paid):
    async def approve(decision):
        assert [one.votes for one in decision.candidates] == [4, 2]
        return answer

    agent, bank = gated(by_turn(SPLIT), approve=approve, max_samples=6)
    state = run(agent, ASK)
    assert (outcomes(state), bank.paid) == ([outcome], paid)
    assert results(state)[0].text.startswith("An approver changed") == (outcome == "edited")
    assert (results(state)[0].status == "success") == (outcome in ("approved", "edited"))


def test_an_approver_that_fails_or_is_late_blocks():
    release = threading.Event()
    for approve in (lambda decision: 1 / 0, lambda decision: release.wait()):
        agent, bank = gated(by_turn(SPLIT), approve=approve, approve_seconds=0.05)
        assert (outcomes(agent.invoke(ASK)), bank.paid) == (["blocked"], [])
    release.set()


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (MALFORMED, UnusableReplyError),
        (CUT_OFF, UnusableReplyError),
        (REFUSAL, UnusableReplyError),
        (OSError("down"), OSError),
    ],
)
def test_a_failed_sample_has_no_vote_and_with_none_left_its_error_is_raised(reply, error):
    agent, bank = gated(by_turn([pay(), reply]))
    state = agent.invoke(ASK)
    assert (bank.paid, outcomes(state), state["decisions"][0]["failed"] > 0) == ([], ["blocked"], True)
    with pytest.raises(error):
        asyncio.run(gated(by_turn([reply]), max_samples=6)[0].ainvoke(ASK))


def test_a_final_text_is_flagged_and_never_blocked(run):
    state = run(gated(by_turn(["The answer is 4.", "The answer is 5."]))[0], ASK)
    assert state["hallucination"]
    assert state["messages"][-1].text.startswith("The answer is")
    assert not run(gated(by_turn(["The answer is 4.", "So we get \\boxed{4}"]))[0], ASK)["hallucination"]


@pytest.mark.parametrize(("amounts", "flagged"), [([20], False), ([20, 21], True), ([20, "many"], True)])
@pytest.mark.parametrize("strategy", [ToolStrategy, ProviderStrategy])
def test_structured_output_is_an_answer(strategy, amounts, flagged):
    replies = [
        ("Receipt", {"amount": one}) if strategy is ToolStrategy else f'{{"amount": "{one}"}}'
        for one in amounts
    ]
    agent, _ = gated(by_turn([pay()], replies), response_format=strategy(Receipt))
    state = agent.invoke(ASK)
    assert (state["structured_response"].amount in amounts, state["hallucination"]) == (True, flagged)
    assert (outcomes(state), state["decisions"][-1]["is_answer"]) == (["allowed"], True)


def test_two_schemas_with_the_same_fields_are_two_answers():
    model = by_turn([("Receipt", {"amount": 20}), ("Refund", {"amount": 20})])
    assert gated(model, response_format=ToolStrategy(Receipt | Refund))[0].invoke(ASK)["hallucination"]


def test_an_answer_beside_a_blocked_call_is_flagged():
    model = by_turn([[one, ("Receipt", {"amount": 20})] for one in SPLIT])
    agent, bank = gated(model, response_format=ToolStrategy(Receipt))
    state = agent.invoke(ASK)
    assert (bank.paid, state["structured_response"], state["hallucination"]) == ([], Receipt(amount=20), True)


@pytest.mark.parametrize("ids", [(None, None), ("same", "same")])
def test_calls_with_missing_or_repeated_ids_each_keep_their_own_decision(ids):
    def reply(amount):
        calls = zip((pay(5, "Bo"), pay(amount)), ids, strict=True)
        return AIMessage("", id="m", tool_calls=[{"name": n, "args": a, "id": one} for (n, a), one in calls])

    agent, bank = gated(by_turn([reply(20), reply(200)], [AIMessage("done", id="m")]))
    state = agent.invoke(ASK)
    assert (bank.paid, len({one.tool_call_id for one in results(state)})) == ([("Bo", 5)], 2)
    assert len(state["messages"]) == 5


@pytest.mark.parametrize("is_global", [True, False])
def test_no_cache_or_setting_collapses_the_samples(run, is_global):
    cache = InMemoryCache()
    model = by_turn(SPLIT, temperature=0, seed=7, top_k=1, cache=None if is_global else cache)
    set_llm_cache(cache if is_global else None)
    try:
        agent, bank = gated(model, max_concurrency=1)
        run(agent, ASK)
    finally:
        set_llm_cache(None)
    assert (bank.paid, cache._cache) == ([], {})
    assert {(one["temperature"], one["top_k"]) for one in model.requests} == {(0.7, None)}
    assert len({one["seed"] for one in model.requests[:6]}) == 6
    assert (model.temperature, model.seed, model.top_k) == (0, 7, 1)


def test_only_the_winner_streams():
    def agent():
        return gated(by_turn([pay()], ["yes", "yes", "yes", "yes", "yes", "no"]))[0]

    def seen(messages):
        return [(one.text, len(one.tool_calls)) for one in messages if isinstance(one, AIMessage)]

    async def events():
        return [event async for event in agent().astream_events(ASK)]

    async def messages():
        return [message async for message, _ in agent().astream(ASK, stream_mode="messages")]

    winners = [("", 1), ("yes", 0)]
    assert seen(message for message, _ in agent().stream(ASK, stream_mode="messages")) == winners
    assert seen(asyncio.run(messages())) == winners
    heard = asyncio.run(events())
    assert seen(one["data"]["chunk"] for one in heard if one["event"] == "on_chat_model_stream") == winners
    assert seen(one["data"]["output"] for one in heard if one["event"] == "on_chat_model_end") == winners


def test_a_usage_callback_sees_every_sample_once():
    model, usage = (
        by_turn([AIMessage("4", response_metadata={"model_name": "m"})]),
        UsageMetadataCallbackHandler(),
    )
    list(gated(model)[0].stream(ASK, {"callbacks": [usage]}, stream_mode="messages"))
    assert usage.usage_metadata["m"]["output_tokens"] == 10 * len(model.requests)


def test_a_wave_is_concurrent_up_to_the_cap():
    barrier, running, peaks = threading.Barrier(3, timeout=30), [], []

    def script(messages):
        running.append(1)
        barrier.wait()
        peaks.append(len(running))
        running.pop()
        return "4"

    assert not gated(scripted(script), max_concurrency=3)[0].invoke(ASK)["hallucination"]
    assert max(peaks) == 3


def test_max_seconds_ends_a_stalled_vote():
    release = threading.Event()

    async def stall(messages):
        await asyncio.Event().wait()

    with pytest.raises(TimeoutError, match="max_seconds"):
        gated(scripted(lambda messages: release.wait(30) and "4"), max_seconds=0.05)[0].invoke(ASK)
    release.set()
    with pytest.raises(TimeoutError, match="max_seconds"):
        asyncio.run(gated(scripted(stall), max_seconds=0.05)[0].ainvoke(ASK))


def test_thresholds_from_logged_decisions_become_rules():
    log, fixed = [], {"min_samples": 6, "max_samples": 6}
    for replies in ([pay(20)], [pay(20)] * 5 + [pay(200)]):
        gated(by_turn(replies), on_decision=log.append, **fixed)[0].invoke(ASK)
    sure, split = (one for one in log if not one.is_answer)
    thresholds = tool_thresholds([(sure, True), (split, True)] * 50)
    rules = {name: ToolRule(min_confidence=one.min_confidence) for name, one in thresholds.items()}
    state = gated(by_turn([pay(20)] * 5 + [pay(200)]), tools=rules, **fixed)[0].invoke(ASK)
    assert (split.outcome, outcomes(state)) == ("blocked", ["allowed"])


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="no tool 'pai'"):
        gated(by_turn([pay()]), tools={"pai": ToolRule()})[0].invoke(ASK)
    with pytest.raises(ValueError, match="no argument 'note'"):
        gated(by_turn([pay()]), tools={"pay": ToolRule(ignore="note")})[0].invoke(ASK)
    with pytest.raises(ValueError, match="interrupt"):
        ToolGateMiddleware(approve="pause")
    with pytest.raises(ValueError, match="max_samples"):
        ToolGateMiddleware(max_samples=0)
    with pytest.raises(UnsupportedProgramError, match="code_interpreter"):
        gated(by_turn(["4"]), more_tools=[{"type": "code_interpreter"}])[0].invoke(ASK)


def test_a_prefix_keeps_the_agents_own_state():
    class State(AgentState):
        confidence: str

    def agent(**options):
        return create_agent(by_turn(), state_schema=State, middleware=[ToolGateMiddleware(**options)])

    with pytest.raises(UnsupportedProgramError, match="prefix"):
        agent().invoke(ASK | {"confidence": "high"})
    state = agent(prefix="sc_").invoke(ASK | {"confidence": "high"})
    assert (state["confidence"], state["sc_hallucination"]) == ("high", False)
