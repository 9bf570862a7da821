"""Judge whether one text implies another."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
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
        return load("CrossEncoder", self.model).results(pairs, _entails)


def _entails(model: Any, pairs: list[tuple[str, str]]) -> list[float]:
    labels = {name.lower(): label for label, name in model.config.id2label.items()}
    if "entailment" not in labels:
        raise MissingEvidenceError(f"The model has no 'entailment' label. It has: {', '.join(labels)}.")
    pieces = [
        [(piece, claim) for piece, _ in windows(model, premise, _PREMISE_TOKENS)] for premise, claim in pairs
    ]
    scores = model.predict(
        [one for pair in pieces for one in pair], apply_softmax=True, show_progress_bar=False
    )
    chances = iter(scores[:, labels["entailment"]].tolist())
    return [max(islice(chances, len(pair))) for pair in pieces]
