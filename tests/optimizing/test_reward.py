from enum import Enum

import dspy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from sc_modules import Exact, LanguageJudge, MetricError, Report, vote
from sc_modules.core.report import Cost
from sc_modules.optimizing import Reward, one_sample
from sc_modules.testing import ScriptedLM
from tests.optimizing.tasks import HALL, SEATS, SLIPPED, SOUND, TwoStages, output_names, slipping
from tests.support.programs import answering, ask, chain, exactly, says

FOUR = dspy.Example(question="q", answer="4").with_inputs("question")
REPORT = vote(["4", "4"])
CHANCES, TOKENS, WEIGHTS = st.floats(0, 1), st.integers(0, 10**9), st.floats(0, 0.249)


def claiming(answer, confidence, tokens=0):
    report: Report = REPORT.model_copy(update={"cost": Cost(output_tokens=tokens), "samples": ()})
    return dspy.Prediction(answer=answer, confidence=confidence, consistency=report)


def run(module, lm, question=HALL):
    with dspy.context(trace=[]):
        return ask(module, lm, question=question), dspy.settings.trace


def feedback(result, trace, stage=-1, reward=None):
    return (reward or Reward())(SEATS, result, trace, "name", [trace[stage]]).feedback


def test_the_score_is_the_formula():
    assert Reward()(FOUR, claiming("four", 0.9, 6000)) == pytest.approx(0.7 + 0.2 * 0.99 + 0.1 / 4)
    assert Reward()(FOUR, claiming("5", 0.9, 6000)) == pytest.approx(0.2 * 0.19)


@given(WEIGHTS, WEIGHTS, CHANCES, CHANCES, TOKENS, TOKENS)
def test_a_right_answer_always_outscores_a_wrong_one(calibration, cost, ours, theirs, spent, saved):
    reward = Reward(calibration=calibration, cost=cost)
    assert (
        1 + 1e-9 >= reward(FOUR, claiming("4", ours, spent)) > reward(FOUR, claiming("5", theirs, saved)) >= 0
    )


@given(CHANCES, st.none() | CHANCES | st.sampled_from([7, "high", float("nan")]), CHANCES)
def test_neither_a_false_confidence_nor_worse_answers_pay(chance, claimed, share):
    def expected(accuracy, confidence):
        right, wrong = (Reward()(FOUR, claiming(answer, confidence)) for answer in "45")
        return accuracy * right + (1 - accuracy) * wrong

    assert (
        expected(chance, chance) >= max(expected(chance, claimed), expected(share * chance, claimed)) - 1e-12
    )


@pytest.mark.parametrize("make", [lambda **cache: ScriptedLM([SOUND], batches=True, **cache), slipping])
def test_a_cached_call_is_no_cheaper(make):
    lm = make(cache=True)
    fresh, cached = (ask(exactly(3), lm, question=HALL) for _ in range(2))
    assert cached.consistency.cost.requests == 0
    assert Reward()(SEATS, cached) == Reward()(SEATS, fresh)
    spent = fresh.consistency.cost.input_tokens + fresh.consistency.cost.output_tokens
    thrift = (Reward(calibration=0, tokens=spent)(SEATS, cached) - 0.9) / 0.1
    assert thrift == pytest.approx(0.5, abs=0.005)


def test_a_label_that_is_named_like_the_verdict_is_graded_only_if_the_program_wrote_it():
    example = FOUR.copy(confidence="high", hallucination=True).with_inputs("question")
    lm = ScriptedLM([{"answer": "4", "hallucination": False}])
    plain = ask(exactly(8, dspy.Predict("question -> answer")), lm)
    detector = ask(exactly(8, dspy.Predict("question -> answer, hallucination: bool"), prefix="sc_"), lm)
    assert [Reward()(example, result, trace=[]) for result in (plain, detector)] == [True, False]


def test_a_prefixed_verdict_is_not_mistaken_for_the_programs_own_confidence():
    lm = ScriptedLM([{"answer": answer, "confidence": 1.0} for answer in "556"])
    result = ask(exactly(3, dspy.Predict("question -> answer, confidence: float"), prefix="sc_"), lm)
    wanted = pytest.approx(0.2 * (1 - result.sc_confidence**2))
    assert Reward()(FOUR, result) == wanted
    assert Reward()(FOUR, result.without("sc_consistency")) == wanted
    assert Reward(prefix="sc_")(FOUR, result.without("sc_consistency", "sc_hallucination")) == wanted


@pytest.mark.parametrize(
    ("prediction", "score"),
    [
        (dspy.Prediction(answer="4", confidence=0.5, hallucination=True, decisions=[]), 0.85),
        (dspy.Prediction(answer="4"), 0.9),
        ({"answer": 4}, 0.9),
        (dspy.Prediction(answer="5"), 0),
        (dspy.Prediction(), 0),
        (None, 0),
    ],
)
def test_a_prediction_needs_no_report(prediction, score):
    assert Reward()(FOUR, prediction) == pytest.approx(score)
    told = Reward()(FOUR, prediction, [], "name", [])
    assert (told.score, "is right" in told.feedback) == (pytest.approx(score), score > 0)


class Colour(Enum):
    RED = "red"


class Point(BaseModel):
    x: int


@pytest.mark.parametrize(
    ("labels", "outputs", "is_right"),
    [
        ({"answer": "0.5"}, {"answer": "1/2"}, True),
        ({"answer": "True"}, {"answer": True}, True),
        ({"answer": "True"}, {"answer": False}, False),
        ({"answer": "red"}, {"answer": Colour.RED}, True),
        ({"answer": {"x": 1}}, {"answer": Point(x=1)}, True),
        ({"answer": {"x": 2}}, {"answer": Point(x=1)}, False),
        ({"answer": "4", "reasoning": "So", "id": 7}, {"answer": "4", "reasoning": "Hence"}, True),
        ({"answer": "4", "unit": "kg"}, {"answer": "4", "unit": "m"}, False),
        ({"zip": "01234"}, {"zip": "1234"}, False),
    ],
)
def test_by_default_every_labelled_output_must_be_equivalent(labels, outputs, is_right):
    example = dspy.Example(question="q", **labels).with_inputs("question")
    assert Reward()(example, dspy.Prediction(outputs), []) is is_right


def test_mistakes_are_named():
    with pytest.raises(MetricError, match="no label for any of the outputs"):
        Reward()(FOUR, dspy.Prediction(label="4"))
    with pytest.raises(MetricError, match="metric_threshold"):
        Reward(lambda example, prediction: 0.6)(FOUR, claiming("4", 1))
    for options in ({"calibration": 0.4}, {"cost": -1}, {"cost": float("nan")}, {"tokens": 0}):
        with pytest.raises(ValueError, match=next(iter(options))):
            Reward(**options)


def test_a_metric_written_for_gepa_keeps_its_feedback():
    def metric(gold, pred, trace, pred_name, pred_trace):
        return dspy.Prediction(score=0.6, feedback="Name the unit.")

    told = Reward(metric, metric_threshold=0.5, feedback=True)(FOUR, dspy.Prediction(answer="5"))
    assert (told.score, told.feedback) == (pytest.approx(0.9), "The final answer is right.\nName the unit.")


@pytest.mark.parametrize("module", [exactly(2, backtrack=False), exactly(2, check_steps=False), chain()])
def test_a_right_answer_by_a_wrong_step_is_no_demo(module):
    assert Reward()(SEATS, *run(module, ScriptedLM([SOUND]))) is True
    assert Reward()(SEATS, *run(module, ScriptedLM([SLIPPED | {"answer": "1077"}]))) is False


def test_at_one_sample_a_wrong_answer_earns_nothing_for_its_low_confidence():
    with one_sample():
        for lm in (ScriptedLM([SLIPPED]), answering("5")):
            result, trace = run(exactly(4), lm)
            assert Reward()(SEATS, result) == 0
            assert "confidence" not in feedback(result, trace)


@pytest.mark.parametrize("drops_the_verdict", [False, True])
def test_feedback_names_the_wrong_step_and_why(drops_the_verdict):
    result, trace = run(exactly(2, backtrack=False), ScriptedLM([SLIPPED]))
    result = dspy.Prediction(answer=result.answer) if drops_the_verdict else result
    text = feedback(result, trace)
    assert "it gave answer = 1067, and answer = 1077 was expected" in text
    assert 'Step 2 is refuted: "That is 23 * 47 = 1071 seats." (23 * 47 is 1081, not 1071).' in text


def test_feedback_names_rivals_and_lost_samples():
    misread = {"reasoning": "There are 20 * 47 = 940 seats.", "answer": "940"}
    lm = ScriptedLM([misread, misread, misread, misread, SOUND, SLIPPED], batches=True)
    result, trace = run(exactly(6, backtrack=False, voter="majority"), lm)
    text = feedback(result, trace)
    assert "4 of 6 samples voted for it." in text
    assert '1 sample gave answer = 1077, as expected, by reasoning: "There are 20 + 3 = 23 rows.' in text
    assert "1 other sample had no vote (refuted)" in text
    assert Reward()(SEATS, result, trace, "name", trace).score == Reward()(SEATS, result)


@pytest.mark.parametrize("backtrack", [False, True])
def test_feedback_blames_the_stage_that_slipped(backtrack):
    def reply(request):
        if "draft" in output_names(request):
            return {"reasoning": "There are 20 + 3 = 23 rows.", "draft": "23"}
        if "already worked out" in request.messages[-1].text:
            return {"reasoning": "That is 23 * 47 = 1081 seats.\nSo 1081 - 4 = 1077.", "answer": "1077"}
        return {
            "reasoning": "Count the seats.\nThat is 23 * 47 = 1071.\nSo 1071 - 4 = 1067.",
            "answer": "1067",
        }

    result, trace = run(exactly(1, TwoStages(), backtrack=backtrack), ScriptedLM(reply))
    first, second = feedback(result, trace, 0), feedback(result, trace, 1)
    assert "no fault in its 1 step" in first
    if backtrack:
        assert "backtrack" not in first
        assert 'backtrack from "That is 23 * 47 = 1071."' in second
        assert "repaired, giving answer = 1077" in second
    else:
        assert "written by another stage" in first
        assert "Step 2 is refuted" in second
        assert "another stage" not in second


def test_feedback_stays_short_however_much_was_written():
    replies = [{"reasoning": f"{'Well. ' * 50}So {n}.", "answer": f"{n} {'x' * 900}"} for n in range(16)]
    result, trace = run(exactly(16, compare=Exact()), ScriptedLM(replies, batches=True))
    assert len(feedback(result, trace)) < 2000


def test_a_cached_judge_is_no_cheaper():
    lm = ScriptedLM([says("4") | {"explanation": "None is.", "first_wrong_step": 0}], cache=True)
    module = exactly(2, verifiers=[LanguageJudge()])
    fresh, cached = (ask(module, lm) for _ in range(2))
    assert cached.consistency.cost.cached_replies > 2
    assert Reward()(FOUR, cached) == Reward()(FOUR, fresh)
