import pytest
from hypothesis import given
from hypothesis import strategies as st

from sc_modules.core.samples import Sample
from sc_modules.core.voting import count
from tests.support.tallies import ballots, confidence, tally


def winner(counted):
    return counted.samples[counted.groups[0].members[0]].answer if counted.groups else None


@given(ballots, st.randoms())
def test_the_order_of_samples_decides_nothing(letters, random):
    shuffled = random.sample(letters, len(letters))
    assert winner(tally(shuffled)) == winner(tally(letters))
    assert confidence(tally(shuffled)) == confidence(tally(letters))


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
    assert winner(counted) == {"a": "A"}
    assert confidence(counted) < 0.2


@pytest.mark.parametrize("weights", [[], [-1], [float("nan")]])
def test_bad_weights_are_an_error(weights):
    voter = type("Mine", (), {"weigh": lambda self, samples: weights})()
    with pytest.raises(ValueError, match=r"Mine\.weigh"):
        count([Sample({"a": 1})], voter)
