"""The in-process model as a `dspy.LM`."""

from importlib.util import find_spec
from os import PathLike, fspath
from typing import Any, Self

import dspy

from sc_adapters.local.engine import AsyncLocalEngine, LocalEngine

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_EXTRA = ("torch", "transformers", "llguidance")


class LocalLM(dspy.LM):
    """A Hugging Face causal language model, loaded at its first request and shared within the process.

    Args:
        source: A name on the Hugging Face hub, or a folder.
        device: A torch device. The default is a GPU if there is one.
        quantize: Whether to use 8-bit weights on an x86 CPU.
        max_tokens: The longest reply.
        **options: Passed to `dspy.LM`: `temperature`, `cache` and so on.
    """

    def __init__(
        self,
        source: str | PathLike[str] = DEFAULT_MODEL,
        *,
        device: str | None = None,
        quantize: bool = True,
        max_tokens: int = 512,
        **options: Any,
    ) -> None:
        if not all(find_spec(package) for package in _EXTRA):
            raise ImportError(
                "The in-process model needs sc-modules[local]. In a clone: pip install '.[local]'"
            )
        self._local = LocalEngine(fspath(source), device, quantize)
        super().__init__(
            f"local/{self._local.source}",
            model_type="chat",
            max_tokens=max_tokens,
            engine=self._local,
            async_engine=AsyncLocalEngine(self._local),
            **options,
        )

    def dump_state(self) -> dict[str, Any]:
        # The device belongs to the machine, not to the saved program.
        return {
            "_dspy_lm_class": "sc_adapters.local.LocalLM",
            "source": self._local.source,
            "quantize": self._local.quantize,
            "cache": self.cache,
            **self.kwargs,
        }

    @classmethod
    def load_state(cls, state: dict[str, Any], *, allow_custom_lm_class: bool = False) -> Self:
        return cls(**{name: value for name, value in state.items() if name != "_dspy_lm_class"})
