"""Voters that give 0 to outlying rationales and 1 to the rest. Combine one with any other voter."""

import math
from typing import TYPE_CHECKING, Any

from sc_modules.core.voting.semantic import EmbeddingVoter

if TYPE_CHECKING:
    from numpy import float64
    from numpy.typing import NDArray

# Points on a boundary stay, whichever side rounding puts them.
_SLACK = 1e-6
_FEWEST = 3


class _OutlierFilter(EmbeddingVoter):
    def weigh_vectors(self, vectors: "NDArray[float64]") -> "NDArray[float64]":
        import numpy as np

        if len(vectors) < _FEWEST or np.ptp(vectors, axis=0).max() < _SLACK:
            return np.ones(len(vectors))
        kept = self.margins(vectors) >= -_SLACK
        return np.asarray(kept, dtype=float) if kept.any() else np.ones(len(vectors))

    def margins(self, vectors: "NDArray[float64]") -> Any:
        """Negative for an outlier."""
        raise NotImplementedError


class NeighbourFilter(_OutlierFilter):
    """Keeps the 90%, rounded up, that are nearest on average to their 5 nearest neighbours."""

    def margins(self, vectors: "NDArray[float64]") -> Any:
        distances = (2 - 2 * vectors @ vectors.T).clip(0) ** 0.5
        neighbours = min(5, len(vectors) - 1)
        distances.partition(neighbours, axis=1)
        # The nearest of these is the point itself.
        means = distances[:, : neighbours + 1].sum(1) / neighbours
        return sorted(means)[math.ceil(len(means) * 9 / 10) - 1] - means


class IsolationForestFilter(_OutlierFilter):
    """Drops what an isolation forest of 200 trees calls an anomaly."""

    def margins(self, vectors: "NDArray[float64]") -> Any:
        from sklearn.ensemble import IsolationForest

        return IsolationForest(n_estimators=200, random_state=0).fit(vectors).decision_function(vectors)


class OneClassSVMFilter(_OutlierFilter):
    """Drops what falls outside a linear one-class SVM with nu = 0.01."""

    def margins(self, vectors: "NDArray[float64]") -> Any:
        from sklearn.svm import OneClassSVM

        return OneClassSVM(kernel="linear", nu=0.01, tol=1e-8).fit(vectors).decision_function(vectors)
