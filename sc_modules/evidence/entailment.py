"""Judge whether one text implies another."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, repeat
from typing import Any

from sc_modules.errors import MissingEvidenceError
from sc_modules.evidence.loading import load, require_extra, windows

_PREMISE_TOKENS = 256


@dataclass(frozen=True)
class CrossEncoderEntailer:
    """An English natural-language-inference model. A long premise implies what any of its pieces does."""

    model: str = "cross-encoder/nli-deberta-v3-small"

    def __post_init__(self) -> None:
        require_extra()

    def entails(self, pairs: Sequence[tuple[str, str]]) -> Sequence[float]:
        return [chance for chance, _ in load("CrossEncoder", self.model).results(pairs, _judge)]

    def contradicts(self, pairs: Sequence[tuple[str, str]]) -> Sequence[float]:
        return [chance for _, chance in load("CrossEncoder", self.model).results(pairs, _judge)]


def _judge(model: Any, pairs: list[tuple[str, str]]) -> list[tuple[float, float]]:
    """The probabilities of entailment and of contradiction, from one pass."""
    labels = {name.lower(): label for label, name in model.config.id2label.items()}
    if "entailment" not in labels:
        raise MissingEvidenceError(f"The model has no 'entailment' label. It has: {', '.join(labels)}.")
    pieces = [
        [(piece, claim) for piece, _ in windows(model, premise, _PREMISE_TOKENS)] for premise, claim in pairs
    ]
    scores = model.predict(
        [one for pair in pieces for one in pair], apply_softmax=True, show_progress_bar=False
    )
    # A model with two labels only says "not entailed", which is no contradiction.
    against = scores[:, labels["contradiction"]].tolist() if "contradiction" in labels else repeat(0.0)
    chances = zip(scores[:, labels["entailment"]].tolist(), against, strict=False)
    by_pair = (list(islice(chances, len(pair))) for pair in pieces)
    return [(max(one for one, _ in pair), max(other for _, other in pair)) for pair in by_pair]
