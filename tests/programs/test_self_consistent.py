import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import dspy
import pydantic
import pytest
from dspy.utils import DummyLM

from sc_modules import ByKey, Report, SelfConsistent, UnsupportedProgramError, UnusableReplyError
from sc_modules.testing import Reply, ScriptedLM
from tests.support.programs import answering, ask, chain, exactly, failures, program, says, votes


def test_the_majority_wins_with_its_own_rationale(call):
    result = call(exactly(5), answering("1.5", "15", "1.5", "1.5", "1.5"))
    assert (result.answer, result.reasoning, votes(result)) == ("1.5", "So it is 1.5.", [4, 1])
    assert 0.5 < result.confidence < ask(exactly(5), answering("1.5")).confidence
    assert list(result.keys()) == ["reasoning", "answer", "confidence", "hallucination", "consistency"]


def test_a_named_rule_ends_the_vote(call):
    report = call(SelfConsistent(chain(), stop="consol"), answering(*"AABAAC")).consistency
    assert (len(report.samples), report.cost.waves, report.stopped) == (5, 2, "settled")


def test_effort_buys_more_samples():
    modules = (SelfConsistent(chain(), effort=effort) for effort in (1, 3))
    assert [votes(ask(module, answering("A"))) for module in modules] == [[3], [7]]


def test_a_tie_is_flagged(call):
    assert call(SelfConsistent(chain()), answering("A", "B")).hallucination


def test_the_flag_is_exactly_confidence_below_the_threshold():
    chance = ask(exactly(8), answering("A")).confidence
    for threshold, flagged in ((chance, False), (chance + 1e-9, True)):
        result = ask(exactly(8, min_confidence=threshold), answering("A"))
        assert (result.confidence, result.hallucination) == (chance, flagged)


def test_one_sample_never_passes_by_default():
    assert ask(SelfConsistent(chain(), max_samples=1), answering("A")).hallucination


def test_the_report_is_frozen_and_round_trips():
    report = ask(exactly(3), answering("A", RuntimeError("down"))).consistency
    assert Report.model_validate_json(report.model_dump_json()) == report
    with pytest.raises(pydantic.ValidationError):
        report.confidence = 1


@pytest.mark.parametrize("adapter", [dspy.XMLAdapter(), dspy.ChatAdapter(), dspy.JSONAdapter()])
def test_the_prompt_is_the_bare_programs(call, adapter):
    lm, bare = answering("A"), chain()
    bare.predict.demos = [dspy.Example(question="d", reasoning="r", answer="a")]
    with dspy.context(adapter=adapter):
        call(bare, lm)
        assert call(exactly(2, bare), lm).answer == "A"
    assert {(request.system, request.messages) for request in lm.requests} == {
        (lm.requests[0].system, lm.requests[0].messages)
    }


def test_dspys_own_dummy_model_works(call):
    assert votes(call(exactly(3), DummyLM([says("A"), says("B"), says("A")]))) == [2, 1]


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        (RuntimeError("down"), "error"),
        (Reply(says("A"), finish_reason="length"), "cut off"),
        (Reply(says("A"), finish_reason="content_filter"), "refused"),
        (says("I cannot help with that."), "refused"),
        (says(""), "no answer"),
    ],
)
def test_one_survivor_of_eight_is_flagged(call, line, kind):
    result = call(exactly(8), ScriptedLM([line] * 7 + [says("B")]))
    assert (result.answer, failures(result)) == ("B", [kind] * 7)
    assert 0 < result.confidence < 0.2


def test_a_second_try_at_parsing_is_counted():
    lm = ScriptedLM(lambda request: says("A") if "JSON object" in request.system else Reply("no tags"))
    result = ask(exactly(3), lm)
    assert (votes(result), result.consistency.cost.requests) == ([3], 6)


def test_when_nothing_parses_dspys_own_error_is_raised(call):
    with pytest.raises(dspy.AdapterParseError):
        call(exactly(3), ScriptedLM(["no tags"]))


def test_when_everything_is_cut_off_the_error_names_max_tokens():
    with pytest.raises(UnusableReplyError, match="max_tokens"):
        ask(exactly(3), answering("A", max_tokens=2))


def test_a_programs_own_error_is_raised_as_it_is():
    with pytest.raises(ZeroDivisionError):
        ask(exactly(3, program(lambda self, question: 1 / 0)), answering("A"))


def test_unanimous_refusal_has_no_confidence():
    result = ask(exactly(5), answering("I'm sorry, I can't help with that."))
    assert (result.confidence, result.hallucination) == (0, True)


@pytest.mark.parametrize("line", [RuntimeError("down"), Reply("no tags")])
def test_a_fallback_for_a_failed_call_has_no_vote(line):
    def forward(self, question):
        try:
            return self.solve(question=question)
        except Exception:
            return dspy.Prediction(answer="unknown")

    with pytest.raises(dspy.DSPyError):
        ask(exactly(5, program(forward, solve=chain())), ScriptedLM([line]))


@pytest.mark.parametrize("stage", [chain, lambda: exactly(2)])
def test_another_calls_success_does_not_make_a_failure_good(stage):
    def forward(self, question):
        try:
            answer = self.solve(question="hard").answer
        except Exception:
            answer = "unknown"
        return dspy.Prediction(answer=answer, topic=self.solve(question="easy").answer)

    lm = ScriptedLM(
        lambda request: says("A") if "easy" in request.messages[-1].text else RuntimeError("down")
    )
    with pytest.raises(dspy.LMError, match="down"):
        ask(exactly(3, program(forward, solve=stage())), lm)


def test_the_same_call_on_another_model_makes_a_failure_good():
    def forward(self, question):
        try:
            return self.solve(question=question)
        except dspy.LMError:
            return self.solve(question=question, lm=answering("A"))

    assert votes(ask(exactly(3, program(forward, solve=chain())), answering(RuntimeError("down")))) == [3]


def test_a_bug_in_the_program_costs_one_wave():
    lm, buggy = (
        answering("A"),
        program(lambda self, question: self.solve(question=question).anser, solve=chain()),
    )
    with pytest.raises(AttributeError, match="anser"):
        ask(SelfConsistent(buggy), lm)
    assert len(lm.requests) == 2


def test_a_wrong_name_among_several_models_is_raised_at_once():
    typo = ScriptedLM([dspy.lm15.UnsupportedModelError("no such model")])
    with pytest.raises(dspy.LMUnsupportedModelError):
        ask(SelfConsistent(chain(), lms=[answering("A"), typo]), None)
    assert len(typo.requests) == 1


def test_a_threshold_out_of_reach_gets_a_warning():
    with pytest.warns(UserWarning, match="score 0.980"):
        SelfConsistent(chain(), min_confidence=0.99)


def test_samples_are_spread_over_models(call):
    one, other = answering("A", model="x/one"), answering("B", model="x/other")
    pinned = chain()
    pinned.set_lm(answering("C"))
    result = call(exactly(4, pinned, lms=[one, other]), None)
    assert [sample.model for sample in result.consistency.samples] == ["x/one", "x/other"] * 2
    assert result.hallucination


def test_the_seams_take_a_users_own_parts():
    class AtOnce:
        def more(self, tally):
            return 0 if tally.samples else 3

    class Longest:
        def weigh(self, samples):
            return [len(sample.answer["answer"]) ** 2 for sample in samples]

    module = SelfConsistent(chain(), compare=ByKey(lambda answer: answer[0]), voter=Longest(), stop=AtOnce())
    result = ask(module, answering("a1", "a2", "b12345"))
    assert (result.answer, votes(result)) == ("b12345", [1, 2])


def echoing():
    return ScriptedLM(
        lambda request: Reply(says(request.messages[-1].text.split()[1]), seconds=0.01), batches=True
    )


def test_one_instance_serves_many_threads():
    module, lm = exactly(4, max_concurrency=3), echoing()
    with ThreadPoolExecutor(12) as pool:
        results = list(pool.map(lambda i: ask(module, lm, question=str(i)), range(40)))
    assert [(result.answer, votes(result)) for result in results] == [(str(i), [4]) for i in range(40)]


def test_one_instance_serves_many_tasks():
    module = exactly(4, max_concurrency=3)

    async def main():
        with dspy.context(lm=echoing()):
            return await asyncio.gather(*(module.acall(question=str(i)) for i in range(40)))

    assert [(result.answer, votes(result)) for result in asyncio.run(main())] == [
        (str(i), [4]) for i in range(40)
    ]


def test_an_async_program_may_make_a_blocking_call():
    class Mixed(dspy.Module):
        def __init__(self):
            self.solve = chain()

        async def aforward(self, question):
            await self.solve.acall(question=question)
            return self.solve(question=question)

    with dspy.context(lm=echoing()):
        assert votes(asyncio.run(exactly(3, Mixed(), max_concurrency=1).acall(question="7"))) == [3]


def test_a_sample_cannot_change_anothers_inputs():
    def forward(self, notes):
        notes.append("mine")
        return self.solve(question=str(len(notes)))

    notes = []
    assert votes(ask(exactly(4, program(forward, solve=chain())), echoing(), notes=notes)) == [4]
    assert notes == []


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"max_samples": 0}, "max_samples"),
        ({"max_samples": 10**9}, "max_samples"),
        ({"max_samples": True}, "max_samples"),
        ({"max_samples": "4"}, "max_samples"),
        ({"min_samples": 20}, "min_samples=20 is above max_samples=16"),
        ({"min_confidence": 80}, "min_confidence"),
        ({"min_confidence": float("nan")}, "min_confidence"),
        ({"temperature": 0}, "temperature"),
        ({"fields": []}, "fields"),
        ({"fields": "anwser"}, "no output 'anwser'. It has: reasoning, answer"),
        ({"lms": ["openai/gpt-4o"]}, "lms"),
        ({"max_seconds": -1}, "max_seconds"),
        ({"max_concurrency": 0}, "max_concurrency"),
        ({"voter": len}, "voter"),
        ({"prefix": "_"}, "prefix"),
        ({"backtrack": "always"}, "backtrack"),
        ({"stop": "never"}, "stop"),
        ({"stop": "esc", "effort": 2}, "effort"),
        ({"second_view": "other"}, "second_view"),
        ({"max_backtracks": -1}, "max_backtracks"),
        ({"verifiers": "spelling"}, "verifiers"),
        ({"verifiers": "entailment", "check_steps": False}, "verifiers"),
        ({"sources": "context"}, "sources"),
        ({"rationale": "working"}, "rationale"),
    ],
)
def test_a_nonsensical_option_is_named_in_one_line(options, named):
    with pytest.raises(ValueError, match=named) as raised:
        SelfConsistent(chain(), **options)
    assert "\n" not in str(raised.value)


def test_only_modules_can_be_wrapped():
    with pytest.raises(TypeError, match="not the class Predict"):
        SelfConsistent(dspy.Predict)


def test_a_misnamed_input_is_an_error_before_any_request():
    lm = answering("A")
    with pytest.raises(TypeError, match="'question' is missing"):
        ask(exactly(3), lm, query="q")
    assert not lm.requests


def test_no_model_is_one_error():
    with pytest.raises(ValueError, match="No LM is loaded"):
        ask(exactly(3), None)


def test_dspys_warnings_come_once_a_call(caplog):
    ask(exactly(5), answering("A"), question="q", extra="x")
    assert caplog.text.count("not in signature") == 1


def test_an_output_named_confidence_needs_a_prefix():
    own = dspy.Predict("question -> answer, confidence: float")
    lm = ScriptedLM([{"answer": "A", "confidence": 0.1}])
    with pytest.raises(UnsupportedProgramError, match="prefix"):
        SelfConsistent(own)
    with pytest.raises(UnsupportedProgramError, match="prefix"):
        ask(exactly(3, program(lambda self, question: self.own(question=question), own=own)), lm)
    result = ask(exactly(3, own, prefix="sc_"), lm)
    assert (result.confidence, result.sc_confidence > 0.7, result.sc_hallucination) == (0.1, True, False)


def test_an_exit_in_one_sample_ends_the_call():
    def forward(self, question):
        result = self.solve(question=question)
        return sys.exit(3) if result.answer == "B" else result

    with pytest.raises(SystemExit):
        ask(exactly(3, program(forward, solve=chain())), answering("A", "A", "B"))
