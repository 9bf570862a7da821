"""How good answers and their confidences are, over many questions. NumPy loads on first use."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from numpy import intp
    from numpy.typing import ArrayLike, NDArray

BINS = 10


class Interval(NamedTuple):
    """A measure and its 95% interval. All three are NaN where the measure is undefined."""

    value: float
    low: float
    high: float


def auroc(right: ArrayLike, chances: ArrayLike) -> float:
    """How often a right answer has a higher chance than a wrong one, ties counting half.

    NaN unless there are both right and wrong answers.
    """
    import numpy as np

    is_right = np.asarray(right, dtype=bool)
    estimates = np.asarray(chances, dtype=float)
    hits, misses = np.sort(estimates[is_right]), np.sort(estimates[~is_right])
    if not (hits.size and misses.size):
        return math.nan
    twice_beaten = misses.searchsorted(hits, "left").sum() + misses.searchsorted(hits, "right").sum()
    return float(twice_beaten / (2 * hits.size * misses.size))


def bins_of(chances: ArrayLike) -> NDArray[intp]:
    """Which of ten equal bins each chance is in. A chance on an edge, such as 3/10, is in the upper bin."""
    import numpy as np

    return np.asarray(np.minimum(np.asarray(chances, dtype=float) * BINS + 1e-9, BINS - 1), dtype=np.intp)


def calibration_error(right: ArrayLike, chances: ArrayLike) -> float:
    """ECE of the top answer: the sum over ten equal bins of share * |accuracy - mean chance|."""
    import numpy as np

    gaps = np.asarray(right, dtype=float) - np.asarray(chances, dtype=float)
    if not gaps.size:
        return math.nan
    return float(np.abs(np.bincount(bins_of(chances).ravel(), gaps.ravel())).sum() / gaps.size)


def bootstrap(measure: Callable[..., float], *columns: ArrayLike, resamples: int = 500) -> Interval:
    """`measure(*columns)` with a percentile interval, from resampling questions by a fixed seed.

    A column has one entry a question, or one row a question where each was replayed several times.
    """
    import numpy as np

    arrays = [np.asarray(column) for column in columns]
    value = float(measure(*arrays))
    if math.isnan(value):
        return Interval(value, value, value)
    draws, questions = np.random.default_rng(0), len(arrays[0])
    picks = (draws.integers(questions, size=questions) for _ in range(resamples))
    low, high = np.nanpercentile([measure(*(array[pick] for array in arrays)) for pick in picks], [2.5, 97.5])
    return Interval(value, float(low), float(high))


def wilson(hits: float, total: float) -> Interval:
    """A share with its Wilson interval, which, unlike a resampled one, has a width at 0 and at 1."""
    if not total:
        return Interval(math.nan, math.nan, math.nan)
    z = 1.96
    centre = (hits + z**2 / 2) / (total + z**2)
    half = z * math.sqrt(hits * (total - hits) / total + z**2 / 4) / (total + z**2)
    return Interval(hits / total, max(centre - half, 0), min(centre + half, 1))
