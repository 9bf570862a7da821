"""`SelfConsistent` around programs that act, agents of the user's own, and gated functions."""

import asyncio
import inspect
import threading
from dataclasses import dataclass

import dspy
import pytest

from sc_modules import (
    BlockedCallError,
    SelfConsistent,
    ToolCall,
    ToolGate,
    ToolRule,
    UnsupportedProgramError,
    gated,
    vote,
)
from sc_modules.programs.rehearsal import REHEARSING
from sc_modules.testing import ScriptedLM, calling
from tests.support.agents import Bank, by_turn, outcomes, pay, prompt_of, search, submit
from tests.support.programs import answering, ask, chain, exactly, program, says


@pytest.fixture
def bank():
    return Bank()


def holding(agent):
    return program(lambda self, question: self.agent(question=question), agent=agent)


def with_own_adapter(agent):
    def forward(self, question):
        with dspy.context(adapter=dspy.ChatAdapter()):
            return self.agent(question=question)

    return program(forward, agent=agent)


def building(agent):
    return program(lambda self, question: agent.deepcopy()(question=question))


def refining(agent):
    return dspy.Refine(agent, N=1, reward_fn=lambda *_: 1.0, threshold=0.5)


def in_a_dspy_thread(agent):
    def forward(self, question):
        return dspy.Parallel(2, disable_progress_bar=True)([(self.agent, {"question": question})])[0]

    return program(forward, agent=SelfConsistent(agent))


WAYS = [
    in_a_dspy_thread,
    lambda agent: agent,
    holding,
    with_own_adapter,
    building,
    refining,
    SelfConsistent,
    ToolGate,
    lambda agent: SelfConsistent(building(agent)),
    lambda agent: building(ToolGate(agent)),
]


@pytest.mark.parametrize("around", WAYS)
def test_self_consistent_never_multiplies_a_tool_call(call, bank, around):
    lm = by_turn([pay()])
    result = call(SelfConsistent(around(bank.agent())), lm)
    assert (bank.paid, result.answer, result.hallucination) == ([("Ann", 20)], "done", False)
    assert outcomes(result) == ["allowed"]
    assert result.consistency.cost.requests == len(lm.requests) == 12


@pytest.mark.parametrize("around", WAYS)
def test_a_gate_reaches_an_agent_however_it_is_held(call, bank, around):
    seen = []
    result = call(ToolGate(around(bank.agent()), on_decision=seen.append), by_turn([pay(1), pay(2)]))
    assert (bank.paid, result.hallucination) == ([], True)
    assert (
        [one.outcome for one in seen] == [one.outcome for one in result.decisions] == ["blocked", "allowed"]
    )


def test_self_consistent_runs_a_disputed_call_once_and_flags_it(bank):
    result = ask(SelfConsistent(bank.agent()), by_turn([pay(1), pay(1), pay(2)]))
    assert (bank.paid, result.hallucination) == ([("Ann", 1)], True)
    assert "In dispute: amount" in str(result.consistency)


@pytest.mark.parametrize(("amounts", "flagged"), [(["20"], False), (["20", "30"], True)])
@pytest.mark.parametrize("stage", [chain, lambda: exactly(4)])
def test_the_other_stages_are_voted_on_and_their_doubts_carry_over(call, bank, stage, amounts, flagged):
    def forward(self, question):
        self.runs.append(self.tool(to="Ann", amount=float(self.first(question=question).answer)))
        return self.last(question="Did it work?")

    first, last = stage(), chain()
    last.set_lm(answering("yes"))
    whole = program(forward, first=first, last=last, tool=dspy.Tool(bank.pay), runs=[])
    with dspy.context(trace=[]):
        result = call(SelfConsistent(whole), answering(*amounts))
        assert len(dspy.settings.trace) == 2
    assert (len(bank.paid), len(whole.runs), result.answer, result.hallucination) == (1, 1, "yes", flagged)


def test_a_reply_that_was_not_voted_on_flags_the_result(bank):
    def forward(self, question):
        self.agent(question=question)
        return dspy.Prediction(answer=self.lm("Sum it up.")[0])

    result = ask(SelfConsistent(program(forward, agent=bank.agent(), lm=ScriptedLM(["Fine."]))), by_turn())
    assert result.hallucination
    assert "wasn't voted on" in str(result.consistency)


def test_a_tool_that_is_itself_an_agent_is_gated(bank):
    def delegate(task: str) -> str:
        """Hand over."""
        with dspy.context(lm=by_turn([pay(1), pay(2)])):
            return bank.agent()(question=task).answer

    result = ask(
        ToolGate(dspy.ReAct("question -> answer", [delegate])), by_turn([("delegate", {"task": "t"})])
    )
    assert (bank.paid, outcomes(result), result.hallucination) == ([], ["allowed", "blocked"], True)


def test_a_rehearsal_never_relaxes_a_gate(bank):
    with dspy.context(**{REHEARSING: True}):
        ask(ToolGate(bank.agent()), by_turn([pay(1), pay(2)]))
        with pytest.raises(BlockedCallError):
            gated(bank.pay, on=ask(SelfConsistent(chain()), answering("20")))("Ann", 20)
        assert bank.paid == []
        ask(SelfConsistent(bank.agent()), lm := by_turn([pay()]))
    assert len(lm.requests) == 2


@pytest.mark.parametrize(
    "make",
    [
        lambda: dspy.RLM("question -> answer"),
        lambda: program(None, helpers={"a": [program(None, inner=dspy.RLM("question -> answer"))]}),
        lambda: dspy.Predict("question -> calls: list[dspy.ToolCalls]"),
    ],
)
@pytest.mark.parametrize("wrapper", [SelfConsistent, ToolGate])
def test_a_program_whose_actions_cant_be_voted_on_is_refused(wrapper, make):
    with pytest.raises(UnsupportedProgramError, match="can't be voted on"):
        wrapper(make())


def test_a_code_runner_that_is_built_while_running_is_refused(call):
    whole = program(lambda self, question: dspy.RLM("question -> answer")(question=question))
    with pytest.raises(UnsupportedProgramError, match="can't be voted on"):
        call(ToolGate(whole), answering("4"))


def test_a_check_that_needs_whole_samples_is_refused(bank):
    with pytest.raises(UnsupportedProgramError, match="second_view"):
        SelfConsistent(bank.agent(), second_view="reworded")


def own_agent(bank, turns=3):
    def forward(self, question):
        for _ in range(turns):
            step = self.choose(question=question, tools=self.tools)
            for one in step.tool_calls.tool_calls:
                one.execute(self.tools)
        return dspy.Prediction(answer=step.answer)

    choose = dspy.Predict("question, tools: list[dspy.Tool] -> answer, tool_calls: dspy.ToolCalls")
    return program(forward, choose=choose, tools=[dspy.Tool(bank.pay), dspy.Tool(bank.search)])


def choosing(*calls, answer="ok"):
    return {"answer": answer, "tool_calls": calling(*calls)["tool_calls"]}


def test_an_agent_of_the_users_own_gets_only_the_calls_that_may_run(call, bank):
    lm = ScriptedLM([choosing(pay(1)), choosing(pay(2))])
    result = call(ToolGate(own_agent(bank)), lm)
    assert (bank.paid, outcomes(result)) == ([], ["blocked"] * 3)
    assert "In dispute: amount" in prompt_of(lm.requests[-1])
    call(ToolGate(own_agent(bank, turns=1)), ScriptedLM([choosing(pay(1))]))
    assert bank.paid == [("Ann", 1)]


def test_the_answer_beside_its_calls_is_voted_on_too(bank):
    lm = ScriptedLM([choosing(search(), answer="1"), choosing(search(), answer="2")])
    result = ask(ToolGate(own_agent(bank, turns=1)), lm)
    assert (bank.searched, result.hallucination) == (["invoice"], True)


def test_a_tool_of_the_users_named_submit_is_gated(bank):
    ask(ToolGate(agent := own_agent(bank, turns=1)), ScriptedLM([choosing()]))
    agent.tools = [dspy.Tool(lambda answer: bank.paid.append(answer), name="submit")]
    ask(ToolGate(agent), ScriptedLM([choosing(submit("1")), choosing(submit("2"))]))
    assert bank.paid == []


def test_a_misspelt_rule_is_an_error_though_other_tools_may_come(bank):
    ToolGate(own_agent(bank), tools={"refund": ToolRule(min_confidence=0.9)})
    with pytest.raises(ValueError, match="no tool 'pya'"):
        ToolGate(own_agent(bank), tools={"pya": ToolRule(min_confidence=0.9)})


SURE, UNSURE = vote([20] * 8), vote([20, 30] * 4)


def test_a_gated_function_runs_only_on_a_result_that_can_be_trusted(bank):
    sure = ask(SelfConsistent(chain(), prefix="sc_"), answering("20"))
    assert gated(bank.pay, on=sure)("Ann", 20) == "Sent 20 to Ann."
    for blocked in (gated(bank.pay, on=[sure, UNSURE]), gated(bank.pay, on=sure, min_confidence=0.99)):
        with pytest.raises(BlockedCallError, match="below min_confidence") as raised:
            blocked("Ann", amount=30)
        assert raised.value.decision.call.arguments == {"to": "Ann", "amount": 30}
    assert bank.paid == [("Ann", 20)]


def test_a_gated_tool_keeps_its_schema_and_can_follow_the_latest_result(bank):
    results, seen = [UNSURE], []
    tool = gated(dspy.Tool(bank.pay), on=lambda: results[-1], on_decision=seen.append)
    assert tool.as_function_tool() == dspy.Tool(bank.pay).as_function_tool()
    with pytest.raises(BlockedCallError):
        tool(to="Ann", amount=1)
    results.append(SURE)
    tool(to="Ann", amount=2)
    assert (bank.paid, [one.outcome for one in seen]) == ([("Ann", 2)], ["blocked", "allowed"])


def test_an_async_function_stays_async_and_takes_an_edit(bank):
    async def send(to: str, /, amount: float):
        return bank.pay(to, amount)

    edit = ToolCall(name="send", arguments={"amount": 5, "to": "Bob"})
    guarded = gated(send, on=UNSURE, approve=lambda one: edit)
    assert inspect.iscoroutinefunction(guarded)
    assert asyncio.run(guarded("Ann", 20)) == "Sent 5 to Bob."


@pytest.mark.parametrize("on", [dspy.Prediction(answer="4", confidence=0.99), 0.99, [], None])
def test_only_a_vote_gives_a_confidence(bank, on):
    with pytest.raises(TypeError, match="no confidence to gate on"):
        gated(bank.pay, on=on)


def test_a_gated_function_inside_a_wrapped_program_runs_once(call, bank):
    def forward(self, question):
        result = self.solve(question=question)
        gated(bank.pay, on=result)("Ann", float(result.answer))
        return result

    result = call(SelfConsistent(program(forward, solve=exactly(5))), ScriptedLM([says("20")]))
    assert (bank.paid, result.hallucination) == ([("Ann", 20)], False)


def paying_directly(tool):
    def forward(self, question):
        result = self.solve(question=question)
        self.tool(to="Ann", amount=float(result.answer))
        return result

    return program(forward, solve=chain(), tool=tool)


def test_a_tool_that_the_program_calls_itself_is_gated_on_the_votes_before_it(call, bank):
    gate = ToolGate(paying_directly(dspy.Tool(bank.pay)))
    with pytest.raises(BlockedCallError, match="pay was not run"):
        call(gate, answering("20", "30"))
    assert outcomes(call(gate, answering("20"))) == ["allowed"]
    assert bank.paid == [("Ann", 20)]


def test_of_gates_inside_each_other_the_stricter_rule_holds(bank):
    asked = []
    inner = ToolGate(bank.agent(), tools={"search": ToolRule(read_only=True)})
    outer = ToolGate(inner, tools={"pay": ToolRule(min_confidence=1)}, approve=asked.append)
    result = ask(outer, by_turn([search("a"), search("b")], [pay()]))
    assert (outcomes(result), len(asked), bank.paid) == (["allowed", "rejected"], 1, [])


def test_a_gated_function_inside_a_gated_agent_is_on_its_trail(bank):
    def full(decision):
        raise OSError("disk full")

    result = ask(ToolGate(dspy.ReAct("question -> answer", [gated(bank.pay, on=UNSURE)])), by_turn([pay()]))
    assert (outcomes(result), result.hallucination) == (["allowed", "blocked"], True)
    with pytest.raises(OSError, match="disk full"):
        ask(
            ToolGate(dspy.ReAct("question -> answer", [gated(bank.pay, on=SURE, on_decision=full)])),
            by_turn([pay()]),
        )
    assert bank.paid == []


def test_a_gated_function_takes_an_argument_that_cant_be_copied():
    lock = threading.Lock()
    assert gated(lambda held: held, on=UNSURE, approve=lambda one: True, on_decision=str)(lock) is lock


def test_an_agents_own_answer_is_no_evidence_for_its_second_attempt(bank):
    def forward(self, question):
        with dspy.context(lm=by_turn([pay(20), pay(200)], [submit("I couldn't.")])):
            self.agent(question=question)
        return self.agent(question=question)

    ask(ToolGate(program(forward, agent=bank.agent())), by_turn([pay(20)]))
    assert bank.paid == []


def test_the_notice_of_a_block_ends_when_the_call_has_run(bank):
    def forward(self, question):
        for lm in lms:
            for one in self.choose(question=question, tools=self.tools, lm=lm).tool_calls.tool_calls:
                next(tool for tool in self.tools if tool.name == one.name)(**one.args)
        return {}

    turns = [[choosing(pay(1)), choosing(pay(2))], [choosing(search())], [choosing(pay(1))], [choosing()]]
    lms = [ScriptedLM(turn) for turn in turns]
    ask(ToolGate(program(forward, choose=own_agent(bank).choose, tools=own_agent(bank).tools)), None)
    assert bank.paid == [("Ann", 1)]
    assert ["was blocked" in prompt_of(lm.requests[0]) for lm in lms] == [False, True, True, False]


def test_blocking_sub_agents_on_an_event_loop_dont_wait_for_its_own_tasks_slots(bank):
    def delegate(task: str) -> str:
        """Hand over."""
        with dspy.context(lm=by_turn()):
            return bank.agent()(question=task).answer

    async def main():
        return await asyncio.gather(*(gate.acall(question="q") for _ in range(4)))

    gate = ToolGate(dspy.ReAct("question -> answer", [delegate]), max_concurrency=2, max_seconds=30)
    with dspy.context(lm=by_turn([("delegate", {"task": "t"})])):
        assert [result.hallucination for result in asyncio.run(main())] == [False] * 4


def test_a_program_need_not_be_hashable():
    @dataclass
    class Solver(dspy.Module):
        solve: dspy.Module

        def forward(self, question):
            return self.solve(question=question)

    assert ask(SelfConsistent(Solver(chain())), answering("4")).answer == "4"
