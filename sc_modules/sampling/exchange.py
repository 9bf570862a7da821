"""Answer each sample's model calls with independent draws, in as few requests as the model allows."""

import math
from asyncio import AbstractEventLoop
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

import dspy
from dspy.lm15 import Request, Response

from sc_modules.errors import TokenCapError
from sc_modules.sampling import bookkeeping, faults, replies
from sc_modules.sampling.batching import LATER_PATIENCE, Cohort, Ticket, appoint_sender
from sc_modules.sampling.client import Client
from sc_modules.sampling.courier import Courier, Receipt
from sc_modules.sampling.metering import estimate_prompt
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
            yield from scope.off_loop(
                partial(self._client, lm, options), loop if isinstance(lm.engine, str) else None
            )
        )
        need = Need(client, request, loop)
        ticket = Ticket(run, need)
        try:
            if run.cohort and client.features.width > 1:
                scope.watch(ticket.outcome)
                yield from run.cohort.join(ticket)
            else:
                run.leave_cohort()
                appoint_sender([ticket])
            while isinstance(outcome := (yield from scope.result(ticket.outcome)), list):
                ticket.outcome = Future()
                yield from self._serve(need, outcome)
        finally:
            ticket.withdraw()
        if defect := replies.defect(outcome):
            if defect.kind == "cut off" and run.limited:
                raise TokenCapError("The reply was cut off to stay within max_total_tokens. Raise it.")
            raise defect
        return outcome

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
        retries = 0
        while True:
            runs = [ticket.run for ticket in tickets[: features.width]]
            rollout = ("sc_modules", own_rollout, tuple(run.path for run in runs))
            with _within_allowances(request, runs, features) as limit:
                varied = vary(request, features, self.temperature, rollout, limit)
                call = bookkeeping.prepare(client.lm, varied, client.options, len(runs), rollout)
                try:
                    receipt = yield from self.courier.fetch(
                        client, call, request.config.logprobs is not None, loop
                    )
                except dspy.LMError as error:
                    limited = limit is not None and request.config.max_tokens is None
                    if fewer := features.after(error, len(runs), limited):
                        features = fewer
                        continue
                    if client.opaque or retries >= client.lm.num_retries or not faults.is_transient(error):
                        raise
                    pause = faults.backoff(error, retries)
                else:
                    if replies.is_padded(receipt.responses[0]):
                        features = replace(features, alternatives=1)
                    if features != known:
                        client.learn(features)
                    # A server that ignores `n` is asked for the rest side by side, not one after another.
                    if len(receipt.responses) < len(runs):
                        client.features = replace(features, width=len(receipt.responses))
                    return receipt
            retries += 1
            for run in runs:
                run.retried = True
            yield from self.courier.scope.sleep(pause)


@contextmanager
def _within_allowances(request: Request, runs: Sequence[Run], features: Features) -> Iterator[int | None]:
    """Set aside the most that a request could cost, and give the `max_tokens` that makes it so."""
    asked = request.config.max_tokens
    left = min((run.tokens_left for run in runs if run.tokens_left is not None), default=None)
    if left is None:
        yield asked
        return
    prompt_share = math.ceil(estimate_prompt(request) / len(runs))
    limit = min(asked or left, left - prompt_share)
    if limit < 1:
        raise TokenCapError(
            f"max_total_tokens leaves {max(left, 0)} for a sample whose prompt needs about {prompt_share}."
        )
    for run in runs:
        run.limited = limit != asked
        run.reserved += prompt_share + limit
    try:
        yield limit if asked or features.limit else None
    finally:
        for run in runs:
            run.reserved -= prompt_share + limit


def _deliver(receipt: Receipt, tickets: Sequence[Ticket], model: str) -> None:
    """Providers count a request's tokens together, so each sample is charged by its reply's length."""
    scores = [replies.scores(response) for response in receipt.responses]
    lengths = [
        1 + sum(len(getattr(part, "text", "")) for part in one.message.parts) for one in receipt.responses
    ]
    prompt_share, per_character = receipt.input_tokens / len(tickets), receipt.output_tokens / sum(lengths)
    for ticket, own_scores, length in zip(tickets, scores, lengths, strict=True):
        ticket.run.tokens += round(prompt_share + per_character * length)
        ticket.run.logprobs += own_scores
        ticket.run.model = model
    Cohort((ticket.run for ticket in tickets if not ticket.run.done), LATER_PATIENCE)
    for ticket, response in zip(tickets, receipt.responses, strict=True):
        ticket.resolve(response)
