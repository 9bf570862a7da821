"""Embed text of any length."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sc_modules.evidence.loading import load, require_extra, windows

if TYPE_CHECKING:
    from numpy import float64
    from numpy.typing import NDArray


@dataclass(frozen=True)
class SentenceEmbedder:
    """A long text's embedding is the mean of its pieces', by length: the model alone would cut it."""

    model: str = "sentence-transformers/all-MiniLM-L6-v2"

    def __post_init__(self) -> None:
        require_extra()

    def embed(self, texts: Sequence[str]) -> "NDArray[float64]":
        import numpy as np

        return np.array(load("SentenceTransformer", self.model).results(texts, _embed), dtype=np.float64)


def _embed(model: Any, texts: list[str]) -> list[Any]:
    pieces = [windows(model, text, model.max_seq_length - 2) for text in texts]
    flat = [piece for text in pieces for piece, _ in text]
    vectors = iter(model.encode(flat, normalize_embeddings=True, show_progress_bar=False).astype(float))
    sums: list[Any] = [sum(next(vectors) * tokens for _, tokens in text) for text in pieces]
    return [total / (total @ total) ** 0.5 for total in sums]
