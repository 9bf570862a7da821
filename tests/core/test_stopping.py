import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta

from sc_modules.catalogue import RULES
from sc_modules.core.answers import Exact
from sc_modules.core.policy import Policy
from sc_modules.core.poll import Poll
from sc_modules.core.replay import replay
from sc_modules.core.stopping import AdaptiveConsistency, ConSol, EarlyStopping, Lead, Settled
from sc_modules.core.stopping.baselines import chance_of_majority
from sc_modules.core.voting import ByEvidence, count
from tests.support.tallies import samples, tally

runs = st.sampled_from(["6789!", "ABCD!"]).flatmap(lambda letters: st.text(letters, min_size=40, max_size=40))


def replayed(answers, rule, min_confidence=0):
    drawn = samples(answers) if isinstance(answers, str) else answers
    return replay(drawn, Poll(ByEvidence(), Exact(), "", None), Policy(2, 40, min_confidence, rule))


@pytest.mark.parametrize(
    ("name", "answers", "drawn", "waves"),
    [
        ("fixed", "7" * 40, 40, 1),
        ("adaptive_consistency", "7" * 40, 4, 1),
        ("adaptive_consistency", "8" + "7" * 39, 7, 2),
        ("esc", "7" * 40, 5, 1),
        ("esc", "77778" + "87777" + "7" * 30, 15, 3),
        ("consol", "7" * 40, 3, 1),
        ("consol", "78" + "7" * 38, 5, 2),
        ("settled", "7" * 40, 2, 1),
        ("settled", "A" * 40, 3, 2),
        ("settled", "78" + "7" * 38, 5, 2),
        ("settled", "7!" + "7" * 38, 5, 2),
    ],
)
def test_a_rule_stops_where_it_should(name, answers, drawn, waves):
    report = replayed(answers, RULES[name]())
    assert (len(report.samples), report.cost.waves) == (drawn, waves)


@given(st.integers(0, 60), st.integers(0, 60))
def test_the_chance_of_a_majority_is_the_beta_tail(a, b):
    assert chance_of_majority(a, b) == pytest.approx(beta.sf(0.5, a + 1, b + 1), abs=1e-12)


@given(runs.map(lambda answers: answers.replace("!", "3")))
def test_consol_is_a_lead_of_three(answers):
    assert len(replayed(answers, ConSol()).samples) == len(replayed(answers, Lead(3)).samples)


@given(runs, st.sampled_from([Settled(), Settled(2), Settled(0.5), AdaptiveConsistency(), ConSol(), Lead()]))
def test_no_wave_is_wasted(answers, rule):
    one_at_a_time = next((n for n in range(2, 40) if not rule.more(tally(answers[:n]))), 40)
    assert len(replayed(answers, rule).samples) == one_at_a_time


@given(runs)
def test_more_effort_never_draws_fewer_samples_on_a_question_with_a_favourite(answers):
    answers = "".join(f"7{one}" for one in answers.translate(str.maketrans("ABCD", "6789")))
    drawn = [len(replayed(answers, Settled(effort)).samples) for effort in (0.25, 1, 2, 4)]
    assert drawn == sorted(drawn)


@pytest.mark.parametrize("answers", ["abcdefghijklmnopqrstuvwxyz0123456789ABCD", "!" * 40])
def test_a_hopeless_question_is_given_up_early_and_flagged(answers):
    report = replayed(answers, Settled(), 0.7)
    assert (len(report.samples), report.hallucination, report.stopped) == (10, True, "gave up")


def test_a_pair_of_very_different_lengths_needs_a_third():
    assert Settled().more(count([*samples("7", 200), *samples("7", 400)])) == 1


def test_a_unanimous_vote_goes_on_until_it_can_pass():
    report = replayed("7" * 40, Settled(), 0.97)
    assert (report.hallucination, report.cost.waves) == (False, 2)
    assert 2 < len(report.samples) < 40


@pytest.mark.parametrize(
    "make",
    [lambda: AdaptiveConsistency(1), lambda: EarlyStopping(1), lambda: ConSol(p1=0.5), lambda: Settled(0)],
)
def test_a_rule_that_could_never_work_is_refused(make):
    with pytest.raises(ValueError, match="must"):
        make()
