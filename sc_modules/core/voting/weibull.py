"""Fit a mixture of two Weibull densities by maximum likelihood."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

Array = NDArray[np.float64]

# The weight, and then the logarithms of the two shapes and the two scales.
_START = np.array([0.5, *np.log([1, 1.5, 1, 2])])
# The upper bounds are ours: the likelihood grows without end as a component narrows onto one point.
_BOUNDS = [(0.2, 0.8), *[(math.log(0.01), math.log(200))] * 4]


def high_posteriors(values: Sequence[float]) -> list[float]:
    """Each value's posterior for the component with the larger mean, scale * Gamma(1 + 1/shape)."""
    logs = np.log(np.maximum(values, 1e-300))
    # Sorted, so that rounding doesn't depend on the samples' order.
    fit = minimize(_loss, _START, (np.sort(logs),), "SLSQP", jac=True, bounds=_BOUNDS).x
    means = [fit[3 + one] + math.lgamma(1 + math.exp(-fit[1 + one])) for one in (0, 1)]
    joint = _terms(fit, logs)[0]
    return [float(chance) for chance in np.exp(joint[int(np.argmax(means))] - np.logaddexp(*joint))]


def _terms(parameters: Array, logs: Array) -> tuple[Array, Array, Array, Array]:
    """Each component's log of weight times density, with its shape, z = log (x/scale)^shape, and e^z."""
    weights = np.array([[parameters[0]], [1 - parameters[0]]])
    shapes = np.exp(parameters[1:3, None])
    z = shapes * (logs - parameters[3:, None])
    powers = np.exp(np.minimum(z, 50))
    return np.log(weights * shapes) - logs + z - powers - np.maximum(z - 50, 0), shapes, z, powers


def _loss(parameters: Array, logs: Array) -> tuple[float, Array]:
    """The mean negative log-likelihood, and its gradient."""
    joint, shapes, z, powers = _terms(parameters, logs)
    total = np.logaddexp(*joint)
    shares = np.exp(joint - total)
    first, second = shares.sum(1)
    gradient = [
        first / parameters[0] - second / (1 - parameters[0]),
        *(shares * (1 + z * (1 - powers))).sum(1),
        *(shares * shapes * (powers - 1)).sum(1),
    ]
    return -float(total.sum()) / len(logs), np.array(gradient) / -len(logs)
