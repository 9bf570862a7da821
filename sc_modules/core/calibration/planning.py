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
_ACCURACY_SLACK = 0.005
_PASSING_SLACK = 0.1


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

    def sequence(self, target: Target, tested: int) -> Sequence[float]:
        """The test ends at its first failure, so it starts at the cutoff that is likeliest to be accepted."""
        chances, _ = self._prospects(target, tested)
        return self.cutoffs[len(chances) - 1 - int(chances[::-1].argmax()) :]

    def passing(self, target: Target, tested: int) -> float:
        """The share of answers that is expected to pass, if a cutoff is accepted whenever a laxer one is."""
        chances, passed = self._prospects(target, tested)
        return float(np.maximum.accumulate(chances[::-1])[::-1] @ np.diff(passed, prepend=0))

    def _prospects(self, target: Target, tested: int) -> tuple[Floats, Floats]:
        """For each cutoff, the chance that the test accepts it, and the share of answers that it passes."""
        scores = np.array(self.scores)
        passes = scores >= np.array(self.cutoffs)[:, None]
        seen = max(len(scores), 1)
        passed = passes.sum(axis=1) / seen
        # Errors are too rare to count, so the model's own expectation stands in for them.
        errors = passes @ (1 - scores)
        # Both estimates are rough, so each is tried a standard error to either side too.
        sides = np.array([[-1], [0], [1]])
        risks = errors / np.maximum(passed * seen, 1) * np.exp(sides / np.sqrt(errors + 1))
        sizes = np.round(tested * (passed + sides * np.sqrt(passed * (1 - passed) / seen))).clip(1, tested)
        allowed = binom.ppf(target.delta, sizes, target.risk) - 1
        return binom.cdf(allowed, sizes, risks.clip(0, 1)[:, None]).mean(axis=(0, 1)), passed


def best_plan(outcomes: Mapping[float, Sequence[Outcome]], target: Target, tested: int) -> Plan:
    """The cheapest effort that is about as accurate as the default, and passes about as many as any.

    `outcomes` has the same examples under each effort. The first effort is the default.
    """
    efforts = list(outcomes)
    if len(efforts) == 1 or len(outcomes[efforts[0]]) < _FEWEST_TO_CHOOSE:
        return _plan(efforts[0], outcomes[efforts[0]])
    plans = [_plan(effort, outcomes[effort]) for effort in efforts]
    usual = fmean(plans[0].right)
    # More samples look less accurate only by chance, and may be all that can meet the risk.
    plans = [one for one in plans if one.effort > efforts[0] or fmean(one.right) >= usual - _ACCURACY_SLACK]
    passing = {plan.effort: plan.passing(target, tested) for plan in plans}
    plans = [plan for plan in plans if passing[plan.effort] >= max(passing.values()) * (1 - _PASSING_SLACK)]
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
