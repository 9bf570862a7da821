"""Load each small model once a process, and remember its recent results."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from threading import Lock
from typing import Any

from cachetools import LRUCache

from sc_modules.errors import MissingEvidenceError

_REMEMBERED = 4096
_loading = Lock()


@cache
def is_installed() -> bool:
    return find_spec("sentence_transformers") is not None


def require_extra() -> None:
    if not is_installed():
        raise ImportError("This needs sc-modules[semantic]. In a clone: pip install '.[semantic]'")


@dataclass
class Loaded:
    model: Any
    _results: LRUCache[Hashable, Any] = field(default_factory=lambda: LRUCache(_REMEMBERED))
    _turn: Lock = field(default_factory=Lock)

    def results(self, inputs: Sequence[Any], compute: Callable[[Any, list[Any]], Any]) -> list[Any]:
        """Each wave recounts the samples before it, so only new inputs are computed, in one batch."""
        with self._turn:
            known = {one: self._results[one] for one in inputs if one in self._results}
            if new := sorted(set(inputs) - known.keys()):
                known |= zip(new, compute(self.model, new), strict=True)
                self._results.update(known)
        return [known[one] for one in inputs]


def load(kind: str, name: str) -> Loaded:
    with _loading:
        return _load(kind, name)


@cache
def _load(kind: str, name: str) -> Loaded:
    import sentence_transformers

    try:
        return Loaded(getattr(sentence_transformers, kind)(name, model_kwargs={"dtype": "float32"}))
    except (OSError, ValueError) as error:
        raise MissingEvidenceError(f"Can't load the model {name!r}: {str(error).splitlines()[0]}") from error


def windows(model: Any, text: str, size: int) -> list[tuple[str, int]]:
    """The text in pieces of at most `size` tokens, each with its number of tokens."""
    encoded = model.tokenizer(
        text, add_special_tokens=False, return_offsets_mapping=True, truncation=False, verbose=False
    )
    offsets = encoded["offset_mapping"]
    pieces = (offsets[first : first + size] for first in range(0, len(offsets), size))
    return [(text[piece[0][0] : piece[-1][1]], len(piece)) for piece in pieces] or [(text, 1)]
