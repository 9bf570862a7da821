"""Stand-ins for DSPy's model and adapter inside one sample, so that the program itself is never copied.

One catches programs that set their own adapter, and the other predictors that have their own model.
"""

import asyncio
import copy
from asyncio import AbstractEventLoop
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from typing import Any

import dspy
from dspy.adapters.base import _candidate_calls
from dspy.clients.call_result import CallResult, combine
from dspy.clients.requests import build_request
from dspy.lm15 import Request, Response

from sc_modules.sampling.exchange import Exchange
from sc_modules.sampling.run import Run
from sc_modules.sampling.turns import Predicted, Turn
from sc_modules.sampling.waiting import Steps, run_async, run_blocking

_adapting: ContextVar[list[Turn] | None] = ContextVar("sc_modules_adapting", default=None)
"""The turns of the predictor call that is under way."""


class Proxy:
    """Passes for its target, since DSPy checks types and `dspy.Refine` subclasses the adapter's."""

    def __init__(self, target: Any) -> None:
        self._target = unwrapped(target)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._target)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._target, name)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Proxy":
        return self


def unwrapped(target: Any) -> Any:
    return target._target if isinstance(target, Proxy) else target


class _SampleProxy(Proxy):
    def __init__(self, target: Any, run: Run, exchange: Exchange) -> None:
        super().__init__(target)
        self._run, self._exchange = run, exchange


class LMProxy(_SampleProxy):
    def __call__(self, prompt: Request | str | None = None, **options: Any) -> Any:
        return run_blocking(self._answer(prompt, options, None))

    async def acall(self, prompt: Request | str | None = None, **options: Any) -> Any:
        return await run_async(self._answer(prompt, options, asyncio.get_running_loop()))

    def copy(self, **changes: Any) -> "LMProxy":
        return LMProxy(self._target.copy(**changes), self._run, self._exchange)

    def _answer(self, prompt: object, options: dict[str, Any], loop: AbstractEventLoop | None) -> Steps[Any]:
        lm, run = self._target, self._run
        prompt = options.pop("request", prompt)
        run.calls += 1
        is_raw = _adapting.get() is None
        run.raw_calls += is_raw
        with run.noting_failure(prompt) if is_raw else nullcontext():
            if isinstance(prompt, Request):
                return (yield from self._ask(prompt, options, loop))
            if not isinstance(prompt, str):
                raise TypeError("A model call takes a dspy.lm15.Request or a string.")
            results = []
            for request, own in _candidate_calls(lm, options, build_request(lm, prompt, options)):
                response = yield from self._ask(request, own, loop)
                scored = request.config.logprobs is not None
                results.append(CallResult.native(response, model_type=lm.model_type, logprobs=scored))
            return combine(results, model_type=lm.model_type).outputs

    def _ask(
        self, request: Request, options: dict[str, Any], loop: AbstractEventLoop | None
    ) -> Steps[Response]:
        lm, run = self._target, self._run
        ask = partial(self._exchange.ask, run, lm, options=options, loop=loop)
        response = yield from run.resumption.answer(lm, request, ask) if run.resumption else ask(request)
        run.turns.append(turn := Turn(lm, request, response))
        if (turns := _adapting.get()) is not None:
            turns.append(turn)
        return response


class AdapterProxy(_SampleProxy):
    def __init__(self, target: Any, run: Run, exchange: Exchange) -> None:
        super().__init__(target, run, exchange)
        if extractor := getattr(self._target, "extraction_model", None):
            # dspy.TwoStepAdapter's second model must be counted and capped too.
            self._target = copy.copy(self._target)
            self._target.extraction_model = LMProxy(extractor, run, exchange)

    def __call__(self, lm: dspy.BaseLM, lm_kwargs: Any, signature: Any, demos: Any, inputs: Any) -> Any:
        with self._predicting(signature, inputs) as turns:
            return self._noted(self._target(self._model(lm), lm_kwargs, signature, demos, inputs), turns)

    async def acall(self, lm: dspy.BaseLM, lm_kwargs: Any, signature: Any, demos: Any, inputs: Any) -> Any:
        with self._predicting(signature, inputs) as turns:
            return self._noted(
                await self._target.acall(self._model(lm), lm_kwargs, signature, demos, inputs), turns
            )

    @contextmanager
    def _predicting(self, signature: Any, inputs: Any) -> Iterator[list[Turn]]:
        turns: list[Turn] = []
        token = _adapting.set(turns)
        try:
            with self._run.noting_failure(list(signature.output_fields), inputs):
                yield turns
            self._run.parsed_calls += 1
        finally:
            _adapting.reset(token)

    def _noted(self, completions: list[dict[str, Any]], turns: list[Turn]) -> list[dict[str, Any]]:
        if completions and turns:
            self._run.predictions.append(predicted := Predicted.of(completions[0], turns))
            if self._run.resumption:
                self._run.resumption.restore(completions[0], predicted.turn)
        return completions

    def _model(self, lm: dspy.BaseLM) -> LMProxy:
        return LMProxy(self._run.lm or lm, self._run, self._exchange)
