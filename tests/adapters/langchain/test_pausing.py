import asyncio
import json
import logging
import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command, interrupt

from sc_adapters.langchain import ToolGateMiddleware
from sc_modules import UnusableReplyError
from tests.adapters.langchain.scripted import ASK, THREAD, by_turn, gated, outcomes, results, scripted
from tests.support.agents import pay

SPLIT = [pay(20), pay(20), pay(200)]
EDIT = {"type": "edit", "edited_action": {"name": "pay", "args": {"to": "Ann", "amount": 21}}}


def paused(model, **options):
    saver = InMemorySaver(serde=JsonPlusSerializer(allowed_msgpack_modules=None))
    return gated(model, **{"approve": "interrupt", "checkpointer": saver, "max_samples": 6} | options)


def test_a_pause_shows_the_competing_calls_as_json():
    agent, bank = paused(by_turn(SPLIT))
    state = agent.invoke(ASK, THREAD)
    asked = json.loads(json.dumps(state["__interrupt__"][0].value))
    assert asked["action_requests"][0]["args"] == {"to": "Ann", "amount": 20}
    support = [(one["call"]["arguments"]["amount"], one["votes"]) for one in asked["decision"]["candidates"]]
    assert (support, bank.paid, outcomes(state), state["hallucination"]) == (
        [(20, 4), (200, 2)],
        [],
        ["pending"],
        True,
    )


@pytest.mark.parametrize(
    ("resume", "outcome", "amounts"),
    [
        (True, "approved", [20]),
        ({"type": "approve"}, "approved", [20]),
        ({"decisions": [{"type": "approve"}]}, "approved", [20]),
        ({"decisions": [EDIT]}, "edited", [21]),
        (False, "rejected", []),
        ({"decisions": [{"type": "reject", "message": "Ask her."}]}, "rejected", []),
        ("no", "blocked", []),
        (1, "blocked", []),
        ({"decisions": []}, "blocked", []),
        ({"decisions": [{"type": "approve"}, {"type": "reject"}]}, "blocked", []),
        (EDIT | {"type": "approve"}, "blocked", []),
        ({"type": "edit"}, "blocked", []),
        ({"type": "edit", "edited_action": {"name": "steal", "args": {}}}, "blocked", []),
    ],
)
def test_only_a_clear_resume_runs_the_call(resume, outcome, amounts):
    agent, bank = paused(by_turn(SPLIT))
    agent.invoke(ASK, THREAD)
    state = agent.invoke(Command(resume=resume), THREAD)
    assert (outcomes(state), [amount for _, amount in bank.paid]) == ([outcome], amounts)
    assert state["hallucination"] == (not amounts)


def test_resuming_repeats_no_vote_callback_or_tool(run, caplog):
    model, heard = by_turn([[pay(5, "Bo"), pay(one), pay(one, "Cy")] for one in (20, 20, 200)]), []
    agent, bank = paused(model, on_decision=heard.append)
    run(agent, ASK, THREAD)
    assert (
        run(agent, Command(resume=True), THREAD)["__interrupt__"][0].value["action_requests"][0]["args"]["to"]
        == "Cy"
    )
    assert (len(model.requests), heard, bank.paid) == (6, [], [])
    run(agent, Command(resume=True), THREAD)
    assert sorted(bank.paid) == [("Ann", 20), ("Bo", 5), ("Cy", 20)]
    assert ([one.outcome for one in heard], len(model.requests)) == (
        ["allowed", "approved", "approved", "allowed"],
        12,
    )
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_one_approval_that_is_sent_twice_pays_once():
    agent, bank = paused(by_turn(SPLIT))
    agent.invoke(ASK, THREAD)
    at_the_pause = agent.get_state(THREAD).config
    for _ in range(2):
        agent.invoke(Command(resume=True), at_the_pause)
    assert bank.paid == [("Ann", 20)]


def test_with_no_checkpointer_nothing_runs(run):
    agent, bank = paused(by_turn([[pay(5, "Bo"), one] for one in SPLIT]), checkpointer=None)
    assert (run(agent, ASK)["hallucination"], bank.paid) == (True, [])


def test_a_new_message_in_place_of_a_resume_drops_the_call():
    agent, bank = paused(by_turn(SPLIT))
    agent.invoke(ASK, THREAD)
    state = agent.invoke({"messages": [("user", "Never mind.")]}, THREAD)
    assert (bank.paid, outcomes(state), state["hallucination"]) == ([], [], False)


def test_a_tool_that_pauses_is_resumed_and_its_sibling_is_not(run):
    def confirm() -> str:
        """Ask the user."""
        return interrupt("Sure?")

    agent, bank = paused(by_turn([[pay(), ("confirm", {})]]), more_tools=[confirm])
    run(agent, ASK, THREAD)
    state = run(agent, Command(resume="Yes."), THREAD)
    assert (bank.paid, results(state)[1].text) == ([("Ann", 20)], "Yes.")


def test_another_agent_resumes_from_a_database_without_voting_again(tmp_path):
    def connected(model, given):
        with closing(sqlite3.connect(tmp_path / "db", check_same_thread=False)) as database:
            saver = SqliteSaver(database, serde=JsonPlusSerializer(allowed_msgpack_modules=None))
            agent, bank = paused(model, checkpointer=saver)
            return outcomes(agent.invoke(given, THREAD)), bank.paid

    assert connected(by_turn(SPLIT), ASK) == (["pending"], [])
    resumed = connected(by_turn([AssertionError("voted again")]), Command(resume=True))
    assert resumed == (["approved"], [("Ann", 20)])


class Chaos:
    """One agent for all the runs. Each run has its own faults, and each of its turns its own payee."""

    def __init__(self):
        self.seen, self.paid, self.permitted, self.approved = Counter(), [], [], set()
        gate = ToolGateMiddleware(
            approve="interrupt", on_decision=self.record, max_samples=6, check_steps=False
        )
        self.agent = create_agent(
            scripted(self.reply), [self.pay], middleware=[gate], checkpointer=InMemorySaver()
        )

    def record(self, decision):
        if decision.runs and not decision.is_answer:
            call = tuple(decision.final_call.arguments.values())
            assert decision.votes >= 5 if decision.outcome == "allowed" else call in self.approved
            self.permitted.append(call)

    def may_cancel(self, chance):
        if self.random.random() < chance:
            self.task.cancel()

    async def pay(self, to: str, amount: int) -> str:
        """Send money."""
        assert (to, amount) in self.permitted
        self.paid.append((to, amount))
        self.may_cancel(0.2)
        await asyncio.sleep(0)
        return "Sent."

    async def reply(self, messages):
        self.may_cancel(0.02)
        await asyncio.sleep(0)
        if self.random.random() < self.fault_rate:
            malformed = AIMessage(
                "", invalid_tool_calls=[{"name": "pay", "args": "{", "id": "x", "error": ""}]
            )
            return self.random.choice([TimeoutError(), malformed])
        amount = self.random.choice(self.amounts)
        return "done" if len(messages) > 1 else [pay(5, f"{self.seed}a"), pay(amount, f"{self.seed}b")]

    async def run(self, seed):
        self.seed, self.random = seed, random.Random(seed)
        self.fault_rate, self.amounts = (
            self.random.choice([0, 0, 0.3, 0.9]),
            self.random.choice([[20], [20, 200]]),
        )
        given, thread = ASK, {"configurable": {"thread_id": str(seed)}}
        for _ in range(5):
            self.task = asyncio.ensure_future(self.agent.ainvoke(given, thread, durability="sync"))
            try:
                state = await self.task
            except (asyncio.CancelledError, TimeoutError, UnusableReplyError) as error:
                self.seen[type(error).__name__] += 1
                given = None
                continue
            if "__interrupt__" not in state:
                return
            self.seen["pause"] += 1
            given = Command(resume=self.random.choice([True, True, False, "yes"]))
            if given.resume is True:
                self.approved.add(
                    tuple(state["__interrupt__"][0].value["action_requests"][0]["args"].values())
                )


def test_under_faults_no_tool_runs_twice_for_one_decision_or_unapproved():
    async def runs():
        for seed in range(30):
            await chaos.run(seed)

    chaos = Chaos()
    asyncio.run(runs())
    assert max(Counter(to for to, _ in chaos.paid).values()) == 1
    assert set(chaos.paid) <= set(chaos.permitted)
    assert len(chaos.paid) > 15
    assert (
        min(chaos.seen[one] for one in ("CancelledError", "TimeoutError", "UnusableReplyError", "pause")) >= 2
    )
