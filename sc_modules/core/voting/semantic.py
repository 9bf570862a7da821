"""Voters that weigh a rationale by how like the others it is (Knappe et al., 2024)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sc_modules.core.models import Embedder
from sc_modules.core.samples import Sample
from sc_modules.core.voting.voter import rationales

if TYPE_CHECKING:
    from numpy import float64
    from numpy.typing import NDArray

# Distances below this are rounding, and would otherwise decide the vote.
_CLOSEST = 1e-5


@dataclass(frozen=True)
class EmbeddingVoter:
    embedder: Embedder

    def weigh(self, samples: Sequence[Sample]) -> Sequence[float]:
        texts = rationales(self, samples)
        # In one order, whatever the samples', since rounding and random trees depend on it.
        ordered = sorted(texts)
        weights = self.weigh_vectors(self.embedder.embed(ordered))
        by_text = {text: float(weight) for text, weight in zip(ordered, weights, strict=True)}
        return [by_text[text] for text in texts]

    def weigh_vectors(self, vectors: "NDArray[float64]") -> "NDArray[float64]":
        raise NotImplementedError


class CentroidProximity(EmbeddingVoter):
    """CPW: sum(d) / d_i, where d_i is the distance from the centroid."""

    def weigh_vectors(self, vectors: "NDArray[float64]") -> "NDArray[float64]":
        distances: NDArray[float64] = (((vectors - vectors.mean(0)) ** 2).sum(1) ** 0.5).clip(_CLOSEST)
        return float(distances.sum()) / distances


class SemanticConsensus(EmbeddingVoter):
    """SCW: the sum of cosine similarities to every rationale, itself included, and at least 0."""

    def weigh_vectors(self, vectors: "NDArray[float64]") -> "NDArray[float64]":
        weights: NDArray[float64] = (vectors @ vectors.sum(0)).clip(0)
        return weights
