"""DSPy's own optimizers and tools, on wrapped programs."""

import csv
import json
import runpy
import sys
from pathlib import Path

import dspy
import pytest

from sc_modules import Report
from sc_modules.optimizing import Reward
from sc_modules.testing import Reply, ScriptedLM
from tests.optimizing.tasks import (
    HALL,
    OPTIMIZERS,
    SEATS,
    SHAPES,
    SOUND,
    TRAIN,
    Larger,
    TwoStages,
    adviser,
    bootstrap,
    demos,
    gepa,
    learner,
    mipro,
    prompts,
    simba,
    slipping,
    thrice,
)
from tests.support.programs import answering, ask, exactly, says, votes


def plain(example, prediction, trace=None, pred_name=None, pred_trace=None):
    return float(prediction.answer == example.answer)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("optimize", OPTIMIZERS)
def test_it_learns_from_winners_alone_and_the_result_saves(optimize, shape, tmp_path):
    student, prompter, loaded = SHAPES[shape](), adviser(), SHAPES[shape]()
    with dspy.context(lm=learner()):
        compiled = optimize(student, plain, prompter)
    compiled.save(tmp_path / "compiled.json")
    loaded.load(tmp_path / "compiled.json")
    results = [ask(one, learner(), question="hard 9") for one in (student, compiled, loaded)]
    assert [(result.answer, votes(result)) for result in results] == [("B", [2, 1]), *[("A", [2, 1])] * 2]
    for predictor in compiled.predictors():
        assert all(set(demo) == {"augmented", *predictor.signature.fields} for demo in predictor.demos)
    seen = prompts(prompter) + (tmp_path / "compiled.json").read_text()
    assert [leak for leak in ("LOSER", "logprob", "0.123", "mean_logprob", "votes") if leak in seen] == []


def test_simba_writes_a_rule_from_rollouts_that_the_cache_did_not_collapse():
    prompter = adviser()
    with dspy.context(lm=learner(cache=True)):
        compiled = simba(thrice(), Reward(feedback=True), prompter, TRAIN[1::2], max_demos=0)
    assert "HINT" in compiled.program.predict.signature.instructions
    assert "it gave answer = B, and answer = A was expected" in prompts(prompter)


def test_bootstraps_later_rounds_draw_new_samples_at_its_temperature():
    lm = answering("B", "B", "B", "B", "B", "B", "A", "A", "A", cache=True, batches=True, seed=1)
    with dspy.context(lm=lm):
        optimizer = dspy.BootstrapFewShot(Reward(), max_labeled_demos=0, max_rounds=3)
        assert [demo["answer"] for demo in demos(optimizer.compile(thrice(), trainset=TRAIN[:1]))] == ["A"]
    assert [request.config.temperature for request in lm.requests] == [0.7, 1, 1]
    assert len({request.config.seed for request in lm.requests}) == 3


def test_after_a_backtrack_the_demo_is_the_mended_path():
    with dspy.context(lm=slipping()):
        compiled = bootstrap(exactly(2), Reward(), None, [SEATS])
    assert demos(compiled) == [{"augmented": True, "question": HALL, **SOUND}]


def test_after_a_backtrack_gepa_sees_the_mended_path_and_is_told_of_the_slip():
    prompter = adviser()
    with dspy.context(lm=slipping()):
        gepa(exactly(1), Reward(), prompter, [SEATS])
    prompt = prompter.requests[0].messages[-1].text
    assert "So 1081 - 4 = 1077" in prompt
    assert "So 1071 - 4" not in prompt
    assert "23 * 47 is 1081, not 1071" in prompt


def test_mipro_takes_the_reward():
    with dspy.context(lm=learner()):
        compiled = mipro(thrice(), Reward(), adviser())
    assert ask(compiled, learner(), question="hard 9").answer == "A"
    assert 70 < compiled.score < 100


@pytest.mark.parametrize("shape", SHAPES)
def test_a_parse_failure_reaches_gepa_as_one(shape):
    def reply(request):
        fields = {"restated": "q", "draft": "d", **says("A")}
        return fields if "HINT" in request.system or "`answer`" not in request.system else "GARBLED"

    prompter, lm = adviser(), ScriptedLM(reply)
    with dspy.context(lm=lm):
        compiled = gepa(SHAPES[shape](), Reward(), prompter, add_format_failure_as_feedback=True)
    assert "GARBLED" in prompts(prompter)
    assert "Your output failed to parse" in prompts(prompter)
    assert ask(compiled, lm).answer == "A"


@pytest.mark.parametrize("optimize", OPTIMIZERS)
def test_an_example_whose_samples_all_fail_does_not_end_the_run(optimize):
    def reply(request):
        return Reply("Cut", finish_reason="length") if "easy 0" in request.messages[-1].text else says("A")

    with dspy.context(lm=ScriptedLM(reply)):
        assert votes(optimize(exactly(2), Reward(), adviser())(question="new")) == [2]


def test_evaluate_runs_in_threads_and_saves_its_results(tmp_path):
    files = {"save_as_json": tmp_path / "results.json", "save_as_csv": tmp_path / "results.csv"}
    with dspy.context(lm=learner(), track_usage=True):
        evaluation = dspy.Evaluate(devset=TRAIN, metric=Reward(), num_threads=4, **files)(thrice())
    results = [result for _, result, _ in evaluation.results]
    saved = json.loads(files["save_as_json"].read_text())
    assert [row["Reward"] > 0.5 for row in saved] == [True, False, True, False]
    assert [Report.model_validate(row["consistency"]) for row in saved] == [
        one.consistency for one in results
    ]
    rows = csv.DictReader(files["save_as_csv"].read_text().splitlines())
    assert [(row["pred_answer"], float(row["confidence"])) for row in rows] == [
        (one.answer, one.confidence) for one in results
    ]
    assert [one.get_lm_usage()["scripted/model"]["completion_tokens"] for one in results] == [27] * 4


def test_evaluate_shows_a_table(capsys):
    pytest.importorskip("pandas")
    with dspy.context(lm=learner()):
        dspy.Evaluate(devset=TRAIN, metric=Reward(), display_table=True)(thrice())
    assert {"confidence", "hallucination", "Reward"} <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("make", "lm", "question"),
    [
        (lambda: thrice(TwoStages()), learner, "easy 0"),
        (lambda: Larger(thrice()), learner, "easy 0"),
        (lambda: exactly(2, Larger(thrice())), learner, "easy 0"),
        (lambda: exactly(2), slipping, HALL),
        (lambda: exactly(2), lambda: ScriptedLM(["GARBLED", SOUND, SOUND]), HALL),
    ],
)
def test_usage_counts_every_sample_once(make, lm, question):
    model = lm()
    with dspy.context(track_usage=True):
        usage = ask(make(), model, question=question).get_lm_usage()[model.model]
    assert len(model.history) == len(model.requests) > 1
    for kind in ("prompt_tokens", "completion_tokens"):
        assert usage[kind] == sum(entry["usage"][kind] for entry in model.history)


@pytest.mark.parametrize("reply", ["No fields.", Reply("So", finish_reason="length"), says("wrong")])
def test_the_recipe_survives_poor_answers(reply, monkeypatch, capsys):
    monkeypatch.setattr("sc_adapters.models.from_environment", lambda: ScriptedLM([reply]))
    monkeypatch.setitem(sys.modules["dspy.dsp.utils.settings"].main_thread_config, "lm", None)
    runpy.run_path(str(Path(__file__).parents[2] / "cookbook" / "optimize.py"))
    assert "With labels: 0 demos" in capsys.readouterr().out


@pytest.mark.parametrize("on_the_predictors", [False, True])
def test_a_rollout_draws_new_samples_from_the_wrappers_own_models(on_the_predictors):
    lm = answering("A", cache=True)
    module = exactly(2, lms=[lm])
    for rollout in (0, 1, 1):
        asked_for = answering("B").copy(rollout_id=rollout)
        module.set_lm(asked_for if on_the_predictors else None)
        assert ask(module, None if on_the_predictors else asked_for).answer == "A"
    assert len(lm.requests) == 4
