"""Spare a self-hosted server's replies the work in LiteLLM that nobody reads.

Pricing a model that has no price, logging to no callback and copying each token's log-probability into
objects cost more than the request itself, and one thread does that for all requests.
"""

import uuid
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

import httpx
import litellm
from litellm.litellm_core_utils.litellm_logging import Logging
from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler, get_async_httpx_client
from litellm.types.utils import LlmProviders

# LiteLLM runs these only for a request whose logging it sets up itself. Some can be a request's own.
_HOOKS = (
    *("pre_call_rules", "callbacks", "input_callback", "success_callback", "failure_callback"),
    *("_async_input_callback", "_async_success_callback", "_async_failure_callback"),
)

_unpriced: dict[tuple[str, ...], float | None] = {}
"""What LiteLLM gave as the price, for the servers whose replies have cost nothing."""


class Shortcut:
    """For one request. `settings` are LiteLLM's arguments, with those of the Router's deployment."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        model, prices = settings["model"], {name: one for name, one in settings.items() if "cost" in name}
        self._server = (model, str(settings.get("api_base")), str([prices, litellm.model_cost.get(model)]))
        self._client = _ScoreTaker(settings.get("ssl_verify"))
        self.arguments: dict[str, Any] = {"client": self._client}
        is_heard = any(getattr(litellm, name) or settings.get(name) for name in _HOOKS)
        if self._server in _unpriced and not is_heard:
            self.arguments["litellm_logging_obj"] = _Unheard(settings, _unpriced[self._server])

    @property
    def logprobs(self) -> list[Any]:
        """Each choice's, as the server sent them."""
        return self._client.logprobs

    def note_price(self, price: float | None) -> None:
        if not price:
            _unpriced[self._server] = price


class _ScoreTaker(AsyncHTTPHandler):
    """Posts through LiteLLM's own pool of connections, and takes the log-probabilities out of the reply."""

    def __init__(self, ssl_verify: object) -> None:
        self._pool = get_async_httpx_client(LlmProviders.HOSTED_VLLM, {"ssl_verify": ssl_verify})
        self.logprobs: list[Any] = []

    async def post(self, *arguments: Any, **options: Any) -> httpx.Response:
        response: httpx.Response = await self._pool.post(*arguments, **options)
        # LiteLLM reports a malformed reply.
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            body = response.json(object_hook=_lean)
            self.logprobs = [choice.pop("logprobs", None) for choice in body["choices"]]
            response.json = lambda **_: body  # type: ignore[method-assign]
        return response

    def __del__(self) -> None:
        """The pool isn't ours to close."""


def _lean(fields: dict[str, Any]) -> dict[str, Any]:
    """Drop a token's lists as it is read: a long trace's would keep the garbage collector busy."""
    if "logprob" in fields and not fields.get("top_logprobs"):
        return {"logprob": fields["logprob"]}
    return fields


class _Unheard(Logging):
    def __init__(self, settings: Mapping[str, Any], price: float | None) -> None:
        model, messages = settings["model"], settings["messages"]
        super().__init__(model, messages, False, "acompletion", datetime.now(), uuid.uuid4().hex, "")
        self._price = price

    def response_cost_calculator(self, *arguments: Any, **options: Any) -> float | None:
        return self._price

    def claim_async_success_log(self) -> bool:
        return False
