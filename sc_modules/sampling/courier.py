"""Get one request answered: from the cache, or from the model within the cap on concurrent requests."""

import time
from asyncio import AbstractEventLoop
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import dspy
from dspy.clients.call_result import CallResult
from dspy.clients.execution import PreparedCall
from dspy.lm15 import Response

from sc_modules.sampling import bookkeeping, retention
from sc_modules.sampling.client import Client
from sc_modules.sampling.metering import Meter, estimate_message, estimate_prompt
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.slots import Slots
from sc_modules.sampling.tries import Tries
from sc_modules.sampling.waiting import Steps

T = TypeVar("T")


@dataclass(frozen=True)
class Receipt:
    responses: Sequence[Response]
    input_tokens: int
    output_tokens: int
    estimated: bool


@dataclass(frozen=True)
class Courier:
    scope: Scope
    meter: Meter
    slots: Sequence[Slots]
    """This module's, then those of the modules around it."""

    def fetch(
        self,
        client: Client,
        call: PreparedCall,
        keep_logprobs: bool,
        tries: Tries,
        loop: AbstractEventLoop | None,
    ) -> Steps[Receipt]:
        lm = client.lm
        if client.opaque:
            return (yield from self._send(client, call, keep_logprobs, tries, loop))[1]
        with bookkeeping.announced(lm, call) as shown:
            result = None
            if call.cache:
                result = yield from self._use_cache(partial(bookkeeping.cached, lm, call), lm, call, loop)
            if result:
                receipt = _receipt(call, result.responses)
                self.meter.note_cached(len(result.responses), receipt.input_tokens + receipt.output_tokens)
            else:
                result, receipt = yield from self._send(client, call, keep_logprobs, tries, loop)
                if call.cache and bookkeeping.is_worth_storing(result):
                    yield from self._use_cache(partial(bookkeeping.store, lm, call, result), lm, call, loop)
            bookkeeping.record(lm, call, result)
            shown += result.responses
        return receipt

    def _use_cache(
        self, work: Callable[[], T], lm: dspy.BaseLM, call: PreparedCall, loop: AbstractEventLoop | None
    ) -> Steps[T]:
        if retention.is_cache_on_disk():
            return self.scope.result(retention.cache_thread.submit(work, lm, call))
        return self.scope.off_loop(work, loop)

    def _send(
        self,
        client: Client,
        call: PreparedCall,
        keep_logprobs: bool,
        tries: Tries,
        loop: AbstractEventLoop | None,
    ) -> Steps[tuple[CallResult, Receipt]]:
        failure = None
        with ExitStack() as held:
            for slots in self.slots:
                yield from slots.hold(held, self.scope, loop)
            self.scope.check()
            charge, began = self.meter.charge(call.request), time.monotonic()
            try:
                delivery = yield from client.complete(call, keep_logprobs, tries, self.scope, loop, held)
            except dspy.LMError as error:
                # A request that timed out may well have been billed. A refused one wasn't.
                if not isinstance(error, dspy.LMTimeoutError):
                    charge.settle()
                failure = client.failed(error, tries, began)
        # Raised out here so that it doesn't carry the unscrubbed error as its context.
        if failure:
            raise failure
        receipt = _receipt(call, delivery.responses)
        charge.settle(receipt.input_tokens, receipt.output_tokens, receipt.estimated)
        convert = partial(bookkeeping.to_result, client.lm, call, delivery, keep_logprobs)
        # Pricing for DSPy's own client may download a price list.
        result = yield from self.scope.off_loop(convert, loop if delivery.provider else None)
        return result, replace(receipt, responses=result.responses)


def _receipt(call: PreparedCall, responses: Sequence[Response]) -> Receipt:
    inputs = [tokens for one in responses if (tokens := one.usage.input_tokens) is not None]
    outputs = [tokens for one in responses if (tokens := one.usage.output_tokens) is not None]
    return Receipt(
        responses,
        sum(inputs) if inputs else estimate_prompt(call.request),
        sum(outputs) if outputs else sum(estimate_message(one.message) for one in responses),
        estimated=not (inputs and outputs),
    )
