"""Answer each sample's model calls with independent draws, in one request a wave if the model takes `n`."""

from concurrent.futures import Future, InvalidStateError
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.outputs import ChatGeneration, LLMResult

from sc_adapters.langchain import replies, variation
from sc_adapters.langchain.interception import Loop, Request, answering, setting
from sc_modules.core.report import Cost
from sc_modules.sampling import Run, Slots
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.variation import Features
from sc_modules.sampling.waiting import Steps

_ANY_WIDTH = Features(width=128)


@dataclass(eq=False)
class Draw(Run):
    wave: range = range(0)
    """The numbers of the samples that started with it."""
    replies: list[AIMessage] = field(default_factory=list)
    tags: dict[str | None, list[str]] = field(default_factory=dict)
    """Those of each reply's request, by the reply's id. Streams are filtered by them."""
    written: list[Any] = field(default_factory=list)
    """What it gave to a graph's stream writer."""


@dataclass
class Line:
    """What all the votes of one wrapper share."""

    slots: Slots
    temperature: float | None
    features: dict[tuple[type, str], Features] = field(default_factory=dict)
    """What each model has been seen to take."""


@dataclass
class _Batch:
    """The first sample to make a request asks for the others too, so that none waits for another."""

    request: Request
    shares: dict[int, Future[tuple[AIMessage, int] | None]]
    """By sample, until they are claimed: a reply and its part of the prompt, or None to ask again."""


class Exchange:
    def __init__(self, line: Line, scope: Scope) -> None:
        self.costs: list[Cost] = []
        self._line, self._scope = line, scope
        self._batches: dict[range, _Batch] = {}
        self._trying: dict[tuple[type, str], Features] = {}
        """Features that are remembered only once a request has succeeded with them."""
        self._lock = Lock()

    def ask(self, draw: Draw, request: Request, loop: Loop) -> Steps[LLMResult]:
        # The same prompt, so that a retry or a fallback model makes a failure good.
        prompt = repr([message.content for message in request.messages])
        try:
            while not (share := (yield from self._share(draw, request, loop))):
                pass
            reply, read = share
            draw.calls, draw.model = draw.calls + 1, _name(request)
            draw.output_tokens += (written := replies.output_tokens(reply))
            draw.tokens += read + written
            if defect := replies.defect(reply):
                raise defect
        except Exception as error:
            draw.failed_calls[prompt] = error
            raise
        draw.failed_calls.pop(prompt, None)
        draw.replies.append(reply)
        draw.tags[reply.id] = [*(request.tracing.get("tags") or ()), *(request.model.tags or ())]
        return result_of(reply)

    def _share(self, draw: Draw, request: Request, loop: Loop) -> Steps[tuple[AIMessage, int] | None]:
        number, key = draw.path[-1], (type(request.model), _name(request))
        features = self._trying.get(key) or self._line.features.get(key, _ANY_WIDTH)
        width = features.width if not draw.calls and variation.takes_n(request) else 1
        group = draw.wave[(number - draw.wave.start) // width * width :][:width]
        with self._lock:
            batch = self._batches.get(group)
            if is_sender := not (batch and number in batch.shares and request.repeats(batch.request)):
                batch = _Batch(request, {one: Future() for one in ([number] if batch else group)})
                self._batches.setdefault(group, batch)
            assert batch
            own = batch.shares.pop(number)
            shares = [own, *batch.shares.values()]
        if is_sender:
            outcomes: list[tuple[AIMessage, int] | Exception] = []
            try:
                rollout = draw.path, draw.calls, len(draw.failed_calls)
                outcomes += yield from self._send(request, features, rollout, len(shares), loop)
                if len(outcomes) < len(shares):
                    features = self._trying[key] = replace(features, width=len(outcomes))
                self._line.features[key] = features
            except Exception as error:
                if fewer := variation.after(features, error, len(shares)):
                    self._trying[key] = fewer
                else:
                    outcomes += [error] * len(shares)
            finally:
                for share, outcome in zip(shares, [*outcomes, *[None] * len(shares)], strict=False):
                    with suppress(InvalidStateError):
                        settle = share.set_exception if isinstance(outcome, Exception) else share.set_result
                        settle(outcome)  # type: ignore[arg-type]
        return (yield from self._scope.result(own))

    def _send(
        self, request: Request, features: Features, rollout: object, n: int, loop: Loop
    ) -> Steps[list[tuple[AIMessage, int]]]:
        def deliver(request: Request, loop: Loop, n: int = 1) -> Steps[LLMResult]:
            varied = variation.varied(request, features, self._line.temperature, rollout, n)
            return varied.send(self._scope, loop)

        # A chat model that passes the request on to another has that one varied too.
        with ExitStack() as held, setting(answering, deliver):
            yield from self._line.slots.hold(held, self._scope, loop)
            self._scope.check()
            # A request that is never answered may well have been billed.
            unanswered = count_tokens_approximately(request.messages)
            with self._lock:
                at = len(self.costs)
                self.costs.append(Cost(requests=1, input_tokens=unanswered, estimated=True))
            try:
                result = yield from deliver(request, loop, n)
            except Exception as error:
                if getattr(error, "status_code", None):
                    self.costs[at] = Cost(requests=1)
                raise
        messages, self.costs[at] = replies.shared_out(result, request.messages)
        return [(message, self.costs[at].input_tokens // len(messages)) for message in messages]


def result_of(reply: AIMessage) -> LLMResult:
    return LLMResult(generations=[[ChatGeneration(message=reply)]])


def _name(request: Request) -> str:
    model = request.model
    return str(getattr(model, "model_name", None) or getattr(model, "model", None) or model.get_name())
