import dspy
import numpy as np
import pytest

from sc_modules import CalibrationError, MetricError, Report, SelfConsistent, UnsupportedProgramError
from sc_modules.core.stopping import Lead
from tests.programs.calibration.tasks import calibrated, exact, examples, model, module
from tests.support.programs import ask, chain, program, says


def test_the_result_is_a_new_module_whose_reports_claim_the_guarantee(call):
    given = module()
    result = calibrated(given=examples(40) + examples(10, "hard"), target=given)
    easy, hard = (call(result, model(), question=f"{kind} 99") for kind in ("easy", "hard"))
    assert 0.9 < easy.confidence < 1
    assert (easy.hallucination, hard.hallucination) == (False, True)
    assert easy.confidence >= easy.consistency.min_confidence > hard.confidence
    guarantee = easy.consistency.guarantee
    assert (guarantee.risk, guarantee.delta, guarantee.examples, guarantee.wrong) == (0.2, 0.1, 40, 0)
    assert "Guarantee: at most 20% of unflagged answers are wrong, with probability 90%" in str(
        easy.consistency
    )
    assert Report.model_validate_json(easy.consistency.model_dump_json()) == easy.consistency
    assert given.calibration is None
    assert call(given, model(), question="easy 1").consistency.guarantee is None


def test_a_bare_program_is_wrapped():
    assert isinstance(calibrated(target=chain(), given=examples(12)), SelfConsistent)


def test_the_module_samples_as_it_did_in_the_test_whatever_its_threshold():
    lm = model()
    result = calibrated(lm, target=module(max_samples=8))
    strict = result.deepcopy()
    strict.calibration = result.calibration.model_copy(update={"cutoff": 0.9998})
    for one in (result, strict):
        assert len(ask(one, model(), question="easy 0").consistency.samples) == min(lm.asked.values())


@pytest.mark.parametrize("options", [{"stop": Lead(2)}, {"effort": 1.5}, {}])
def test_a_users_own_rule_is_left_alone(options):
    lm, own = model(), module(max_samples=8, **options)
    drawn = len(ask(own, model(), question="easy 0").consistency.samples)
    result = calibrated(lm, target=own, fit_effort=bool(options))
    assert set(lm.asked.values()) == {drawn}
    assert len(ask(result, model(), question="easy 0").consistency.samples) == drawn


def test_too_few_examples_are_refused_before_any_is_sampled():
    lm = model()
    with pytest.raises(CalibrationError, match=r"at least 45 distinct .* gave 20") as raised:
        calibrated(lm, examples(20), risk=0.05)
    assert (raised.value.examples_needed, raised.value.achievable_risk) == (45, 0.109)
    assert not lm.requests
    assert calibrated(lm, examples(20), risk=0.109).calibration.guarantee
    assert calibrated(lm, examples(45), risk=0.05).calibration.guarantee


def test_repeats_and_demos_are_no_evidence():
    shouted = [one.copy(question=f" {one.question.upper()}").with_inputs("question") for one in examples(11)]
    taught = module()
    taught.program.predict.demos = [one.toDict() for one in examples(2)]
    with (
        pytest.warns(UserWarning, match="Left out 24 examples"),
        pytest.raises(CalibrationError, match="gave 9"),
    ):
        calibrated(given=examples(11) * 2 + shouted, target=taught)


def test_a_risk_that_cannot_be_met_says_which_can_and_loses_no_samples():
    lm, given = model(), examples(42) + examples(8, "tricky")
    with pytest.raises(CalibrationError, match="They support risk=") as raised:
        calibrated(lm, given, risk=0.05)
    error, paid = raised.value, len(lm.requests)
    assert error.examples_needed is None
    partial = ask(error.module, model(), question="easy 99")
    assert partial.confidence == pytest.approx(0.84, abs=0.03)
    assert partial.consistency.guarantee is None
    assert "no risk is guaranteed" in str(partial.consistency)
    assert (
        calibrated(lm, given, risk=error.achievable_risk).calibration.guarantee.risk == error.achievable_risk
    )
    assert len(lm.requests) == paid


def test_a_near_miss_says_how_many_examples_would_do_and_only_the_new_ones_are_paid_for():
    lm, given = model(), examples(14) + examples(2, "tricky")[:1]
    with pytest.raises(CalibrationError, match="examples in all would probably do") as raised:
        calibrated(lm, given, seed=1)
    before = lm.asked.copy()
    more = examples(raised.value.examples_needed - len(given), start=100)
    assert calibrated(lm, given + more, seed=1).calibration.guarantee
    assert all(lm.asked[question] == times for question, times in before.items())


@pytest.mark.parametrize(
    "reply", [lambda _: "no fields", lambda _: dspy.lm15.ContextLengthError("Too long."), lambda _: says("")]
)
def test_an_example_with_no_answer_counts_as_flagged_and_wrong(reply):
    with pytest.warns(UserWarning, match="No sample gave an answer for 6 examples"):
        guarantee = calibrated(model(reply), examples(24) + examples(6, "odd")).calibration.guarantee
    assert guarantee.examples == 24
    assert guarantee.passed < 24
    assert guarantee.wrong == 0


def test_a_bug_in_the_program_is_raised_early():
    def forward(self, question):
        return self.solve(question=question).missing

    lm = model()
    with pytest.raises(AttributeError, match="missing"):
        calibrated(lm, examples(60), module(program(forward, solve=chain())), num_threads=1)
    assert len(lm.asked) == 10


def test_a_program_that_cannot_be_varied_is_refused():
    with pytest.raises(UnsupportedProgramError):
        calibrated(target=module(program(lambda self, question: dspy.Prediction(answer="4"))))


@pytest.mark.parametrize(
    ("score", "threshold"),
    [
        (True, None),
        (1.0, None),
        (np.bool_(True), None),
        (dspy.Prediction(score=1, feedback=""), None),
        (0.8, 0.8),
    ],
)
def test_metrics_may_give(score, threshold):
    assert calibrated(metric=lambda *_: score, metric_threshold=threshold).calibration.guarantee


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (lambda *_: None, "returned None"),
        (lambda *_: "yes", "returned 'yes'"),
        (lambda *_: float("nan"), "returned nan"),
        (lambda *_: 0.8, "metric_threshold"),
        (lambda example, _: example.label, r"easy \d+.* raised AttributeError"),
    ],
)
def test_a_broken_metric_is_named_and_its_samples_are_kept(metric, message):
    lm = model()
    with pytest.raises(MetricError, match=message):
        calibrated(lm, metric=metric, num_threads=1)
    before = lm.asked.copy()
    assert len(before) == 1
    calibrated(lm)
    assert all(lm.asked[question] == times for question, times in before.items())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"risk": 5}, "For 5%, give 0.05"),
        ({"delta": 0}, "delta must be"),
        ({"metric": lambda prediction: True}, r"metric\(example, prediction\)"),
        ({"given": [{"question": "q"}]}, "dspy.Example, not dict"),
        ({"given": [dspy.Example(question="q")]}, "with_inputs"),
        ({"given": [dspy.Example(query="q").with_inputs("query")]}, "'question' is missing"),
        ({"target": module(max_samples=1)}, "no answer passes on one sample"),
    ],
)
def test_mistakes_cost_nothing(options, message):
    lm = model()
    with pytest.raises((ValueError, TypeError), match=message):
        calibrated(lm, **{"metric": exact} | options)
    assert not lm.requests


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("sc_modules.programs.calibration.calibrate.find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"sc-modules\[calibrate\]"):
        calibrated()


def test_progress_is_shown(capsys):
    calibrated(progress=True)
    assert "test part: 14 of 14 examples" in capsys.readouterr().err
