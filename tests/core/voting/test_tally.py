import pytest
from hypothesis import given
from hypothesis import strategies as st

from sc_modules.core.confidence import confidence
from sc_modules.core.policy import Draw, Evidence, Policy, Stop
from sc_modules.core.samples import Failure, Sample
from sc_modules.core.stopping import Lead
from sc_modules.core.voting import count

FAILED = Sample(failure=Failure(kind="error", message="down"))
POLICY = Policy(min_samples=3, max_samples=16, min_confidence=0.7, stop=Lead())
ballots = st.text("ABC!", min_size=1, max_size=20)


def tally(letters):
    return count([FAILED if letter == "!" else Sample({"answer": letter}) for letter in letters])


def winner(counted):
    return counted.samples[counted.groups[0].members[0]].answer if counted.groups else None


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        ("AAAAA", 6 / 7),
        ("A" * 8, 0.9),
        ("AABB", 0.5),
        ("A!!!!!!!", 0.2),
        ("A", 2 / 3),
        ("!", 0),
        ("A" * 999, 0.98),
    ],
)
def test_confidence_follows_the_rule_of_succession(letters, expected):
    assert confidence(tally(letters)) == pytest.approx(expected)


@given(ballots, st.randoms())
def test_the_order_of_samples_decides_nothing(letters, random):
    shuffled = random.sample(letters, len(letters))
    assert winner(tally(shuffled)) == winner(tally(letters))
    assert confidence(tally(shuffled)) == confidence(tally(letters))


@given(ballots)
def test_a_failure_lowers_confidence(letters):
    assert confidence(tally(letters + "A!")) < confidence(tally(letters + "A")) < 1


def test_log_probabilities_break_a_tie():
    for likely, unlikely in ("AB", "BA"):
        samples = [Sample({"a": unlikely}, mean_logprob=-2), Sample({"a": likely}, mean_logprob=-1)]
        assert winner(count(samples)) == {"a": likely}


def test_the_commonest_spelling_speaks_for_its_group():
    assert winner(count([Sample({"a": one}) for one in ("5.0", "5", "5")])) == {"a": "5"}


def test_a_voter_cannot_turn_one_sample_into_many():
    class FirstOnly:
        def weigh(self, samples):
            return [1] + [0] * (len(samples) - 1)

    counted = count([Sample({"a": letter}) for letter in "ABBBBBBB"], FirstOnly())
    assert (winner(counted), confidence(counted)) == ({"a": "A"}, 0.2)


@pytest.mark.parametrize("weights", [[], [-1], [float("nan")]])
def test_bad_weights_are_an_error(weights):
    voter = type("Mine", (), {"weigh": lambda self, samples: weights})()
    with pytest.raises(ValueError, match=r"Mine\.weigh"):
        count([Sample({"a": 1})], voter)


@pytest.mark.parametrize(
    ("letters", "move"),
    [
        ("", Draw(3)),
        ("AAA", Stop("settled")),
        ("AAB", Draw(2)),
        ("AA!", Draw(2)),
        ("ABC", Draw(3)),
        ("AB" * 7, Draw(2)),
        ("AB" * 8, Stop("max_samples")),
    ],
)
def test_a_wave_is_the_fewest_samples_that_could_end_the_vote(letters, move):
    assert POLICY.next_move(Evidence(tally(letters), tally(letters))) == move


def test_a_high_threshold_draws_enough_samples_to_be_met():
    assert Policy(3, 16, 0.9, Lead()).next_move(Evidence(tally(""), tally(""))) == Draw(8)
