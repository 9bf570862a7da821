"""DSPy's LiteLLM engine asks for one choice. This one asks for `n`."""

import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import dspy
from dspy.clients._litellm import get_litellm
from dspy.clients.backend_selection import compatibility_model, select_backend
from dspy.clients.engines.litellm_engine import AsyncLiteLLMEngine
from dspy.clients.engines.litellm_errors import litellm_errors
from dspy.clients.lm15_boundary import plain, response_value
from dspy.lm15 import LM15Error, Message, NotConfiguredError, Request, Response, ServerError, Usage

from sc_modules.sampling.affinity import Route
from sc_modules.sampling.replies import plain_scores

_FAILED = frozenset({"abort", "error", "network_error", "repetition", "MALFORMED_RESPONSE"})
_SELF_HOSTED = "hosted_vllm/"
_SESSION_HEADER = "x-litellm-session-id"


class LiteLLMWaves(AsyncLiteLLMEngine):
    @classmethod
    def serving(cls, lm: dspy.BaseLM, options: dict[str, Any]) -> "LiteLLMWaves | None":
        """An engine for this model, if LiteLLM can send it `n`."""
        selection = select_backend(lm, options)
        route, connection = selection.resolution, selection.clients
        if selection.model_type != "chat" or (route and route.declared) or lm.kwargs.get("prompt_cache"):
            return None
        # DSPy's own client has no `n`. Replace it only where that can't change which server is asked.
        addressed = address(connection)
        if selection.native and not (lm.engine == "auto" and addressed and route.adapter == "OpenAIChatLM"):
            return None
        check_addressed(lm.model, connection)
        engine = cls(wire_model=compatibility_model(lm, selection), **connection)
        return engine if "n" in engine.supported_params else None

    @property
    def supported_params(self) -> frozenset[str]:
        return parameters_of(self.wire_model, self.client_options.get("custom_llm_provider"))

    async def complete_wave(
        self, request: Request, n: int, keep_logprobs: bool, route: Route
    ) -> list[Response]:
        """The first response carries the usage and the price of them all."""
        arguments = self._arguments(request) | {"n": n, "max_retries": 0}  # type: ignore[no-untyped-call]
        send, settings = await self._destination(arguments, route)
        if address(settings) or settings["model"].startswith("litellm_proxy/"):
            arguments["headers"] = {_SESSION_HEADER: route.affinity.key, **arguments["headers"]}
        shortcut = None
        if settings["model"].startswith(_SELF_HOSTED) and not (
            keep_logprobs or settings.get("custom_llm_provider")
        ):
            from sc_modules.sampling.self_hosted import Shortcut

            shortcut = Shortcut(settings)
            arguments |= shortcut.arguments
        with litellm_errors(model=request.model):
            body = await send(**arguments)
        if not body.choices:
            raise ServerError("The server returned no choices.")
        usage = response_value({"usage": plain(getattr(body, "usage", None))}, "chat", request).usage
        price = body._hidden_params.get("response_cost")
        choices = [dict(choice) for choice in body.choices[:n]]
        if shortcut and usage.total_tokens:
            shortcut.note_price(price)
        for choice, logprobs in zip(choices, shortcut.logprobs if shortcut else (), strict=False):
            choice["logprobs"] = logprobs
        first, *rest = (_read(choice, body, request, keep_logprobs) for choice in choices)
        data: dict[str, Any] = {**(first.provider_data or {}), "_hidden_params": {"response_cost": price}}
        # LiteLLM fills in zeros for usage that the server left out.
        return [replace(first, usage=usage if usage.total_tokens else Usage(), provider_data=data), *rest]

    async def _destination(
        self, arguments: dict[str, Any], route: Route
    ) -> tuple[Callable[..., Awaitable[Any]], Mapping[str, Any]]:
        """What sends the request, and the settings that it goes with."""
        return get_litellm(feature="SelfConsistent").acompletion, arguments


def address(connection: Mapping[str, Any]) -> str | None:
    found: str | None = connection.get("api_base") or connection.get("base_url")
    return found


def check_addressed(model: str, connection: Mapping[str, Any]) -> None:
    if model.startswith(_SELF_HOSTED) and not (address(connection) or os.environ.get("HOSTED_VLLM_API_BASE")):
        # LiteLLM would send the prompt to OpenAI.
        raise NotConfiguredError("No address for the vLLM server. Set api_base or HOSTED_VLLM_API_BASE.")


@lru_cache(256)
def parameters_of(model: str, provider: str | None) -> frozenset[str]:
    litellm = get_litellm(feature="SelfConsistent")
    return frozenset(litellm.get_supported_openai_params(model, custom_llm_provider=provider) or ())


def _read(fields: dict[str, Any], body: Any, request: Request, keep_logprobs: bool) -> Response:
    """A malformed choice fails alone."""
    logprobs = None if keep_logprobs else fields.pop("logprobs", None)
    try:
        fields = plain(fields)
        message, extras = fields["message"], fields.get("provider_specific_fields") or {}
        # LiteLLM moves a refusal aside, and reports finish reasons that it doesn't know as "stop".
        message.setdefault("refusal", (message.get("provider_specific_fields") or {}).get("refusal"))
        response: Response = response_value(
            {"id": body.id, "model": body.model, "choices": [fields]}, "chat", request
        )
        reason = "error" if extras.get("native_finish_reason") in _FAILED else response.finish_reason
        # DSPy takes any reply with a tool call for a finished one, and repairs its half-written arguments.
        if fields.get("finish_reason") in ("length", "content_filter"):
            reason = fields["finish_reason"]
        return replace(response, finish_reason=reason, provider_data=_scores(logprobs))
    except (LM15Error, KeyError, TypeError, ValueError):
        return Response(None, request.model, Message.assistant(""), "error", Usage())


def _scores(logprobs: Any) -> dict[str, Any]:
    """A reply whose log-probabilities are malformed is still a vote."""
    try:
        tokens = logprobs["content"] if isinstance(logprobs, dict) else logprobs.content
        return plain_scores([t["logprob"] for t in tokens], len(tokens[0].get("top_logprobs") or ()) > 1)
    except (AttributeError, LookupError, TypeError):
        return plain_scores((), False)
