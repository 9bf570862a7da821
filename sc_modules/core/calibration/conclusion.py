"""Put a plan to the test, and say what would do if it fails."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from sc_modules.core.calibration.calibration import Calibration, Guarantee
from sc_modules.core.calibration.fitting import fitted_scale
from sc_modules.core.calibration.outcomes import Outcome
from sc_modules.core.calibration.planning import Plan, Target
from sc_modules.core.calibration.risk_control import laxest_cutoff
from sc_modules.core.calibration.sizes import examples_for

_RISKS = np.concatenate([np.arange(1, 20) / 1000, np.arange(2, 51) / 100]).tolist()
_MOST_GROWTH = 50
_LIKELY = 0.8


class Remedies(NamedTuple):
    risk: float | None
    """The lowest that these examples support."""
    examples: int | None
    """About how many would support the risk that was asked for. None if more are unlikely to help."""


def concluded(plan: Plan, held_out: Sequence[Outcome], target: Target) -> Calibration:
    scores, right = _scored(plan, held_out)
    # The scale changes no flag, so it can learn from every example.
    scale = fitted_scale([*plan.scores, *scores], [*plan.right, *right])
    cutoff, guarantee = laxest_cutoff(plan, scores, right, target), None
    if cutoff:
        passed, wrong = _counts(scores, right, cutoff)
        guarantee = Guarantee(**target._asdict(), examples=len(scores), passed=passed, wrong=wrong)
    return Calibration(effort=plan.effort, model=plan.model, scale=scale, cutoff=cutoff, guarantee=guarantee)


def remedies(plan: Plan, held_out: Sequence[Outcome], target: Target) -> Remedies:
    scores, right = _scored(plan, held_out)
    higher = (risk for risk in _RISKS if risk > target.risk)
    risk = next(
        (one for one in higher if laxest_cutoff(plan, scores, right, Target(one, target.delta))), None
    )
    growth = min(_growth(*_counts(scores, right, cutoff), target) for cutoff in plan.cutoffs)
    if growth == math.inf:
        return Remedies(risk, None)
    examples = max(examples_for(math.ceil(growth * len(scores))), growth * (len(scores) + len(plan.scores)))
    return Remedies(risk, math.ceil(examples / 10) * 10)


def _growth(passed: int, wrong: int, target: Target) -> float:
    """How many times as many examples would likely get a cutoff accepted, at about its rate of errors."""
    growths = np.geomspace(1.2, _MOST_GROWTH, 40)
    sizes = np.ceil(growths * passed)
    # Half an error is added, since a run with none may be luck.
    allowed = binom.ppf(target.delta, sizes, target.risk) - 1
    is_likely = binom.cdf(allowed, sizes, (wrong + 0.5) / (passed + 1)) >= _LIKELY
    return float(growths[is_likely].min(initial=math.inf))


def _scored(plan: Plan, outcomes: Sequence[Outcome]) -> tuple[list[float], list[bool]]:
    return [one.features.score(plan.model) for one in outcomes], [one.is_right for one in outcomes]


def _counts(scores: Sequence[float], right: Sequence[bool], cutoff: float) -> tuple[int, int]:
    passed = [is_right for score, is_right in zip(scores, right, strict=True) if score >= cutoff]
    return len(passed), passed.count(False)
