import dspy
import pytest

from sc_modules import ByKey, Exact, MissingEvidenceError, Report, Sample, SelfConsistent, equivalent, vote
from sc_modules.testing import Reply, ScriptedLM
from tests.support.programs import answering, ask, chain, exactly, says, votes


@pytest.mark.parametrize(
    ("answers", "winner"),
    [
        (["A", "A", "A", "B"], "A"),
        (["15", "1.5", "1.5"], "1.5"),
        (["3", "-3", "-3"], "-3"),
        ([[1], [2], [2]], "[2]"),
    ],
)
def test_the_votes_that_dspys_majority_gets_wrong(answers, winner):
    assert vote(answers).answer == winner


def test_a_lists_order_counts_when_the_question_asks_for_one():
    lm = answering("1, 2, 3", "3, 2, 1", "1, 2 and 3.0")
    assert votes(ask(exactly(3), lm, question="Find the roots.")) == [3]
    assert votes(ask(exactly(3), lm, question="Sort these numbers.")) == [2, 1]


def test_a_tolerance_is_the_users_to_set():
    assert (equivalent("3.14", r"\pi"), equivalent("3.14", r"\pi", rel_tol=0.001)) == (False, True)


def test_a_report_with_scores_round_trips():
    report = vote([Sample.of("4", "sum", -1), None], voter="pc", scores="entropy")
    assert Report.model_validate_json(report.model_dump_json()) == report


@pytest.mark.parametrize(
    ("samples", "options", "named"),
    [
        ([], {}, "at least one"),
        ("AAB", {}, "a list"),
        (["A"], {"voter": "best"}, "one of evidence, majority"),
        (["A"], {"scores": ["entropy", "entropy"]}, "same name"),
        (["A"], {"compare": str.lower}, "ByKey"),
        (["A"], {"min_confidence": 2}, "min_confidence"),
    ],
)
def test_bad_input_is_named(samples, options, named):
    with pytest.raises(ValueError, match=named):
        vote(samples, **options)


@pytest.mark.parametrize("logprob", [0.9, float("nan")])
def test_a_log_probability_is_at_most_0(logprob):
    with pytest.raises(ValueError, match="at most 0"):
        Sample.of("A", mean_logprob=logprob)


def test_without_the_extra_a_voter_says_so_and_prose_is_compared_by_wording(monkeypatch):
    for home in ("evidence.loading", "catalogue"):
        monkeypatch.setattr(f"sc_modules.{home}.is_installed", lambda: False)
    with pytest.raises(ImportError, match=r"sc-modules\[semantic\]"):
        SelfConsistent(chain(), voter="knn+rpc")
    assert "by its wording" in str(vote(["The shop is closed.", "The shop is shut."]))


def test_the_module_groups_weighs_and_scores(call):
    lines = [Reply(says("1/2"), logprob=-3), Reply(says("0.5"), logprob=-3), Reply(says("2"), logprob=-0.1)]
    result = call(exactly(3, voter="pc", scores="agreement"), ScriptedLM(lines))
    assert (result.answer, votes(result), result.hallucination) == ("2", [1, 2], True)
    assert result.consistency.scores == {"agreement": 1 / 3}


def test_the_module_never_falls_back_to_a_majority(call):
    with pytest.raises(MissingEvidenceError, match="log-probabilities"):
        call(exactly(3, voter="rpc"), answering("A"))


def test_the_module_compares_by_each_fields_type_or_the_users_choice():
    program = dspy.Predict("question -> grade: Literal['a', 'A'], total, word")
    lm = ScriptedLM(
        [{"grade": "a", "total": "1.0", "word": "ab"}, {"grade": "A", "total": "1", "word": "ac"}]
    )
    assert ask(exactly(2, program), lm).consistency.agreement == {"grade": 0.5, "total": 1, "word": 0.5}
    chosen = exactly(2, program, compare={"total": Exact(), "word": ByKey(len)})
    assert ask(chosen, lm).consistency.agreement == {"grade": 0.5, "total": 0.5, "word": 1}
    with pytest.raises(ValueError, match="compare: the program has no output 'sum'"):
        SelfConsistent(program, compare={"sum": Exact()})
