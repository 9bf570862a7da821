"""Answer each sample's model calls with independent draws, in as few requests as the model allows."""

from asyncio import AbstractEventLoop
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

import dspy
from dspy.lm15 import Request, Response

from sc_modules.errors import TokenCapError
from sc_modules.sampling import allowances, bookkeeping, replies
from sc_modules.sampling.batching import LATER_PATIENCE, Cohort, Ticket, appoint_sender
from sc_modules.sampling.client import Client, is_built_in
from sc_modules.sampling.courier import Courier, Receipt
from sc_modules.sampling.run import Run
from sc_modules.sampling.variation import Features, vary
from sc_modules.sampling.waiting import Steps


class Need(NamedTuple):
    """Samples with equal needs can share a request."""

    client: Client
    request: Request
    loop: AbstractEventLoop | None


@dataclass
class Exchange:
    courier: Courier
    temperature: float | None

    def __post_init__(self) -> None:
        self._clients: list[Client] = []
        self._lock = Lock()

    def ask(
        self,
        run: Run,
        lm: dspy.BaseLM,
        request: Request,
        options: dict[str, Any],
        loop: AbstractEventLoop | None,
    ) -> Steps[Response]:
        """`loop` is the caller's, or None if the caller can block."""
        scope = self.courier.scope
        scope.check()
        # A built-in engine may import LiteLLM here, which takes seconds.
        client = self._known(lm, options) or (
            yield from scope.off_loop(partial(self._client, lm, options), loop if is_built_in(lm) else None)
        )
        with ExitStack() as held:
            yield from run.take_turn(held, scope, loop)
            outcome = yield from self._await_reply(run, Need(client, request, loop))
        if defect := replies.defect(outcome):
            if defect.kind == "cut off" and run.limited:
                raise TokenCapError("The reply was cut off to stay within max_total_tokens. Raise it.")
            raise defect
        return outcome

    def _await_reply(self, run: Run, need: Need) -> Steps[Response]:
        scope, ticket = self.courier.scope, Ticket(run, need)
        try:
            if run.cohort and need.client.features.width > 1:
                scope.watch(ticket.outcome)
                yield from run.cohort.join(ticket)
            else:
                run.leave_cohort()
                appoint_sender([ticket])
            while isinstance(outcome := (yield from scope.result(ticket.outcome)), list):
                ticket.outcome = Future()
                yield from self._serve(need, outcome)
            return outcome
        finally:
            ticket.withdraw()

    def _known(self, lm: dspy.BaseLM, options: dict[str, Any]) -> Client | None:
        return next((one for one in self._clients if one.lm is lm and one.options == options), None)

    def _client(self, lm: dspy.BaseLM, options: dict[str, Any]) -> Client:
        with self._lock:
            client = self._known(lm, options)
            if client is None:
                self._clients.append(client := Client(lm, options))
            return client

    def _serve(self, need: Need, tickets: list[Ticket]) -> Steps[None]:
        """Send one request, and pass on to another sample the tickets that it doesn't answer."""
        width = need.client.features.width
        tickets, overflow = tickets[:width], tickets[width:]
        appoint_sender(overflow)
        served = 0
        try:
            receipt = yield from self._negotiate(need, tickets)
            served = len(receipt.responses)
            _deliver(receipt, tickets[:served], need.client.lm.model)
        except Exception as error:
            served = len(tickets)
            for ticket in tickets:
                ticket.resolve(error)
        finally:
            appoint_sender(tickets[max(served, 1) :])

    def _negotiate(self, need: Need, tickets: list[Ticket]) -> Steps[Receipt]:
        """Retry what is transient, and drop the features that the model rejects."""
        client, request, loop = need
        known = features = client.features
        own_rollout = client.options.get("rollout_id", client.lm.kwargs.get("rollout_id"))
        tries = client.tries(self.courier.meter.affinity)
        while True:
            runs = [ticket.run for ticket in tickets[: features.width]]
            rollout = ("sc_modules", own_rollout, tuple(run.path for run in runs))
            limit = allowances.affordable_reply(request, runs)
            added = limit is not None and request.config.max_tokens is None and features.limit
            varied = vary(request, features, self.temperature, rollout, limit if features.limit else None)
            call = bookkeeping.prepare(client.lm, varied, client.options, len(runs), rollout)
            try:
                receipt = yield from self.courier.fetch(
                    client, call, request.config.logprobs is not None, tries, loop
                )
            except dspy.LMError as error:
                if fewer := features.after(error, len(runs), added):
                    features = fewer
                    continue
                if (pause := tries.pause_after(error)) is None:
                    raise
            else:
                allowances.charge(receipt, runs)
                _remember(client, known, features, receipt, len(runs))
                return receipt
            for run in runs:
                run.retried = True
            yield from self.courier.scope.sleep(pause)


def _deliver(receipt: Receipt, tickets: Sequence[Ticket], model: str) -> None:
    for ticket, response in zip(tickets, receipt.responses, strict=True):
        ticket.run.logprobs += replies.scores(response)
        ticket.run.model = model
    Cohort((ticket.run for ticket in tickets if not ticket.run.done), LATER_PATIENCE)
    for ticket, response in zip(tickets, receipt.responses, strict=True):
        ticket.resolve(response)


def _remember(client: Client, known: Features, features: Features, receipt: Receipt, asked: int) -> None:
    # Whether a limit is too high depends on the limit.
    features = replace(features, limit=True)
    if replies.is_padded(receipt.responses[0]):
        features = replace(features, alternatives=1)
    if features != known:
        client.learn(known, features)
    # A server that ignores `n` is asked for the rest side by side, not one after another.
    if len(receipt.responses) < asked:
        client.features = replace(features, width=len(receipt.responses))
