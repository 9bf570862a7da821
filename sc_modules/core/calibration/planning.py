"""Decide, from the fitting examples alone, everything that the other examples then put to the test."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from sc_modules.core.calibration.fitting import Floats, fitted_model, out_of_fold_scores
from sc_modules.core.calibration.outcomes import Outcome
from sc_modules.core.confidence import UNCONFIRMED, ConfidenceModel

_LAXEST = UNCONFIRMED + 0.001
_STEPS = 40
# With fewer examples, the differences between efforts are mostly noise.
_FEWEST_TO_CHOOSE = 50
_ACCURACY_SLACK = 0.01
_PASSING_SLACK = 0.05
_FIRST_SHARE = 0.7


class Target(NamedTuple):
    risk: float
    delta: float


class Plan(NamedTuple):
    effort: float
    model: ConfidenceModel
    cutoffs: Sequence[float]
    """The scores to try as thresholds, the strictest first."""
    scores: Sequence[float]
    """Those of the fitting examples, out of fold."""
    right: Sequence[bool]

    def shares_of_delta(self, target: Target, tested: int) -> Floats:
        """Most for the cutoff that is likeliest to be accepted, and the rest as insurance for the others."""
        chances, _ = self._prospects(target, tested)
        shares = (1 - _FIRST_SHARE) * (chances + 1e-12) / (chances + 1e-12).sum()
        shares[len(chances) - 1 - chances[::-1].argmax()] += _FIRST_SHARE
        return np.asarray(shares)

    def passing(self, target: Target, tested: int) -> float:
        """The share of answers that is expected to pass, if a cutoff is accepted whenever a laxer one is."""
        chances, passed = self._prospects(target, tested)
        return float(np.maximum.accumulate(chances[::-1])[::-1] @ np.diff(passed, prepend=0))

    def _prospects(self, target: Target, tested: int) -> tuple[Floats, Floats]:
        """For each cutoff, the chance that the test accepts it, and the share of answers that it passes."""
        scores = np.array(self.scores)
        passes = scores >= np.array(self.cutoffs)[:, None]
        passed = passes.sum(axis=1) / max(len(scores), 1)
        # Errors are too rare to count, so the model's own expectation stands in for them.
        risks = passes @ (1 - scores) / np.maximum(passes.sum(axis=1), 1)
        sizes = np.maximum(np.round(passed * tested), 1)
        allowed = binom.ppf(target.delta, sizes, target.risk) - 1
        return binom.cdf(allowed, sizes, risks), passed


def best_plan(outcomes: Mapping[float, Sequence[Outcome]], target: Target, tested: int) -> Plan:
    """The cheapest effort that is about as accurate, and passes about as many, as any.

    `outcomes` has the same examples under each effort. The first effort is the one to keep if in doubt.
    """
    efforts = list(outcomes)
    if len(efforts) == 1 or len(outcomes[efforts[0]]) < _FEWEST_TO_CHOOSE:
        return _plan(efforts[0], outcomes[efforts[0]])
    plans = [_plan(effort, outcomes[effort]) for effort in efforts]
    passing = {plan.effort: plan.passing(target, tested) for plan in plans}
    plans = [plan for plan in plans if passing[plan.effort] >= max(passing.values()) - _PASSING_SLACK]
    accuracy = max(fmean(plan.right) for plan in plans)
    plans = [plan for plan in plans if fmean(plan.right) >= accuracy - _ACCURACY_SLACK]
    return min(plans, key=lambda plan: sum(one.tokens for one in outcomes[plan.effort]))


def _plan(effort: float, outcomes: Sequence[Outcome]) -> Plan:
    model = fitted_model(outcomes)
    cutoffs = _cutoffs([one.features.score(model) for one in outcomes])
    return Plan(effort, model, cutoffs, out_of_fold_scores(outcomes), [one.is_right for one in outcomes])


def _cutoffs(scores: Sequence[float]) -> list[float]:
    """Each passes a little more of the answers. It lies between two scores, since many answers share one."""
    ranked = sorted((score for score in scores if score > _LAXEST), reverse=True)
    steps = set(ranked[:: math.ceil(len(ranked) / _STEPS) or 1])
    below = {step: next((score for score in ranked if score < step - 1e-9), None) for step in steps}
    between = {(step + lower) / 2 for step, lower in below.items() if lower}
    return [*sorted(between, reverse=True), _LAXEST]
