import dspy
import pytest

from sc_modules import SelfConsistent
from sc_modules.testing import Reply, ScriptedLM
from tests.support.programs import answering, ask, chain, exactly, says, votes


@pytest.mark.parametrize(
    ("second", "flagged"), [("444", False), ("445", False), ("455", True), ("555", True)]
)
def test_a_unanimous_answer_passes_only_if_another_model_mostly_agrees(call, second, flagged):
    result = call(exactly(5, second_view=answering(*second)), answering("4"))
    assert (result.answer, votes(result), result.hallucination) == ("4", [5], flagged)
    assert (len(result.consistency.second_view), result.consistency.cost.requests) == (3, 8)
    assert ("In the second view" in str(result.consistency)) == flagged


def test_a_second_view_never_adds_confidence():
    alone, seconded = (ask(exactly(3, second_view=view), answering("4")) for view in (None, answering("4")))
    assert alone.confidence == seconded.confidence


def test_a_tie_costs_no_second_view():
    other = answering("4")
    assert ask(exactly(2, second_view=other), answering("4", "5")).hallucination
    assert not other.requests


def swayed(request):
    asked = request.messages[-1].text
    return (
        {"reworded": "In other words?"}
        if "<original>" in asked
        else says("5" if "other words" in asked else "4")
    )


@pytest.mark.parametrize(
    "view", ["reworded", lambda inputs: {"question": f"In other words, {inputs['question']}"}]
)
def test_an_answer_that_depends_on_the_wording_is_flagged(call, view):
    result = call(exactly(5, second_view=view), ScriptedLM(swayed))
    assert (result.answer, result.hallucination) == ("4", True)
    assert [sample.answer["answer"] for sample in result.consistency.second_view] == ["5"] * 3


@pytest.mark.parametrize(
    "options",
    [
        {"second_view": answering(RuntimeError("down"))},
        {"second_view": "reworded"},
        {"second_view": lambda inputs: inputs},
        {"second_view": answering(Reply(says("4"), seconds=60)), "max_seconds": 2},
    ],
)
def test_a_second_view_that_could_not_be_had_confirms_nothing(options):
    result = ask(exactly(5, **options), answering("4"))
    assert (result.answer, result.hallucination) == ("4", True)


def test_rewording_needs_to_know_which_input_is_the_question():
    lm = answering("4")
    with pytest.raises(ValueError, match="second_view"):
        ask(SelfConsistent(dspy.Predict("a, b -> answer"), second_view="reworded"), lm, a="x", b="y")
    assert not lm.requests


def test_a_sample_whose_prefix_leads_elsewhere_loses_weight():
    def work(opening, answer):
        return {"reasoning": f"{opening}.\nThink.\nThink more.\nSo it is {answer}.", "answer": answer}

    fresh = iter([work("Shaky", "5"), *[work(f"Firm {letter}", "4") for letter in "abcdef"]])

    def script(request):
        is_probe = "already worked out" in request.messages[-1].text
        return {"reasoning": "So it is 4.", "answer": "4"} if is_probe else next(fresh)

    report = ask(SelfConsistent(chain(), reuse_prefixes=True), ScriptedLM(script, batches=True)).consistency
    assert [(cut.step, cut.outcome) for cut in report.backtracks[:2]] == [
        (3, "not reproduced"),
        (3, "reproduced"),
    ]
    assert report.samples[0].answer == {"answer": "5"}
    assert report.votes[1].weight < 0.3
    assert sum(len(vote.samples) for vote in report.votes) == len(report.samples)


def test_agreeing_samples_are_not_probed():
    assert not ask(SelfConsistent(chain(), reuse_prefixes=True), answering("4")).consistency.backtracks


def test_a_classifier_is_asked_in_one_wave():
    classify = SelfConsistent(dspy.Predict("question -> urgent: bool"))
    report = ask(classify, ScriptedLM([{"urgent": True}], batches=True)).consistency
    assert (len(report.samples), report.cost.requests, report.hallucination) == (3, 1, False)


def test_any_answer_with_a_lead_is_seconded_since_a_calibration_may_pass_it():
    other = answering("9")
    result = ask(exactly(8, second_view=other), answering(*"45464748"))
    assert (len(other.requests), result.hallucination) == (3, True)


def test_a_views_failure_is_not_called_a_disagreement_and_shows_no_key():
    down = answering(dspy.lm15.RateLimitError("Slow down, sk-abcdefghijklmnopqrstuvwx"))
    report = ask(exactly(5, second_view=down), answering("4")).consistency
    assert "3 had no vote" in report.notes[0]
    assert "sk-abc" not in report.model_dump_json()


def test_a_model_cannot_second_itself():
    lm = answering("4")
    with pytest.raises(ValueError, match="own model"):
        ask(exactly(5, second_view=lm), lm)
