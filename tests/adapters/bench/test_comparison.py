import pytest

from sc_adapters.bench import Method, Results, bench
from sc_modules import SelfConsistent
from sc_modules.core.steps.check import Path
from tests.support.programs import chain
from tests.support.recorded import HALL, SLIP, SOUND, measured, recorded, row


def of_ten_tokens(*answers):
    return [{"answer": answer, "tokens": 10} for answer in answers]


@pytest.fixture
def mixed(tmp_path):
    return recorded(tmp_path, *[row(*"4444455667")] * 20)


def test_the_measures_are_those_worked_out_by_hand(tmp_path):
    votes = ["4444", "4445", "5555", "5567"]
    path = recorded(tmp_path, *(row(*of_ten_tokens(*answers), prompt_tokens=7) for answers in votes))
    comparison = bench(path, "fixed:4")
    found = measured(comparison)["fixed:4"]
    expected = {
        "accuracy": 2 / 4,
        "tokens": 47,
        "samples": 4,
        "rounds": 1,
        "auroc": 2.5 / 4,
        "calibration_error": (1 + 0.25 + 0.5) / 4,
        "flagged": 1 / 4,
        "unflagged_error": 1 / 3,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    curve = [(point.coverage, point.risk) for point in found["risk_coverage"]]
    assert curve == [(0.5, 0.5), pytest.approx((0.75, 1 / 3)), (1, 0.5)]
    assert [(one.confidence, one.accuracy) for one in found["reliability"]] == [(0.5, 0), (0.75, 1), (1, 0.5)]
    table = comparison.results.files[0]
    assert (table.estimation_error, table.model_error) == ((0.375 + 0.625) / 4, (0.125 + 2 + 1.375) / 4)


def test_each_baseline_stops_where_its_paper_does_and_pays_for_each_rounds_prompt(tmp_path):
    path = recorded(tmp_path, row(*of_ten_tokens(*"4" * 9), prompt_tokens=7))
    found = measured(bench(path, ["adaptive_consistency", "esc", "consol", "fixed"]))
    assert [(one["samples"], one["tokens"]) for one in found.values()] == [(4, 47), (5, 57), (3, 37), (9, 97)]


def test_no_error_seen_is_not_certainty(tmp_path):
    (method,) = bench(recorded(tmp_path, *[row("4")] * 10), "fixed", shuffles=5).results.files[0].methods
    assert (method.unflagged_error.high, method.auroc) == (pytest.approx(0.2775, abs=1e-4), None)


def test_every_method_sees_the_same_order_which_the_seed_decides(mixed):
    first, again = measured(bench(mixed, ["fixed:1", "majority+fixed:1"], shuffles=3)).values()
    assert 0.3 < first["accuracy"] == again["accuracy"] < 0.7
    assert measured(bench(mixed, "fixed:1", shuffles=3))["fixed:1"] == first
    assert measured(bench(mixed, "fixed:1", shuffles=3, seed=1))["fixed:1"] != first


def test_step_checks_are_shared_and_change_no_methods_result(tmp_path, monkeypatch):
    path = recorded(tmp_path, row(SOUND, SLIP, SLIP, SOUND, SOUND, gold="1077", question=HALL))
    alone = measured(bench(path, "default", shuffles=3))
    checked, check = [], Path.__init__
    monkeypatch.setattr(Path, "__init__", lambda *given: checked.append(given) or check(*given))
    together = measured(bench(path, ["default:effort=4", "structured", "default"], shuffles=3))
    assert (together["default"], len(checked)) == (alone["default"], 2)


def test_a_method_that_lacks_its_input_is_reported_and_the_rest_run(tmp_path):
    recorded(tmp_path, row({"answer": "4", "mean_logprob": -0.1}), name="a.jsonl")
    recorded(tmp_path, row({"answer": "4", "mean_logprob": -0.1}), row("4"), name="b.jsonl")
    comparison = bench(tmp_path, ["ppl", "fixed:5", "fixed"])
    (ran, too_many, _), (lacking, _, plain), (overall, _, _) = (
        one.methods for one in comparison.results.tables
    )
    assert (ran.accuracy.value, plain.accuracy.value, lacking.accuracy, overall.accuracy) == (
        1,
        1,
        None,
        None,
    )
    assert "ppl didn't run. Line 2: The voter Perplexity needs log-probabilities" in str(comparison)
    assert too_many.missing == "It needs 5 samples, and no question has more than 1."


def test_a_method_that_ran_out_of_samples_is_said_to_have(tmp_path):
    comparison = bench(recorded(tmp_path, row("4", "4"), row(*"44444")), ["consol", "fixed:5", "fixed:2"])
    assert "more samples than were recorded: consol 50%, fixed:5 50%." in str(comparison)


def test_a_modules_own_settings_can_be_compared(mixed):
    options = SelfConsistent(chain(), min_samples=6, max_samples=6).options
    assert measured(bench(mixed, [Method("mine", options.policy, options.voter)]))["mine"]["samples"] == 6


def test_results_round_trip_through_json(mixed):
    results = bench(mixed, "consol").results
    assert Results.model_validate_json(results.model_dump_json()) == results
