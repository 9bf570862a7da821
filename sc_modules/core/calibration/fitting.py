"""Logistic regressions that start from what is already believed, so that few examples do little harm."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from sc_modules.core.calibration.calibration import Scale
from sc_modules.core.calibration.outcomes import Outcome
from sc_modules.core.confidence import ConfidenceModel, default_model

Floats = NDArray[np.float64]

# The belief counts as much as this many examples.
_DEFAULT_MODEL_WORTH = 10
_SCALE_WORTH = 5
# The prior variance of the change in a signal's weight, for one standard deviation of the signal.
_VARIANCE = 0.25
_LEAST_DEVIATION = 0.3
_FLATTEST = 0.05
_CEILING = 0.9999
_FOLDS = 5


def fitted_model(outcomes: Sequence[Outcome]) -> ConfidenceModel:
    """The default's log-odds, stretched and shifted freely, plus a small change to each weight."""
    default = default_model()
    answered = [one for one in outcomes if one.features.limit]
    names = sorted({name for one in answered for name in one.features.signals})
    slope, shift, changes = 1.0, 0.0, {}
    if answered:
        signals = np.array([[one.features.signals.get(name, 0) for name in names] for one in answered])
        believed = np.array([one.features.log_odds(default) for one in answered])
        right = np.array([one.is_right for one in answered], dtype=float)
        slope, shift, steps = _regression(believed, signals, right, _DEFAULT_MODEL_WORTH)
        changes = dict(zip(names, steps, strict=True))
    weights = {
        name: slope * default.weights.get(name, 0) + changes.get(name, 0)
        for name in sorted({*names, *default.weights})
    }
    return ConfidenceModel(
        intercept=slope * default.intercept + shift, weights=weights, ceiling=_CEILING, has_floors=False
    )


def out_of_fold_scores(outcomes: Sequence[Outcome]) -> list[float]:
    """Each outcome's score by a model that hasn't seen it."""
    models = [
        fitted_model([one for at, one in enumerate(outcomes) if at % _FOLDS != fold])
        for fold in range(_FOLDS)
    ]
    return [one.features.score(models[at % _FOLDS]) for at, one in enumerate(outcomes)]


def fitted_scale(scores: Sequence[float], right: Sequence[bool]) -> Scale:
    answered = np.array(scores) > 0
    if not answered.any():
        return Scale()
    believed = logit(np.array(scores)[answered])
    labels = np.array(right, dtype=float)[answered]
    slope, shift, _ = _regression(believed, np.empty((len(labels), 0)), labels, _SCALE_WORTH)
    return Scale(slope=slope, shift=shift)


def _regression(
    believed: Floats, signals: Floats, right: Floats, worth: float
) -> tuple[float, float, list[float]]:
    """The slope on `believed` log-odds, the intercept, and a penalised weight for each signal.

    Imagined examples, right as often as is believed, pull the fit towards a slope of 1 and nothing else.
    They lie to both sides of the real ones, which gives a slope even if those are all alike.
    """
    centre, means = believed.mean(), signals.mean(axis=0)
    deviations = np.maximum(signals.std(axis=0), _LEAST_DEVIATION)
    imagined = np.concatenate([believed - 1, believed + 1])
    log_odds = np.concatenate([believed, imagined, imagined])
    labels = np.concatenate([right, np.ones_like(imagined), np.zeros_like(imagined)])
    each = worth / len(imagined)
    weights = np.concatenate([np.ones_like(right), each * expit(imagined), each * expit(-imagined)])
    # A column that is stretched needs only a small coefficient, and so escapes the penalty.
    stretch = 5
    table = np.column_stack([(log_odds - centre) * stretch, np.tile((signals - means) / deviations, (5, 1))])
    fit = LogisticRegression(C=_VARIANCE, solver="newton-cholesky").fit(table, labels, weights)
    slope, steps = max(float(fit.coef_[0, 0]) * stretch, _FLATTEST), fit.coef_[0, 1:] / deviations
    return slope, float(fit.intercept_[0] - slope * centre - steps @ means), steps.tolist()
