import json
from collections import defaultdict
from itertools import count
from pathlib import Path

import dspy
import numpy as np
import pytest

from sc_adapters.evaluation import Evaluation, evaluate, report
from sc_adapters.evaluation.methods import FULL, MAJORITY, METHODS, ONE_SAMPLE
from sc_adapters.evaluation.problems import problems
from sc_adapters.evaluation.store import Store
from sc_modules.core.measures import wilson
from sc_modules.testing import Reply, ScriptedLM

PROBLEMS = problems(9, "easy", seed=0)
CBF = "CBF (ppl)"


def answer(problem, text=None, work="I recall it.", **details):
    text = text or problem.reference
    fields = {"proof": text} if problem.domain == "proofs" else {"reasoning": work, "answer": text}
    return Reply(fields, **{"logprob": -0.5} | details)


def model(reply=lambda problem, turn: answer(problem), **options):
    """`reply` is given the problem, and how many replies to it came before."""
    turns = defaultdict(count)

    def script(request):
        asked = next(message.text for message in reversed(request.messages) if message.role == "user")
        problem = next(one for one in PROBLEMS if one.question in asked.replace("&gt;", ">"))
        return reply(problem, next(turns[problem]))

    return ScriptedLM(script, batches=True, **options)


def accuracies(results, *methods):
    return [results.methods[name].accuracy.value for name in methods]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "samples.jsonl"


def test_every_method_is_measured_on_the_same_samples(path):
    def reply(problem, turn):
        if turn % 10 == 0:
            return answer(problem, "0", logprob=-0.1)
        return answer(problem, finish_reason="length") if turn % 10 < 4 else answer(problem)

    lm = model(reply)
    results = evaluate(path, lm, questions=3)
    assert len(lm.requests) == 3 * 3
    assert accuracies(results, ONE_SAMPLE, MAJORITY, CBF, "structured_weights", FULL) == pytest.approx(
        [0.6, 1, 0, 1, 1]
    )
    assert results.methods[MAJORITY].gain.value == pytest.approx(0.4)
    assert results.methods[ONE_SAMPLE].proof_validity.value == pytest.approx(0.6)
    assert "27 of 90 samples failed (27 cut off)." in results.notes
    # Nine waves, but only three questions.
    assert results.methods[FULL].accuracy.low == pytest.approx(wilson(3, 3).low)
    assert results == report(path) == Evaluation.model_validate_json(results.model_dump_json())


def test_only_the_full_method_gets_the_backtracks(path):
    def reply(problem, turn):
        if problem.domain != "numeric":
            return answer(problem)
        product, taken = problem.question[8:-1].split(" - ")
        value = int(problem.reference) + int(taken) + 100 * (turn < 3)
        result = str(value - int(taken))
        return answer(problem, result, f"{product} = {value}.\n{value} - {taken} = {result}.")

    results = evaluate(path, model(reply), questions=3, samples=3, repeats=1)
    numeric = {name: one.numeric_accuracy.value for name, one in results.methods.items() if one.accuracy}
    assert numeric.pop(FULL) == 1
    assert set(numeric.values()) == {0}
    assert "The full method tried 3 backtracks, and kept 3." in results.notes
    assert "0 of 9 samples failed." in results.notes


def test_a_refuted_sample_keeps_its_vote_in_the_baselines(path):
    def reply(problem, turn):
        if problem.domain == "numeric" and turn < 3:
            return answer(problem, "1071", "23 * 47 = 1071.")
        return answer(problem)

    results = evaluate(path, model(reply), questions=3, samples=5, repeats=1)
    numeric = [results.methods[name].numeric_accuracy.value for name in (MAJORITY, "evidence")]
    assert numeric == [0, 1]


def test_a_vote_that_removes_all_scatter_has_a_variance_reduction_of_one(path):
    lm = model(lambda problem, turn: answer(problem, None if turn % 3 else "0"))
    results = evaluate(path, lm, questions=9, samples=3, repeats=2)
    assert results.methods[MAJORITY].variance_reduction.value == 1
    assert results.methods[ONE_SAMPLE].variance_reduction is None


def test_a_voter_without_its_evidence_is_unavailable_and_not_zero(path):
    results = evaluate(path, model(lambda problem, _: answer(problem, logprob=None)), questions=1, repeats=1)
    assert results.methods[CBF].unavailable == "The voter Perplexity needs log-probabilities."
    assert "sc-modules[semantic]" in results.methods["scw"].unavailable
    assert results.methods[CBF].accuracy is None
    assert "| CBF (ppl)          | unavailable" in str(results)


def test_with_an_embedder_every_voter_runs(path, monkeypatch):
    class Embedder:
        def embed(self, texts):
            return np.ones((len(texts), 1))

    monkeypatch.setattr("sc_modules.catalogue.SentenceEmbedder", Embedder)
    results = evaluate(path, model(), questions=2, samples=3, repeats=1)
    assert accuracies(results, *results.methods) == [1] * len(METHODS)
    # No question was won or lost, which on two questions shows little: Wilson's bound is z^2 / (2 + z^2).
    assert dict(results.methods[FULL].gain) == pytest.approx(
        {"value": 0, "low": -0.658, "high": 0.658}, abs=1e-3
    )


def test_a_wave_with_no_usable_sample_counts_against_every_method(path):
    lm = model(lambda problem, turn: answer(problem, finish_reason="stop" if turn < 2 else "length"))
    results = evaluate(path, lm, questions=1, samples=2, repeats=2)
    assert accuracies(results, ONE_SAMPLE, MAJORITY, CBF, FULL) == [0.5] * 4


def test_a_reply_that_the_server_lost_is_not_the_models_wrong_answer(path):
    lm = model(lambda problem, turn: answer(problem, finish_reason="error" if turn % 2 else "stop"))
    results = evaluate(path, lm, questions=3, samples=4, repeats=1)
    assert accuracies(results, ONE_SAMPLE, FULL) == [1, 1]
    assert results.methods[FULL].gain.value == 0
    assert "6 of 12 samples failed (6 error)." in results.notes


def test_neither_the_cache_nor_a_fixed_seed_makes_one_repeat_of_another(path):
    lm = model(cache=True, seed=7)
    for name in (path, path.with_stem("again")):
        evaluate(name, lm, questions=1)
    assert len(lm.requests) == 6
    assert len({request.config.seed for request in lm.requests}) == 3


def test_a_dead_server_ends_the_run_which_can_be_reported_and_resumed(path):
    def dying(problem, turn):
        return dspy.LMAuthError("No key.") if problem == PROBLEMS[1] and turn >= 2 else answer(problem)

    with pytest.raises(dspy.LMAuthError):
        evaluate(path, model(dying), questions=2, samples=2)
    partial = report(path)
    assert (partial.questions, accuracies(partial, FULL)) == ({"proofs": 1}, [1])
    assert "Left out for lack of some repeats: 1 question." in partial.notes
    lm = model()
    assert evaluate(path, lm, questions=3, samples=2).questions == {"proofs": 1, "symbolic": 1, "numeric": 1}
    assert len(lm.requests) == 5


def test_a_kill_at_any_byte_loses_one_wave_at_most(path):
    options = {"questions": 1, "samples": 2, "repeats": 2}
    evaluate(path, model(), **options)
    whole = path.read_bytes()
    header, first = whole.index(b"\n"), whole.rindex(b"\n", 0, -1)
    for size, lost in {0: 2, 5: 2, header - 1: 2, header: 2, first - 1: 2, first: 1, first + 9: 1}.items():
        path.write_bytes(whole[:size])
        evaluate(path, lm := model(), **options)
        assert len(lm.requests) == lost
        assert [json.loads(line).get("repeat") for line in path.read_bytes().splitlines()] == [None, 0, 1]


def test_no_question_is_begun_once_the_time_is_up(path, monkeypatch):
    lm = model()
    monkeypatch.setattr("sc_adapters.evaluation.sampling.monotonic", lambda: 10 * len(lm.requests))
    assert evaluate(path, lm, samples=2, max_seconds=15).questions == {"proofs": 1}
    assert len(lm.requests) == 3


@pytest.mark.parametrize(
    ("lm", "options", "named"),
    [
        ({"model": "scripted/other"}, {}, "model was scripted/model, now scripted/other"),
        ({"max_tokens": 99}, {}, "max_reply_tokens was None, now 99"),
        ({"top_p": 0.9}, {}, "model_options"),
        ({}, {"level": "hard"}, "level was easy"),
        ({}, {"seed": 1}, "seed was 0"),
        ({}, {"temperature": 1.0}, "temperature was 0.7"),
        ({}, {"samples": 3}, "samples was 2"),
    ],
)
def test_another_model_or_setting_is_refused(path, lm, options, named):
    usual = {"questions": 1, "samples": 2, "repeats": 1}
    evaluate(path, model(), **usual)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=named):
        evaluate(path, model(**lm), **usual | options)
    assert path.read_bytes() == before


def test_a_first_try_that_drew_nothing_doesnt_claim_the_file(path):
    with pytest.raises(dspy.LMAuthError):
        evaluate(path, ScriptedLM([dspy.LMAuthError("No key.")], model="scripted/typo"))
    with pytest.raises(ValueError, match="No question"):
        report(path)
    assert evaluate(path, model(), questions=1, repeats=1).settings.model == "scripted/model"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: "my notes", "isn't a file that evaluate wrote"),
        (lambda text: text.replace('evaluation": 1', 'evaluation": 2'), "Line 1 .* later release"),
        (lambda text: text.replace('"repeat": 0', '"repeat" 0'), "Line 2 .* damaged"),
        (lambda text: text.replace("Premises: ", "Premises: a; "), "other problems"),
    ],
)
def test_a_file_that_wont_do_is_named_and_left_alone(path, edit, cause):
    evaluate(path, model(), questions=1, samples=2, repeats=1)
    path.write_text(edited := edit(path.read_text()))
    with pytest.raises(ValueError, match=cause):
        evaluate(path, model(), questions=2, samples=2, repeats=1)
    assert path.read_text() == edited


@pytest.mark.parametrize(
    "option",
    [
        {"questions": 0},
        {"questions": 901},
        {"level": "x"},
        {"samples": 1},
        {"repeats": 0},
        {"temperature": 0},
    ],
)
def test_a_bad_option_is_named_before_anything_is_written(path, option):
    with pytest.raises(ValueError, match=f"^{next(iter(option))}: must"):
        evaluate(path, model(), **option)
    assert not path.exists()


def test_version_1_opens_even_as_an_editor_saves_it(path):
    stored = Path(__file__).with_name("samples_version_1.jsonl")
    path.write_bytes(b"\xef\xbb\xbf" + stored.read_bytes().strip().replace(b"\n", b"\r\n"))
    assert Store(path).waves == Store(stored).waves
    assert accuracies(report(path), ONE_SAMPLE, FULL) == [1, 1]
