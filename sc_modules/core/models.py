"""What the core asks of small models. `sc_modules.evidence` implements these, and so can you."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from numpy import float64
    from numpy.typing import NDArray


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> "NDArray[float64]":
        """One row of length 1 for each text."""


class Entailer(Protocol):
    def entails(self, pairs: Sequence[tuple[str, str]]) -> Sequence[float]:
        """For each premise and hypothesis, the probability that the first implies the second."""

    def contradicts(self, pairs: Sequence[tuple[str, str]]) -> Sequence[float]:
        """For each premise and hypothesis, the probability that the first rules the second out."""
