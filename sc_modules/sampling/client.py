"""Ask a model's engine for `n` replies, once. DSPy's own path asks for one, and retries out of sight."""

import asyncio
import time
from asyncio import AbstractEventLoop
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from contextvars import ContextVar
from functools import partial
from threading import Event
from typing import Any, NamedTuple, Protocol, cast

import dspy
from dspy.clients.errors import error_boundary
from dspy.clients.execution import PreparedCall, _engine
from dspy.lm15 import Request, Response, ServerError

from sc_modules.errors import UnsupportedProgramError
from sc_modules.sampling.affinity import Affinity, Route
from sc_modules.sampling.experience import Experience
from sc_modules.sampling.faults import explained
from sc_modules.sampling.litellm_waves import LiteLLMWaves
from sc_modules.sampling.replies import is_choiceless
from sc_modules.sampling.routed_lm import RoutedEngine
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.tries import Tries, litellm_timeout
from sc_modules.sampling.variation import Features
from sc_modules.sampling.waiting import Steps, running_loop

_WIDEST = 128

sending = ContextVar("sc_modules_sending", default=False)
"""True inside our own requests, which tells them from any that go around us."""


class WaveEngine(Protocol):
    """A custom DSPy engine that can answer one request several times."""

    def complete_wave(self, request: Request, n: int, cancelled: Event) -> Sequence[Response]:
        """Return `n` independent replies whose usages add up to the request's. Stop once `cancelled`."""


class Delivery(NamedTuple):
    responses: Sequence[Response]
    provider: str | None = None
    """Whose price list applies, if DSPy's own client sent the request."""


def is_built_in(lm: dspy.BaseLM) -> bool:
    """Whether its requests go through DSPy's own client or LiteLLM."""
    return isinstance(lm.engine, str | RoutedEngine)


class Client:
    """One model, with one set of connection options."""

    def __init__(self, lm: dspy.BaseLM, options: dict[str, Any]) -> None:
        if lm.supports_decision_requests:
            raise UnsupportedProgramError(f"{lm.model} doesn't sample, so its answers can't be varied.")
        self.lm, self.options = lm, options
        self._own_call = type(lm).__call__ is not dspy.BaseLM.__call__
        self._own_acall = type(lm).acall is not dspy.BaseLM.acall
        self.opaque = self._own_call or self._own_acall
        """A subclass with a call of its own sees every request, and does its own caching and retrying."""
        self._built_in = is_built_in(lm) and not self.opaque
        self._replicas = (
            lm.engine.replicas if self._built_in and isinstance(lm.engine, RoutedEngine) else None
        )
        self._waves = hasattr(lm.engine, "complete_wave") and not self.opaque
        with error_boundary(lm.model):
            self._litellm = (self._replicas or LiteLLMWaves.serving(lm, options)) if self._built_in else None
        supported = (self._litellm or lm).supported_params
        takes_n = self._waves or (self._litellm and "n" in supported)
        self._experience = Experience.of(lm)
        offered = Features(width=_WIDEST if takes_n else 1, logprobs="logprobs" in supported)
        self.features = self._experience.features(offered)

    def learn(self, before: Features, after: Features) -> None:
        self.features = after
        self._experience.learn(before, after)

    def tries(self, affinity: Affinity) -> Tries:
        retries = 0 if self.opaque else self.lm.num_retries
        timeout = self._replicas.timeout if self._replicas else self._connection.get("timeout")
        return Tries(Route(affinity), retries, timeout or litellm_timeout())

    def failed(self, error: dspy.LMError, tries: Tries, began: float) -> dspy.LMError:
        """The error as the user should see it."""
        if self._replicas:
            return self._replicas.failed(error, tries.route, began)
        return explained(error, self._connection)

    @property
    def _connection(self) -> dict[str, Any]:
        return {**self.lm.kwargs, **self.options}

    def complete(
        self,
        call: PreparedCall,
        keep_logprobs: bool,
        tries: Tries,
        scope: Scope,
        loop: AbstractEventLoop | None,
        held: ExitStack,
    ) -> Steps[Delivery]:
        """`loop` is the caller's, or None if the caller can block. `held` holds the request's slots."""
        blocking = partial(self._complete, call, scope.cancelled)
        awaiting = partial(self._acomplete, call, keep_logprobs, tries.route)
        delivery: Delivery
        if self._built_in:
            # Even for a blocking caller, because only a task can be cancelled in mid-request.
            delivery = yield from scope.result(scope.in_task(partial(self._in_time, awaiting, tries), None))
        elif self._awaits(loop is not None):
            delivery = yield from scope.result(scope.in_task(awaiting, loop))
        elif running_loop():
            # The thread may outlast our wait for it, and is a request in flight until it ends.
            delivery = yield from scope.result(scope.in_thread(blocking, then=held.pop_all().close))
        else:
            delivery = blocking()
        with error_boundary(self.lm.model):
            if not delivery.responses or (self._built_in and is_choiceless(delivery.responses[0])):
                raise ServerError("The model returned no choices.")
        for response in delivery.responses:
            if not isinstance(response, Response):
                raise TypeError(f"An engine must return dspy.lm15.Response, not {type(response).__name__}.")
        return delivery

    def _awaits(self, caller_is_async: bool) -> bool:
        if self.opaque:
            can_block, can_await = self._own_call, self._own_acall
        else:
            can_block, can_await = self.lm.engine is not None, self.lm.async_engine is not None
        return can_await and not self._waves and (caller_is_async or not can_block)

    def _complete(self, call: PreparedCall, cancelled: Event) -> Delivery:
        token = sending.set(True)
        try:
            if self.opaque:
                return Delivery([cast(Response, self.lm(call.request, **self._options_for(call)))])
            engine, _ = _engine(self.lm, call, False)
            with error_boundary(self.lm.model, unexpected=True):
                if self._waves:
                    return Delivery(engine.complete_wave(call.request, call.n, cancelled)[: call.n])
                return Delivery([engine.complete(call.request)])
        finally:
            sending.reset(token)

    async def _in_time(self, send: Callable[[], Awaitable[Delivery]], tries: Tries) -> Delivery:
        pace, began = self._experience.pace, time.monotonic()
        try:
            async with asyncio.timeout(seconds := tries.seconds(pace)):
                delivery = await send()
        except TimeoutError:
            advice = f"No whole reply came in {seconds:g} s. If the model needs longer, set its `timeout`."
            raise dspy.LMTimeoutError(advice, model=self.lm.model) from None
        pace.note(time.monotonic() - began)
        return delivery

    async def _acomplete(self, call: PreparedCall, keep_logprobs: bool, route: Route) -> Delivery:
        sending.set(True)
        if self.opaque:
            return Delivery([cast(Response, await self.lm.acall(call.request, **self._options_for(call)))])
        if self._litellm:
            with error_boundary(self.lm.model, unexpected=True):
                return Delivery(await self._litellm.complete_wave(call.request, call.n, keep_logprobs, route))
        engine, provider = _engine(self.lm, call, True)
        with error_boundary(self.lm.model, provider=provider, unexpected=True):
            return Delivery([await engine.complete(call.request)], provider)

    def _options_for(self, call: PreparedCall) -> dict[str, Any]:
        return {**call.options, "cache": call.cache, "rollout_id": call.rollout_id}
