"""Learn then Test (Angelopoulos et al., 2022): the laxest cutoff whose risk is shown to be low enough."""

import warnings
from collections.abc import Sequence

import numpy as np
from mapie.risk_control import BinaryClassificationController, BinaryRisk
from mapie.risk_control.fwer_control import FWERProcedure

from sc_modules.core.calibration.fitting import Floats
from sc_modules.core.calibration.planning import Plan, Target

# MAPIE's own precision is subtracted from 1 and rounded up, which often counts one error too many.
_WRONG_AMONG_PASSED = BinaryRisk(
    risk_occurrence=lambda right, passed: right == 0,
    risk_condition=lambda right, passed: passed == 1,
    higher_is_better=False,
)


class Fallback(FWERProcedure):  # type: ignore[misc]
    """Wiens's procedure: each cutoff has a share of delta, and one that is accepted hands it to the next.

    MAPIE's fixed sequence takes its direction from the data under test, and ends at the first failure.
    """

    def __init__(self, shares: Floats) -> None:
        self._shares = shares

    def _init_state(self, n_lambdas: int, delta: float) -> None:
        self._levels, self._next = self._shares * delta, 0

    def _select_next_hypothesis(self, p_values: Floats) -> int | None:
        return next((at for at in range(self._next, len(p_values)) if p_values[at] <= self._levels[at]), None)

    def _local_significance_levels(self) -> Floats:
        return self._levels

    def _update_on_reject(self, hypothesis_index: int) -> None:
        self._next = hypothesis_index + 1
        self._levels[self._next : self._next + 1] += self._levels[hypothesis_index]


def laxest_cutoff(plan: Plan, scores: Sequence[float], right: Sequence[bool], target: Target) -> float | None:
    """`scores` and `right` are of examples that had no part in the plan."""
    controller = BinaryClassificationController(
        predict_function=lambda scores: np.column_stack([1 - scores, scores]),
        risk=_WRONG_AMONG_PASSED,
        target_level=float(target.risk),
        confidence_level=1 - target.delta,
        best_predict_param_choice=_WRONG_AMONG_PASSED,
        list_predict_params=np.array(plan.cutoffs),
        fwer_method=Fallback(plan.shares_of_delta(target, len(scores))),
    )
    # It warns if no cutoff is valid, or all are, and NumPy does of a cutoff that passes nothing.
    with warnings.catch_warnings(action="ignore"):
        controller.calibrate(np.array(scores), np.array(right, dtype=int))
    return min(map(float, controller.valid_predict_params), default=None)
