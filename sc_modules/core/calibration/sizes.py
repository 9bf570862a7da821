"""How many examples a guarantee takes, and how to share them out."""

import math

_FITTING_SHARE = 0.2
# A few weights gain little from more, and each of these examples costs all of max_samples.
_MOST_FITTED = 400


def fewest_examples(risk: float, delta: float) -> int:
    """Even if all n pass and none is wrong, the bound needs (1 - risk) ^ n <= delta."""
    return math.ceil(math.log(delta) / math.log1p(-risk))


def lowest_risk(examples: int, delta: float) -> float:
    """The inverse of `fewest_examples`, rounded up to a thousandth."""
    return math.ceil(1000 * (1 - math.pow(delta, 1 / examples))) / 1000


def fitting_size(examples: int, risk: float, delta: float, paid_for: int = 0) -> int:
    """Most go to the test, which runs short first. `paid_for` were sampled for fitting already."""
    spare = max(0, examples - fewest_examples(risk, delta))
    return max(min(paid_for, spare), min(round(_FITTING_SHARE * examples), spare // 2, _MOST_FITTED))


def examples_for(tested: int) -> int:
    """Enough examples to leave this many for the test."""
    return min(math.ceil(tested / (1 - _FITTING_SHARE)), tested + _MOST_FITTED)
