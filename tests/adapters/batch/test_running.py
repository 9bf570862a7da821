import asyncio
import re
import threading

import dspy
import pytest
from dspy.clients.base_lm import GLOBAL_HISTORY

from sc_adapters.batch import BatchStoppedError, abatch
from sc_modules import Report, SelfConsistent, ToolGate
from sc_modules.testing import Reply, ScriptedLM
from tests.support.agents import Bank, by_turn, pay
from tests.support.chat_server import error
from tests.support.programs import answering, chain, exactly, says


def number_in(request):
    return int(re.search(r"q(\d+)\.", request.messages[-1].text)[1])


def echo(failing=(), failure="unparsable", **options):
    """Answers each row with its number."""
    return ScriptedLM(
        lambda request: failure if (at := number_in(request)) in failing else says(str(at)), **options
    )


def asked(lm):
    return set(map(number_in, lm.requests))


def test_each_row_gets_a_line_in_the_inputs_order(each_way):
    slow_first = ScriptedLM(
        lambda request: Reply(says(str(at := number_in(request))), seconds=0.05 * (at == 1))
    )
    summary = each_way.questions(4).run(slow_first)
    assert each_way.column("answer") == ["1", "2", "3", "4"]
    first = each_way.lines[0]
    assert list(first) == [
        "sc_row",
        "question",
        "reasoning",
        "answer",
        "confidence",
        "hallucination",
        "consistency",
        "sc_batch",
    ]
    reports = list(map(Report.model_validate, each_way.column("consistency")))
    assert (summary.answered, summary.failed, summary.requests) == (4, 0, len(slow_first.requests))
    assert summary.output_tokens == sum(report.cost.output_tokens for report in reports) > 0


def test_no_column_is_lost_to_an_output_even_in_a_failed_row(folder):
    names = ["Answer", "input_Answer", "confidence", "error", "reasoning", "sc_row", "sc_batch"]
    folder.write(f"question,{','.join(names)}\nq1.,a,b,c,d,e,f,g\nq2.,a,b,c,d,e,f,g\n").run(
        echo({2}), exactly(1)
    )
    kept = ["input_input_Answer", "input_Answer", *(f"input_{name}" for name in names[2:])]
    assert [[line[name] for name in kept] for line in folder.lines] == [list("abcdefg")] * 2
    assert folder.column("answer") == ["1", None]


def test_a_failed_row_is_flagged_paid_for_and_replaced_by_its_retry(each_way):
    lm = echo({2})
    summary = each_way.questions(3).run(lm, exactly(2))
    failed = each_way.lines[1]
    assert (failed["answer"], failed["confidence"], failed["hallucination"]) == (None, 0, True)
    assert failed["error"].startswith("AdapterParseError")
    assert (summary.failed, summary.requests, list(summary.errors.values())) == (1, len(lm.requests), [1])
    lm = echo()
    assert each_way.run(lm, exactly(2), retry=False).failed == 1
    assert not lm.requests
    summary = each_way.run(lm, exactly(2))
    assert (asked(lm), summary.resumed, summary.answered, summary.failed) == ({2}, 2, 3, 0)
    assert each_way.column("answer") == ["1", "2", "3"]


def test_neither_a_retry_nor_a_duplicate_is_served_from_the_cache(folder):
    program, cache = chain(), dspy.cache
    program.set_lm(echo({1}, cache=True))
    folder.write("question\nq1.\nq2.\nq2.\n").run(program=exactly(2, program), rows_at_once=1)
    assert [number_in(request) for request in program.get_lm().requests].count(2) == 4
    program.set_lm(echo(cache=True))
    folder.run(program=exactly(2, program))
    assert folder.column("answer") == ["1", "2", "2"]
    assert dspy.cache is cache


def test_dspy_keeps_nothing_of_the_rows(each_way):
    lm, module, before = echo(cache=True), exactly(2), len(GLOBAL_HISTORY)
    with dspy.track_usage() as usage:
        each_way.questions(3).run(lm, module)
    kept = lm.history, module.history, dspy.settings.trace, dspy.cache.memory_cache, usage.usage_data
    assert (list(map(len, kept)), len(GLOBAL_HISTORY)) == ([0] * 5, before)


def test_rows_run_side_by_side_up_to_the_limit(folder):
    together, under_way, most = threading.Barrier(3, timeout=30), set(), []

    def reply(request):
        under_way.add(number_in(request))
        most.append(len(under_way))
        together.wait()
        under_way.remove(number_in(request))
        return says("4")

    assert folder.questions(9).run(ScriptedLM(reply), exactly(1), rows_at_once=3).answered == 9
    assert max(most) == 3


def test_cells_become_the_types_that_the_signature_declares(folder):
    seen = []

    class Program(dspy.Module):
        def __init__(self):
            self.predict = chain()

        def forward(self, code: str, size: int, passages: list[str], hint: str | None, tone="dry"):
            seen.append((code, size, passages, hint, tone))
            return self.predict(question=code)

    content = 'Code,Size,passages,hint\n007,3,"[""a""]",\n,3,[],x\nc,"1,234",[],x\n'
    summary = folder.write(content).run(program=exactly(1, Program()))
    assert summary.notes == ("No column holds the optional input 'tone'.",)
    assert seen == [("007", 3, ["a"], None, "dry")]
    assert "no value for 'code'" in folder.column("error")[1]
    assert "'size' can't be \"1,234\"" in folder.column("error")[2]


def test_a_missing_value_is_never_asked(folder):
    content = '{"question": NaN}\n{"question": " "}\n{}\n{"question": 1.10}'
    summary = folder.write(content, "in.jsonl").run(lm := answering("4"), exactly(1))
    assert (summary.failed, len(lm.requests)) == (3, 1)
    assert "1.10" in lm.requests[0].messages[-1].text


def test_a_wrong_key_stops_the_batch_and_mending_it_resumes(each_way, server):
    agreeing, server.respond = server.respond, lambda body: error(401, "Bad key")
    with pytest.raises(BatchStoppedError, match="Bad key") as stop:
        each_way.questions(14).run(server.lm(api_key="wrong-key"), exactly(1), rows_at_once=2)
    assert 10 <= stop.value.summary.failed == len(each_way.lines) <= 11
    server.respond = agreeing
    assert each_way.run(server.lm(api_key="right-key"), exactly(1)).answered == len(each_way.lines) == 14


def test_a_server_that_dies_stops_the_batch(folder):
    dying = echo(range(3, 100), dspy.LMServerError("Gone"))
    with pytest.raises(BatchStoppedError, match="Gone") as stop:
        folder.questions(50).run(dying, exactly(1), rows_at_once=1)
    assert (stop.value.summary.answered, stop.value.summary.remaining) == (2, 38)


def test_rows_that_always_fail_hold_up_no_others(folder):
    lm = echo(range(1, 16), dspy.LMServerError("Not this row"))
    with pytest.raises(BatchStoppedError):
        folder.questions(18).run(lm, exactly(1), rows_at_once=1)
    assert folder.run(lm, exactly(1), rows_at_once=1).answered == 3
    assert (
        folder.run(
            echo(range(1, 15), dspy.LMServerError("Not this row")), exactly(1), rows_at_once=1
        ).answered
        == 4
    )


def test_a_vote_that_an_outage_cut_short_is_retried_and_not_left_flagged(folder):
    dying = answering("4", "5", *[dspy.LMAuthError("Expired")] * 50)
    assert folder.questions(1).run(dying, SelfConsistent(chain())).failed == 1
    assert "Expired" in folder.lines[0]["error"]


@pytest.mark.parametrize(("model", "is_priced"), [("hosted_vllm/m", False), ("openai/gpt-4o-mini", True)])
@pytest.mark.parametrize("engine", ["litellm", "lm15"])
def test_money_is_what_dspy_would_say(folder, server, model, is_priced, engine):
    lm = server.lm(model, model_type="chat", api_key="a-key", engine=engine)
    with dspy.context(lm=lm):
        exactly(2)(question="q")
    priced = sum(entry["cost"] or 0 for entry in lm.history)
    summary = folder.questions(2).run(lm, exactly(2))
    assert (summary.dollars or 0) == pytest.approx(2 * priced)
    assert ("$" in str(summary)) == is_priced


def test_cancelling_keeps_what_is_done_and_stops_the_rest(folder):
    stalled = asyncio.Event()

    def reply(request):
        if is_third := number_in(request) == 3:
            stalled.set()
        return Reply(says("4"), seconds=600 * is_third)

    async def cancelled():
        with dspy.context(lm=ScriptedLM(reply)):
            task = asyncio.create_task(abatch(exactly(1), folder.file, folder.out, rows_at_once=1))
        await stalled.wait()
        task.cancel()
        await asyncio.wait([task, *asyncio.all_tasks() - {asyncio.current_task()}])

    folder.questions(4)
    asyncio.run(cancelled())
    folder.run(lm := echo(), exactly(1))
    assert asked(lm) == {3, 4}


@pytest.mark.parametrize("wrapper", [SelfConsistent, ToolGate])
def test_an_agent_acts_once_a_row_and_not_again_on_resuming(each_way, wrapper):
    bank = Bank()
    for _ in range(2):
        summary = each_way.write("question,history\nPay Ann.,kept\n").run(
            by_turn([pay()]), wrapper(bank.agent())
        )
    (line,) = each_way.lines
    assert (bank.paid, summary.resumed, line["answer"]) == ([("Ann", 20)], 1, "done")
    assert line["input_history"] == "kept"


def test_a_failure_isnt_written_under_the_programs_own_error(folder):
    folder.write("log,id\n,1\n").run(program=dspy.Predict("log -> error"))
    assert (folder.lines[0]["error"], folder.lines[0]["sc_error"][:11]) == (None, "BadRowError")


def test_columns_that_would_get_one_name_are_both_kept(folder):
    folder.write("q,a,input_a\n,1,2\n").run(program=dspy.Predict("q -> a, input_a"))
    assert [folder.lines[0][name] for name in folder.lines[0]["sc_batch"]["renamed"].values()] == ["1", "2"]


def test_an_empty_list_is_no_question_and_running_again_isnt_advised(folder):
    summary = folder.write('{"question": []}\n{"question": "q"}', "in.jsonl").run()
    assert (summary.answered, summary.failed, "Run it again" in str(summary)) == (1, 1, False)


def test_a_list_as_pandas_writes_it_reaches_the_program_as_a_list(folder):
    program = dspy.ChainOfThought("options: list[str] -> answer", rationale_field_type=str)
    folder.write("options\n['x', 'y']\n").run(lm := answering("4"), program)
    assert '["x", "y"]' in repr(lm.requests[0])


class Labelling(dspy.Module):
    def __init__(self):
        self.solve = chain()

    def forward(self, question, is_strict=True, depth=1):
        return dspy.Prediction(label=self.solve(question=question).answer, given=repr((is_strict, depth)))


def test_a_failed_rows_column_never_passes_for_an_output_that_only_forward_knows(folder):
    folder.write('{"question": "", "label": 1.10}\n{"question": "q", "label": 2}', "in.jsonl")
    for retry in (True, False):
        folder.run(program=Labelling(), rows_at_once=1, retry=retry)
        assert (folder.column("label"), folder.column("input_label")) == ([None, "4"], [1.1, 2])
        assert '"input_label": 1.10,' in folder.out.read_text()


def test_a_parameter_with_no_annotation_takes_the_type_of_its_default(folder):
    folder.write("question,is_strict,depth\nq,FALSE,5\n").run(program=Labelling())
    assert folder.column("given") == ["(False, 5)"]
