import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sc_modules import Sample, vote
from sc_modules.core.confidence import DEFAULT_THRESHOLD, ConfidenceModel, VoteShare, default_model
from sc_modules.core.voting import ByEvidence, count
from tests.support.tallies import ballots, confidence, samples, tally

lengths = st.integers(0, 100_000)


def test_the_model_has_its_worked_value():
    model = ConfidenceModel(
        intercept=0.5, weights={"votes": 1, "against": -2, "answers": -1, "guessable": -0.5}
    )
    odds = 3 / 3**2 / 2
    assert model.estimate(tally("AAAB!")).chance == pytest.approx(odds / (1 + odds))
    assert VoteShare().estimate(tally("AAAB!")).chance == 0.6


@given(ballots, lengths)
def test_the_reasons_add_up_to_the_confidence(answers, tokens):
    chance, reasons = default_model().estimate(tally(answers + "A", tokens))
    assert sum(reason.effect for reason in reasons) == pytest.approx(math.log(chance / (1 - chance)))


@given(st.sampled_from("A7"), lengths, st.sampled_from([None, "Hm.", "So 653 of them. " * 300]))
def test_the_flags_promises_hold_whatever_the_samples_are_like(answer, tokens, rationale):
    def chance(answers):
        return vote(
            [one and Sample({"a": one}, rationale, output_tokens=tokens) for one in answers]
        ).confidence

    assert DEFAULT_THRESHOLD <= chance(answer * 5) < 1
    assert 0.8 < chance(answer * 8) <= chance(answer * 30) < 1
    for answers in (answer, [answer, *[None] * 7], answer * 4 + "9" * 4, [*answer * 3, None, None, None]):
        assert chance(answers) < 0.5


@given(ballots)
def test_a_failure_or_a_dissent_never_raises_confidence(answers):
    answers += "A" * len(answers) + "AA"
    assert max(confidence(tally(answers + "!")), confidence(tally(answers + "Z"))) <= confidence(
        tally(answers)
    )


def test_a_failure_lowers_confidence():
    assert confidence(tally("AAAAA!")) < confidence(tally("AAAAA"))


def test_a_one_word_classifier_is_not_sure_because_it_is_brief():
    assert (
        confidence(tally("AAA", tokens=1))
        <= confidence(tally("AAA", tokens=100))
        < confidence(tally("777", 100))
    )


def test_only_a_very_long_trace_loses_weight():
    drawn = [*samples("1", 10), *samples("2", 1000), *samples("3", 4000)]
    assert ByEvidence().weigh(drawn) == [1, 1, 0.25]


def test_a_minority_that_wins_on_weight_is_flagged():
    counted = count([*samples("111", 30_000), *samples("22", 1000)], ByEvidence())
    assert counted.winner.answer == {"answer": "2"}
    assert confidence(counted) <= 0.5


def test_the_evidence_voter_has_its_worked_value():
    drawn = [Sample.of(1, mean_logprob=-1), Sample.of(2, mean_logprob=0), Sample.of(3)]
    assert ByEvidence({"logprob": 2}).weigh(drawn) == pytest.approx([1 / math.e, math.e, 1])


def test_better_steps_break_a_tie():
    question = "A hall has 23 rows of 47 seats. How many seats are there?"
    worked, guessed = Sample.of("1081", "23 * 47 = 1081"), Sample.of("653", "I feel that there are 653.")
    assert (
        vote([worked, guessed], question=question).answer
        == vote([guessed, worked], question=question).answer
        == "1081"
    )


@pytest.mark.parametrize(
    ("answer", "step", "guessable"),
    [
        ("yes", "They waited 3 + 4 = 7 days.", True),
        ("P1", "It is urgent.", True),
        (1, "It is spam.", True),
        ("4", "It is a good film.", True),
        ("4", "2 + 2 = 4", False),
        ("1081", "It is known.", False),
        ("x^2 + 1", "Expand it.", False),
    ],
)
def test_a_label_is_guessable_even_with_a_digit_in_it(answer, step, guessable):
    assert count([Sample({"a": answer}, steps=(step,), output_tokens=100)]).is_guessable == guessable
