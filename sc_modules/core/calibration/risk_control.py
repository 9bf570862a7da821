"""Learn then Test (Angelopoulos et al., 2022): the laxest cutoff whose risk is shown to be low enough."""

import warnings
from collections.abc import Sequence

import numpy as np
from mapie.risk_control import BinaryClassificationController, BinaryRisk, control_fwer

from sc_modules.core.calibration.planning import Plan, Target

# MAPIE's own precision is subtracted from 1 and rounded up, which often counts one error too many.
_WRONG_AMONG_PASSED = BinaryRisk(
    risk_occurrence=lambda right, passed: right == 0,
    risk_condition=lambda right, passed: passed == 1,
    higher_is_better=False,
)


def laxest_cutoff(plan: Plan, scores: Sequence[float], right: Sequence[bool], target: Target) -> float | None:
    """`scores` and `right` are of examples that had no part in the plan."""
    return laxest_accepted(plan.sequence(target, len(scores)), scores, right, target)


def laxest_accepted(
    cutoffs: Sequence[float], scores: Sequence[float], right: Sequence[bool], target: Target
) -> float | None:
    """The cutoffs are tested in their order, up to the first that fails."""
    controller = BinaryClassificationController(
        predict_function=lambda scores: np.column_stack([1 - scores, scores]),
        risk=_WRONG_AMONG_PASSED,
        target_level=float(target.risk),
        confidence_level=1 - target.delta,
        best_predict_param_choice=_WRONG_AMONG_PASSED,
        list_predict_params=np.array(cutoffs),
    )
    # It warns if no cutoff is valid, or all are, and NumPy does of a cutoff that passes nothing.
    with warnings.catch_warnings(action="ignore"):
        controller.calibrate(np.array(scores), np.array(right, dtype=int))
    # The controller's own fixed sequence takes its direction from the data under test, which voids the bound.
    accepted = control_fwer(controller.p_values[:, 0], target.delta, "fixed_sequence")
    return min((cutoffs[at] for at in accepted), default=None)
