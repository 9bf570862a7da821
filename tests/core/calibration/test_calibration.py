import math
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sc_modules.core.calibration import Calibration, Features, Outcome
from sc_modules.core.calibration.calibration import Scale
from sc_modules.core.calibration.conclusion import concluded
from sc_modules.core.calibration.fitting import fitted_model
from sc_modules.core.calibration.planning import Plan, Target, best_plan
from sc_modules.core.calibration.risk_control import laxest_cutoff
from sc_modules.core.confidence import UNCONFIRMED, default_model
from sc_modules.core.measures import calibration_error
from sc_modules.core.odds import logistic
from sc_modules.core.samples import Sample
from sc_modules.core.voting import count

TARGET = Target(risk=0.05, delta=0.1)
UNFLOORED = default_model().model_copy(update={"has_floors": False})


def tally(answers):
    return count([Sample({"answer": answer}, output_tokens=300) for answer in answers])


# Each kind of vote, how often it comes up, and how often its winner is right.
WORLD = [("11111", 8, 0.985), ("111112", 3, 0.9), ("1111122", 3, 0.7), ("1112234", 2, 0.4), ("1122", 1, 0.3)]
FEATURES = {answers: Features.of(tally(answers)) for answers, _, _ in WORLD}


def outcomes(size, draws, tokens=1):
    kinds = draws.choices(WORLD, [weight for _, weight, _ in WORLD], k=size)
    return [Outcome(FEATURES[answers], draws.random() < chance, tokens) for answers, _, chance in kinds]


@pytest.mark.parametrize("answers", ["", "1", "12", "11", "112", "1" * 40])
def test_stored_features_score_as_the_vote_itself_does(answers):
    assert Features.of(tally(answers)).score(UNFLOORED) == pytest.approx(
        UNFLOORED.estimate(tally(answers)).chance
    )


@given(st.floats(0.05, 3), st.floats(-4, 4), st.floats(0.501, 0.9999), st.floats(1e-6, 0.9999))
def test_a_scale_changes_no_flag(slope, shift, cutoff, score):
    scale = Scale(slope=slope, shift=shift)
    assert scale.chance(score) <= 0.99
    if abs(score - cutoff) > 1e-4:
        assert (scale.chance(score) >= scale.chance(cutoff)) == (score >= cutoff)


def test_no_examples_can_pass_a_lone_vote_or_a_tie():
    doubtful = [
        tally("1"),
        tally("1122"),
        count([replace(one, trust=UNCONFIRMED) for one in tally("111").samples]),
    ]
    lucky = [Outcome(Features.of(one), True, 1) for one in [*doubtful, tally("111")] * 60]
    calibration = concluded(best_plan({1.0: lucky}, TARGET, len(lucky)), lucky, TARGET)
    assert all(calibration.estimate(one).chance <= 0.5 < calibration.min_confidence for one in doubtful)
    assert calibration.min_confidence <= calibration.estimate(tally("1" * 99)).chance < 1


def test_the_reasons_add_up_to_the_confidence():
    calibration = Calibration(effort=1, model=UNFLOORED, scale=Scale(slope=0.5, shift=-1))
    chance, reasons = calibration.estimate(tally("1112"))
    assert logistic(math.fsum(reason.effect for reason in reasons)) == pytest.approx(chance)


def test_few_examples_move_the_default_little_and_many_move_it_all_the_way():
    vote = FEATURES["111112"]
    wrong = Outcome(vote, False, 1)
    assert vote.score(fitted_model([])) == pytest.approx(vote.score(UNFLOORED))
    assert vote.score(fitted_model([wrong])) > vote.score(UNFLOORED) - 0.2
    halves = [wrong, Outcome(vote, True, 1)] * 200
    assert vote.score(fitted_model(halves)) == pytest.approx(0.5, abs=0.02)


def test_cutoffs_are_tested_in_the_planned_order_until_one_fails():
    plan = Plan(1, UNFLOORED, [0.9, 0.8, 0.7], [0.99] * 90 + [0.85, 0.75] * 9, [])
    scores = [0.95] * 100 + [0.85] * 10 + [0.75] * 1000
    assert laxest_cutoff(plan, scores, [True] * 1110, TARGET) == 0.7
    assert laxest_cutoff(plan, scores, [not 100 <= at < 110 for at in range(1110)], TARGET) == 0.9
    assert laxest_cutoff(plan, scores, [at >= 10 for at in range(1110)], TARGET) is None


# P(Binomial(n, 0.05) <= wrong) first falls to 0.1 at these n.
@pytest.mark.parametrize(("wrong", "fewest"), [(0, 45), (1, 77), (2, 105), (3, 132)])
def test_one_cutoff_takes_an_exact_binomial_test(wrong, fewest):
    def cutoff(size):
        right = [False] * wrong + [True] * (size - wrong)
        return laxest_cutoff(Plan(1, UNFLOORED, [0.8], [], []), [0.9] * size + [0.7], [*right, False], TARGET)

    assert (cutoff(fewest - 1), cutoff(fewest)) == (None, 0.8)


def test_a_cutoff_that_passes_nothing_is_not_accepted():
    assert laxest_cutoff(Plan(1, UNFLOORED, [0.8], [], []), [0.6] * 99, [True] * 99, TARGET) is None


def test_the_cheapest_effort_is_chosen_unless_it_is_worse():
    dear = outcomes(200, random.Random(0), tokens=9)
    cheap = [one._replace(tokens=3) for one in dear]
    careless = [one._replace(tokens=1, is_right=one.is_right and at % 8 > 0) for at, one in enumerate(dear)]
    assert best_plan({1.0: dear, 0.5: cheap, 0.25: careless}, Target(0.1, 0.1), 400).effort == 0.5
    assert best_plan({1.0: dear[:20], 0.5: cheap[:20]}, TARGET, 400).effort == 1


def test_over_many_calibrations_the_bound_holds_and_the_confidence_is_calibrated():
    draws, failures, guarantees, errors = random.Random(0), 0, 0, []
    unseen = outcomes(2000, draws)
    for _ in range(20):
        calibration = concluded(
            best_plan({1.0: outcomes(150, draws)}, TARGET, 350), outcomes(350, draws), TARGET
        )
        chances = {id(one): calibration.chance(one) for one in FEATURES.values()}
        errors.append(
            calibration_error([one.is_right for one in unseen], [chances[id(one.features)] for one in unseen])
        )
        if calibration.guarantee:
            passed = [kind for kind in WORLD if chances[id(FEATURES[kind[0]])] >= calibration.min_confidence]
            guarantees += 1
            failures += sum(weight * (1 - chance - TARGET.risk) for _, weight, chance in passed) > 0
    assert guarantees >= 12
    assert failures <= 2
    assert np.mean(errors) < 0.05


def test_a_higher_effort_that_passes_more_is_chosen_though_it_looks_a_little_less_accurate():
    blind = [Outcome(FEATURES["11111"], at % 5 > 0, 1) for at in range(100)]
    telling = [Outcome(FEATURES["11111" if at >= 21 else "1122"], at >= 21, 9) for at in range(100)]
    assert best_plan({1.0: blind, 4.0: telling}, TARGET, 400).effort == 4
