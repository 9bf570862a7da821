"""DSPy's engine interface over the in-process model. Torch loads at the first request."""

import asyncio
from dataclasses import dataclass
from threading import Event
from typing import ClassVar

from dspy.lm15 import Request, Response


@dataclass(frozen=True)
class LocalEngine:
    """Names a model rather than holding it, so that programs can be copied and pickled cheaply."""

    source: str
    device: str | None
    quantize: bool

    continues_prefix: ClassVar = True
    supports_function_calling: ClassVar = True
    supports_response_schema: ClassVar = True
    supported_params: ClassVar = frozenset(
        {"logprobs", "max_tokens", "response_format", "seed", "stop", "temperature", "top_k", "top_p"}
    )

    def complete(self, request: Request) -> Response:
        return self.complete_wave(request, 1, Event())[0]

    def complete_wave(self, request: Request, n: int, cancelled: Event) -> list[Response]:
        """Return `n` independent replies. The first one's usage counts the prompt."""
        from sc_adapters.local.generation import generate
        from sc_adapters.local.loading import load

        return generate(load(self.source, self.device, self.quantize), request, n, cancelled)


@dataclass(frozen=True)
class AsyncLocalEngine:
    """Generates in a thread, and stops at the next token when the task is cancelled."""

    engine: LocalEngine

    async def complete(self, request: Request) -> Response:
        cancelled = Event()
        try:
            return (await asyncio.to_thread(self.engine.complete_wave, request, 1, cancelled))[0]
        finally:
            cancelled.set()
