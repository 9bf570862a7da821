import logging
import threading

import dspy
import pytest
from pydantic import BaseModel, Field

from sc_modules import Report, ToolGate, ToolRule, UnsupportedProgramError
from sc_modules.testing import Reply, ScriptedLM, calling
from tests.support.agents import Bank, by_turn, outcomes, pay, prompt_of, search, submit, turn_of
from tests.support.chat_server import choice, completion, logprobs
from tests.support.programs import ask


@pytest.fixture
def bank():
    return Bank()


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize("adapter", [None, dspy.ChatAdapter(), dspy.JSONAdapter()])
def test_an_agreed_call_runs_once_after_one_request(call, bank, native, adapter):
    lm = by_turn([pay(20), pay(20.0), pay(20, memo="")], batches=True, native_tools=native)
    with dspy.context(adapter=adapter):
        result = call(ToolGate(bank.agent()), lm)
    assert bank.paid == [("Ann", 20)]
    assert (result.answer, result.hallucination, result.termination_reason) == ("done", False, "submit")
    assert [(one.call.name, one.outcome, one.votes) for one in result.decisions] == [
        ("pay", "allowed", 6),
        ("submit", "allowed", 6),
    ]
    assert len(lm.requests) == result.consistency.cost.requests == result.consistency.cost.waves == 2
    assert Report.model_validate_json(result.consistency.model_dump_json()) == result.consistency


@pytest.mark.parametrize("native", [False, True])
def test_a_disputed_call_is_blocked_and_the_agent_is_told_why(call, bank, native, caplog):
    lm = by_turn([pay(20), pay(200)], native_tools=native)
    with caplog.at_level(logging.WARNING, "sc_modules.gate"):
        result = call(ToolGate(bank.agent()), lm)
    assert bank.paid == []
    assert (outcomes(result), result.hallucination) == (["blocked"], True)
    assert result.confidence == pytest.approx(2.4 / 6.4)
    assert result.decisions[0].disputed == ("amount",)
    told = prompt_of(lm.requests[-1])
    assert "In dispute: amount" in told
    assert "blocked by the gate" not in told
    turn = result.history.messages[0]["tool_calls"]
    assert turn.tool_calls[0].name == "pay"
    assert turn.tool_call_results.tool_call_results[0].is_error
    assert "free_text=['amount']" in caplog.text
    assert "200" not in caplog.text


def test_native_calls_over_http(server, bank):
    def respond(body):
        name, arguments = (
            ("submit", '{"answer": "ok"}') if body["messages"][-2]["role"] == "tool" else ("pay", None)
        )
        replies = []
        for at in range(body["n"]):
            written = arguments or ['{"to": "Ann", "amount": 20}', '{"amount": 20.0, "to": "Ann"}'][at % 2]
            calls = [{"id": f"id{at}", "type": "function", "function": {"name": name, "arguments": written}}]
            message = {"role": "assistant", "content": None, "tool_calls": calls}
            replies.append(choice(message=message, finish_reason="tool_calls"))
        return completion(replies)

    server.respond = respond
    result = ask(ToolGate(bank.agent()), server.lm("openai/gpt-4o", model_type="chat", api_key="none"))
    assert (bank.paid, result.answer, result.hallucination) == ([("Ann", 20)], "ok", False)
    assert [(body["n"], len(body["tools"])) for body in server.bodies] == [(6, 3), (6, 3)]


@pytest.mark.parametrize("engine", ["litellm", "lm15"])
def test_a_native_call_that_was_cut_off_never_runs(server, bank, engine):
    function = {"name": "pay", "arguments": '{"to": "Ann", "amount": 2'}
    message = {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]}
    cut_off = choice(message=message, finish_reason="length", logprobs=logprobs())
    server.respond = lambda body: completion([cut_off] * body.get("n", 1))
    lm = server.lm("openai/gpt-4o", model_type="chat", api_key="none", engine=engine)
    with pytest.raises(RuntimeError, match="cut off"):
        ask(ToolGate(bank.agent(), max_samples=5), lm)
    assert bank.paid == []


def test_one_dissent_is_outvoted_by_a_second_wave(bank):
    lm = by_turn([pay(200), *[pay(20)] * 15], batches=True)
    result = ask(ToolGate(bank.agent()), lm)
    assert bank.paid == [("Ann", 20)]
    assert (result.decisions[0].votes, result.decisions[0].samples, len(lm.requests)) == (10, 11, 3)


@pytest.mark.parametrize("to", ["ann", "Ann ", "Ann."])
def test_strings_must_match_exactly(bank, to):
    ask(ToolGate(bank.agent()), by_turn([pay(), pay(to=to)]))
    assert bank.paid == []


@pytest.mark.parametrize(
    ("rule", "memos", "runs"),
    [
        (ToolRule(), ["Rent", "rent."], False),
        (ToolRule(free_text="memo"), ["Rent", "rent."], True),
        (ToolRule(free_text="memo"), ["12", "13"], False),
        (ToolRule(ignore="memo"), ["12", "13"], True),
    ],
)
def test_an_argument_can_be_free_text_or_ignored(bank, rule, memos, runs):
    result = ask(ToolGate(bank.agent(), tools={"pay": rule}), by_turn([pay(memo=memo) for memo in memos]))
    assert len(bank.paid) == runs
    assert result.decisions[0].call.arguments["memo"] in memos


def test_a_search_runs_its_best_query_while_a_payment_stays_strict(bank):
    lm = by_turn([search("a"), search("b"), search("c"), search("b"), pay(), pay()], [pay(1), pay(2)])
    result = ask(ToolGate(bank.agent(), tools={"search": ToolRule(read_only=True)}), lm)
    assert (bank.searched, bank.paid, outcomes(result)) == (["b"], [], ["allowed", "blocked"])


@pytest.mark.parametrize(
    ("rule", "flagged"), [({}, True), ({"ignore": "query"}, False), ({"min_confidence": 0}, False)]
)
def test_the_result_is_flagged_if_a_step_that_it_relied_on_was(bank, rule, flagged):
    gate = ToolGate(bank.agent(), tools={"search": ToolRule(read_only=True, **rule)})
    result = ask(gate, by_turn([search("a"), search("b"), search("b")]))
    assert bank.searched == ["b"]
    assert (result.hallucination, result.confidence < 0.8) == (flagged, flagged)


def test_each_tool_has_its_own_threshold(bank):
    gate = ToolGate(bank.agent(), tools={"pay": ToolRule(min_confidence=0.9)})
    result = ask(gate, by_turn([search()], [pay()]))
    assert [one.samples for one in result.decisions] == [6, 12, 6]
    result = ask(gate, by_turn([pay(1), *[pay()] * 15]))
    assert (outcomes(result), result.hallucination, len(bank.paid)) == (["blocked"], True, 1)
    assert result.confidence < 0.8


def test_the_calls_of_a_turn_are_judged_one_by_one(call, bank):
    lm = by_turn([[search(), pay(amount), pay(5, "Bob"), submit("paid")] for amount in (20, 200)])
    result = call(ToolGate(bank.agent()), lm)
    assert (bank.searched, bank.paid) == (["invoice"], [])
    assert [one.outcome for one in result.decisions] == [
        "allowed",
        "blocked",
        "held back",
        "held back",
        "allowed",
    ]
    assert result.answer == "done"
    results = result.history.messages[0]["tool_calls"].tool_call_results.tool_call_results
    assert [(one.name, one.is_error) for one in results] == [
        ("search", False),
        ("pay", True),
        ("pay", True),
        ("submit", True),
    ]


def test_a_repeated_call_needs_its_own_support(bank):
    ask(ToolGate(bank.agent()), by_turn([[pay(), pay()], [pay(), pay()], [pay()]]))
    assert bank.paid == [("Ann", 20)]


def test_what_runs_is_never_a_blend(bank):
    lm = by_turn([pay(20, "Ann"), pay(20, "Bob"), pay(30, "Cy"), pay(40, "Cy"), pay(20, "Di"), pay(50, "Cy")])
    ask(ToolGate(bank.agent(), min_confidence=0), lm)
    assert len(bank.paid) == 1
    assert bank.paid != [("Cy", 20)]


@pytest.mark.parametrize(("answers", "flagged"), [(["0.5", "1/2", "0.50"], False), (["1", "2"], True)])
def test_the_answer_is_compared_as_one_and_never_blocked(bank, answers, flagged):
    result = ask(ToolGate(bank.agent()), by_turn([submit(one) for one in answers]))
    assert (result.answer in answers, result.hallucination) == (True, flagged)
    assert (result.decisions[0].outcome, result.consistency.answer) == ("allowed", result.answer)


def test_a_call_whose_thought_is_refuted_has_no_vote(bank):
    result = ask(
        ToolGate(bank.agent()), by_turn([calling(pay(50), thought="Three at 20 each is 3 * 20 = 50.")])
    )
    assert bank.paid == []
    assert "60" in result.decisions[0].reason


def test_failed_samples_count_against_a_call_until_a_retry_makes_them_good(bank):
    lm = by_turn([pay(), Reply("<next_thought>", "length")], [pay()])
    result = ask(ToolGate(bank.agent()), lm)
    assert (outcomes(result), bank.paid, result.hallucination) == (
        ["blocked", "allowed"],
        [("Ann", 20)],
        False,
    )


def test_an_agent_that_copies_its_blocked_call_never_gets_it_through(bank):
    retries = [[pay(20)], [pay(200)], [pay(30)], [pay(20, memo="now")]] * 4
    result = ask(ToolGate(bank.agent()), by_turn([pay(20), pay(200)], *retries, batches=True))
    assert (bank.paid, set(outcomes(result))) == ([], {"blocked"})
    assert "earlier votes stand" in result.decisions[1].reason


def test_new_evidence_starts_the_vote_afresh(bank):
    result = ask(ToolGate(bank.agent()), by_turn([pay(20), pay(200)], [search()], [pay(20)]))
    assert (bank.paid, result.hallucination) == ([("Ann", 20)], False)


def test_a_result_that_was_seen_before_is_no_evidence(bank):
    ask(ToolGate(bank.agent()), by_turn([search()], [pay(20), pay(200)], [search()], [pay(20)]))
    assert bank.paid == []


def test_another_payment_can_run_and_the_blocked_one_still_flags_the_result(bank):
    result = ask(ToolGate(bank.agent()), by_turn([pay(20), pay(200)], [pay(5, "Bob")]))
    assert (bank.paid, result.hallucination) == ([("Bob", 5)], True)


def test_a_disputed_choice_of_tool_is_not_settled_by_a_retry(bank):
    ask(ToolGate(bank.agent()), by_turn([pay(), search()], [pay()], [search()]))
    assert bank.paid == bank.searched == []


def test_a_turn_that_no_sample_survives_flags_the_result(call, bank):
    result = call(ToolGate(bank.agent()), by_turn(["gibberish"]))
    assert (result.termination_reason, result.hallucination) == ("forced_submit", True)


def test_the_models_error_is_raised_with_the_calls_that_ran(call, bank):
    with pytest.raises(dspy.LMAuthError) as raised:
        call(ToolGate(bank.agent()), by_turn([pay()], [dspy.LMAuthError("no")]))
    assert "let through: pay" in raised.value.__notes__[-1]


def test_only_the_answer_counts_once_the_turns_are_used_up(bank):
    lm = ScriptedLM(lambda request: calling(search()) if turn_of(request) == 0 else calling(pay(), submit()))
    result = ask(ToolGate(bank.agent(max_iters=1)), lm)
    assert ([one.call.name for one in result.decisions], bank.paid) == (["search", "submit"], [])


def test_every_decision_reaches_the_callback_before_the_tool_runs(call, bank):
    seen = []
    gate = ToolGate(bank.agent(), on_decision=lambda one: seen.append((one, len(bank.paid))))
    result = call(gate.deepcopy(), by_turn([pay(1), pay(2)], [search()], [pay()]))
    assert seen == list(zip(result.decisions, [0, 0, 0, 1], strict=True))


@pytest.mark.parametrize("error", [ValueError("disk full"), KeyError("x")])
def test_the_gates_own_error_is_never_swallowed(call, bank, error):
    def record(decision):
        raise error

    with pytest.raises(type(error)) as raised:
        call(ToolGate(bank.agent(), on_decision=record), by_turn([pay()]))
    assert (raised.value, bank.paid) == (error, [])


def test_the_caps_cover_the_whole_run(bank):
    lm = by_turn(*[[search(str(turn))] for turn in range(19)], batches=True, max_tokens=40)
    seen = []
    with pytest.raises(RuntimeError, match="max_total_tokens"):
        ask(ToolGate(bank.agent(), max_total_tokens=30_000, on_decision=seen.append), lm)
    assert 0 < len(bank.searched) < 19
    with pytest.raises(TimeoutError, match="max_seconds"):
        ask(
            ToolGate(bank.agent(), max_seconds=0.2),
            by_turn([Reply(calling(pay()), seconds=60)], batches=True),
        )
    assert bank.paid == []


def test_tools_run_in_the_callers_thread():
    def where() -> int:
        """Say where."""
        threads.append(threading.current_thread())

    threads = []
    ask(ToolGate(dspy.ReAct("question -> answer", [where])), by_turn([("where", {})]))
    assert threads == [threading.current_thread()]


def test_optimizers_see_only_the_turns_that_ran_as_proposed(bank):
    gate = ToolGate(bank.agent())
    with dspy.context(trace=[]):
        ask(gate, by_turn([pay(1), pay(2)], [search()]))
        trace = dspy.settings.trace
    assert [(step[0], step[2].tool_calls.tool_calls[0].name) for step in trace] == [
        (gate.program.react, "search"),
        (gate.program.react, "submit"),
    ]


def test_a_compiled_gate_saves_and_loads(bank, tmp_path):
    examples = [dspy.Example(question="q", answer="done").with_inputs("question")]
    with dspy.context(lm=by_turn([pay()])):
        compiled = dspy.BootstrapFewShot(lambda *_: True, max_labeled_demos=0).compile(
            ToolGate(bank.agent()), trainset=examples
        )
    assert bank.paid == [("Ann", 20)]
    assert len(compiled.program.react.demos) == 1
    compiled.save(tmp_path / "gate.json")
    (loaded := ToolGate(bank.agent())).load(tmp_path / "gate.json")
    assert len(loaded.program.react.demos) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tools": {"pya": ToolRule()}}, "no tool 'pya'. It has: pay, search"),
        ({"tools": {"pay": ToolRule(ignore="note")}}, "no argument 'note'. It has: to, amount, memo"),
        ({"tools": {"pay": 0.9}}, "ToolRule"),
        ({"tools": [ToolRule()]}, "ToolRule"),
        ({"approve": True}, "approve must be a function"),
        ({"approve_seconds": 0}, "approve_seconds"),
        ({"min_confidence": 80}, "min_confidence"),
    ],
)
def test_a_mistake_in_the_options_is_named(bank, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ToolGate(bank.agent(), **options)


def test_a_threshold_out_of_reach_gets_a_warning(bank):
    with pytest.warns(UserWarning, match="can never pass"):
        ToolGate(bank.agent(), tools={"pay": ToolRule(min_confidence=0.95)})


def test_an_output_with_one_of_our_names_is_refused_before_any_tool_runs(bank):
    with pytest.raises(UnsupportedProgramError, match="prefix"):
        ToolGate(dspy.ReAct("question -> answer, confidence", [bank.pay]))


@pytest.mark.parametrize("retry", [pay(20, memo="again"), pay(21)])
def test_changing_an_argument_doesnt_settle_whether_to_pay_at_all(bank, retry):
    ask(ToolGate(bank.agent()), by_turn([pay(), pay(), search()], [retry]))
    assert bank.paid == []


@pytest.mark.parametrize(
    "turns",
    [
        ([[pay(20), pay(50, "Bob")], [pay(200), pay(50, "Bob")]], [pay(50, "Bob")]),
        ([pay(20), pay(200)], [search()], [pay(20, "Bob")]),
        ([[pay(50, "Bob"), pay(20)], [pay(50, "Bob"), pay(200)]], [pay(20)]),
    ],
)
def test_a_payment_to_someone_else_neither_makes_good_a_blocked_one_nor_frees_it(bank, turns):
    result = ask(ToolGate(bank.agent()), by_turn(*turns))
    assert ([to for to, _ in bank.paid], result.hallucination) == (["Bob"], True)


def test_a_disputed_choice_to_do_nothing_flags_the_result(bank):
    result = ask(ToolGate(bank.agent()), by_turn([[], [], [], pay(), pay(), search()]))
    assert (result.termination_reason, result.hallucination, bank.paid) == ("forced_submit", True, [])


def test_an_agent_that_must_call_a_tool_still_does(bank):
    (agent := bank.agent()).react.update_config(tool_choice="required")
    ask(ToolGate(agent), by_turn([pay()], native_tools=True))
    assert bank.paid == [("Ann", 20)]


class Item(BaseModel):
    sku: str
    count: int = 1
    tags: list[str] = Field(default_factory=list)


ITEMS = [{"sku": "a"}, {"sku": "a", "count": 1, "tags": []}]


def test_a_records_defaults_split_neither_a_call_nor_an_answer():
    def order(items: list[Item]) -> str:
        """Order."""
        return "Ordered."

    signature = dspy.Signature({"question": dspy.InputField(), "reasoning": dspy.OutputField()})
    agent = dspy.ReAct(signature.append("item", dspy.OutputField(), Item), [order])
    answers = [("submit", {"reasoning": f"Way {at}.", "item": one}) for at, one in enumerate(ITEMS)]
    result = ask(ToolGate(agent), by_turn([("order", {"items": [one]}) for one in ITEMS], answers))
    assert ([one.votes for one in result.decisions], result.item) == ([6, 6], Item(sku="a"))
    assert Report.model_validate_json(result.consistency.model_dump_json()) == result.consistency
