import asyncio
import threading

import dspy
import pytest

from sc_modules import Rejection, ToolCall, ToolGate
from sc_modules.testing import ScriptedLM
from tests.support.agents import Bank, by_turn, outcomes, pay, prompt_of, search
from tests.support.programs import ask

SPLIT = [pay(20), pay(20), pay(200)]


@pytest.fixture
def bank():
    return Bank()


def awaited(approve):
    async def later(decision):
        await asyncio.sleep(0)
        return approve(decision)

    return later


@pytest.mark.parametrize("form", [lambda approve: approve, awaited])
def test_the_approver_sees_the_competing_calls_and_its_yes_runs_one(call, bank, form):
    asked = []
    gate = ToolGate(bank.agent(), approve=form(lambda one: asked.append(one) or True))
    result = call(gate, by_turn([search()], SPLIT))
    (question,) = asked
    assert [(one.call.arguments["amount"], one.votes) for one in question.candidates] == [(20, 4), (200, 2)]
    assert (question.outcome, outcomes(result)) == ("pending", ["allowed", "approved"])
    assert (bank.paid, result.hallucination) == ([("Ann", 20)], False)


@pytest.mark.parametrize("native", [False, True])
def test_an_edit_runs_in_the_calls_place_and_the_agent_is_told(call, bank, native):
    lm = by_turn(SPLIT, native_tools=native)
    edit = ToolCall(name="pay", arguments={"to": "Ann", "amount": 25})
    result = call(ToolGate(bank.agent(), approve=lambda one: edit), lm)
    assert (bank.paid, outcomes(result), result.decisions[0].edit) == ([("Ann", 25)], ["edited"], edit)
    assert "An approver changed this call" in prompt_of(lm.requests[-1])


def test_an_approver_cant_change_a_call_by_writing_to_it(bank):
    ask(
        ToolGate(bank.agent(), approve=lambda one: one.call.arguments.update(amount=9) or True),
        by_turn(SPLIT),
    )
    assert bank.paid == [("Ann", 20)]


def test_a_rejected_call_is_not_asked_about_again_and_no_vote_overrules_it(bank):
    asked = []
    lm = by_turn(SPLIT, [pay(20)], [search()], [pay(20)])
    result = ask(
        ToolGate(bank.agent(), approve=lambda one: asked.append(one.turn) or Rejection("Too much.")), lm
    )
    assert (bank.paid, asked, result.hallucination) == ([], [0, 3], True)
    assert outcomes(result) == ["rejected", "rejected", "allowed", "rejected"]
    assert "Too much." in prompt_of(lm.requests[-1])


def fail(decision):
    raise ValueError("no network")


async def cancel(decision):
    raise asyncio.CancelledError


@pytest.mark.parametrize(
    "approve",
    [fail, awaited(fail), cancel, lambda one: "no", lambda one: 1, lambda one: ToolCall(name="submit!")],
)
def test_an_approver_that_fails_or_makes_no_sense_blocks(call, bank, approve):
    result = call(ToolGate(bank.agent(), approve=approve), by_turn(SPLIT))
    assert (bank.paid, outcomes(result), result.hallucination) == ([], ["blocked"], True)
    assert "The approver" in result.decisions[0].reason


def test_an_approver_that_is_late_blocks(call, bank):
    released = threading.Event()
    result = call(
        ToolGate(bank.agent(), approve=lambda one: released.wait(60), approve_seconds=0.05), by_turn(SPLIT)
    )
    released.set()
    assert (bank.paid, outcomes(result)) == ([], ["blocked"])
    assert "no answer within 0.05 s" in result.decisions[0].reason


def test_cancelling_a_run_that_awaits_approval_runs_nothing(bank):
    async def main():
        asked, ended = asyncio.Event(), asyncio.Event()

        async def approve(decision):
            asked.set()
            try:
                await asyncio.sleep(60)
            finally:
                ended.set()

        with dspy.context(lm=by_turn(SPLIT)):
            task = asyncio.create_task(ToolGate(bank.agent(), approve=approve).acall(question="q"))
        await asked.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await ended.wait()

    asyncio.run(main())
    assert bank.paid == []


def test_an_approver_that_asks_a_model_has_no_part_in_the_run(bank):
    def approve(decision):
        with dspy.context(lm=policy):
            return dspy.Predict("call -> ok: bool")(call=str(decision.call)).ok

    policy = ScriptedLM([{"ok": True}])
    result = ask(ToolGate(bank.agent(), approve=approve), by_turn(SPLIT))
    assert (len(policy.requests), outcomes(result), result.hallucination) == (1, ["approved"], False)


@pytest.mark.parametrize("retry", [pay(20, memo="again"), pay(200), pay(5, "Bob")])
def test_after_a_rejection_every_call_to_the_tool_is_put_to_the_approver(bank, retry):
    result = ask(ToolGate(bank.agent(), approve=lambda one: False), by_turn(SPLIT, [search()], [retry]))
    assert (bank.paid, outcomes(result), result.hallucination) == (
        [],
        ["rejected", "allowed", "rejected"],
        True,
    )


def test_a_yes_lifts_a_rejection_for_all_but_the_rejected_call(bank):
    gate = ToolGate(bank.agent(), approve=lambda one: one.call.arguments["amount"] != 20)
    result = ask(gate, by_turn(SPLIT, [pay(200)], [pay(5, "Bob")], [pay(20)]))
    assert outcomes(result) == ["rejected", "approved", "allowed", "rejected"]


def test_the_agent_is_told_of_an_edit_whatever_the_tool_returns():
    def pay_back(to: str, amount: float) -> dict:
        """Refund."""
        return {"sent": amount}

    lm = by_turn([("pay_back", {"to": "Ann", "amount": amount}) for amount in (1, 2)])
    edit = ToolCall(name="pay_back", arguments={"to": "Ann", "amount": 3})
    ask(ToolGate(dspy.ReAct("question -> answer", [pay_back]), approve=lambda one: edit), lm)
    assert "An approver changed this call" in prompt_of(lm.requests[-1])


def test_an_approval_after_the_runs_time_is_up_runs_nothing(bank):
    released = threading.Event()
    with pytest.raises(TimeoutError):
        ask(ToolGate(bank.agent(), approve=lambda one: released.wait(60), max_seconds=0.5), by_turn(SPLIT))
    released.set()
    assert bank.paid == []
