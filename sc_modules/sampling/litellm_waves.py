"""DSPy's LiteLLM engine asks for one choice. This one asks for `n`."""

import os
from dataclasses import replace
from typing import Any

import dspy
from dspy.clients._litellm import get_litellm
from dspy.clients.backend_selection import compatibility_model, select_backend
from dspy.clients.engines.litellm_engine import AsyncLiteLLMEngine
from dspy.clients.engines.litellm_errors import litellm_errors
from dspy.clients.lm15_boundary import plain, response_value
from dspy.lm15 import LM15Error, Message, NotConfiguredError, Request, Response, ServerError, Usage

from sc_modules.sampling.replies import plain_scores

_FAILED = frozenset({"abort", "error", "network_error", "repetition", "MALFORMED_RESPONSE"})


class LiteLLMWaves(AsyncLiteLLMEngine):
    @classmethod
    def serving(cls, lm: dspy.BaseLM, options: dict[str, Any]) -> "LiteLLMWaves | None":
        """An engine for this model, if LiteLLM can send it `n`."""
        selection = select_backend(lm, options)
        route, connection = selection.resolution, selection.clients
        if selection.model_type != "chat" or (route and route.declared) or lm.kwargs.get("prompt_cache"):
            return None
        # DSPy's own client has no `n`. Replace it only where that can't change which server is asked.
        addressed = connection.get("api_base") or connection.get("base_url")
        if selection.native and not (lm.engine == "auto" and addressed and route.adapter == "OpenAIChatLM"):
            return None
        if lm.model.startswith("hosted_vllm/") and not (addressed or os.environ.get("HOSTED_VLLM_API_BASE")):
            # LiteLLM would send the prompt to OpenAI.
            raise NotConfiguredError("No address for the vLLM server. Set api_base or HOSTED_VLLM_API_BASE.")
        engine = cls(wire_model=compatibility_model(lm, selection), **connection)
        return engine if "n" in engine.supported_params else None

    @property
    def supported_params(self) -> list[str]:
        provider = self.client_options.get("custom_llm_provider")
        litellm = get_litellm(feature="SelfConsistent")
        return litellm.get_supported_openai_params(self.wire_model, custom_llm_provider=provider) or []

    async def complete_wave(self, request: Request, n: int, keep_logprobs: bool) -> list[Response]:
        """The first response carries the usage and the price of them all."""
        arguments = self._arguments(request) | {"n": n, "max_retries": 0}  # type: ignore[no-untyped-call]
        with litellm_errors(model=request.model):
            body = await get_litellm(feature="SelfConsistent").acompletion(**arguments)
        if not body.choices:
            raise ServerError("The server returned no choices.")
        first, *rest = (_read(choice, body, request, keep_logprobs) for choice in body.choices[:n])
        usage = response_value({"usage": plain(getattr(body, "usage", None))}, "chat", request).usage
        price = {"_hidden_params": {"response_cost": body._hidden_params.get("response_cost")}}
        data: dict[str, Any] = {**(first.provider_data or {}), **price}
        # LiteLLM fills in zeros for usage that the server left out.
        return [replace(first, usage=usage if usage.total_tokens else Usage(), provider_data=data), *rest]


def _read(choice: Any, body: Any, request: Request, keep_logprobs: bool) -> Response:
    """A malformed choice fails alone."""
    fields = dict(choice)
    logprobs = None if keep_logprobs else fields.pop("logprobs", None)
    try:
        fields = plain(fields)
        message, extras = fields["message"], fields.get("provider_specific_fields") or {}
        # LiteLLM moves a refusal aside, and reports finish reasons that it doesn't know as "stop".
        message.setdefault("refusal", (message.get("provider_specific_fields") or {}).get("refusal"))
        response: Response = response_value(
            {"id": body.id, "model": body.model, "choices": [fields]}, "chat", request
        )
        if extras.get("native_finish_reason") in _FAILED:
            response = replace(response, finish_reason="error")
        tokens = logprobs.get("content") if isinstance(logprobs, dict) else getattr(logprobs, "content", None)
        padded = bool(tokens and len(tokens[0].get("top_logprobs") or ()) > 1)
        return replace(response, provider_data=plain_scores((t["logprob"] for t in tokens or ()), padded))
    except (LM15Error, KeyError, TypeError, ValueError):
        return Response(None, request.model, Message.assistant(""), "error", Usage())
