"""Sample a wave of replies to one request."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from threading import Event

import torch
from dspy.lm15 import Config, Message, Request, Response, ToolCallPart, Usage
from torch import Tensor

from sc_adapters.local.draft import Draft
from sc_adapters.local.examples import with_examples
from sc_adapters.local.forms import Blank, after_prefix, form_for
from sc_adapters.local.loading import Model
from sc_adapters.local.prompts import encode, reply_prefix
from sc_adapters.local.tools import in_text, offered, reply_of, with_calls

# Bounds the memory of a large wave. Wider batches are no faster on a CPU.
_ROWS_AT_ONCE = 16
_DEFAULT_TEMPERATURE = 0.7


def generate(model: Model, request: Request, n: int, cancelled: Event) -> list[Response]:
    """Return `n` replies in the order drawn: sorting by score would bias a vote that stops early."""

    def check_cancelled() -> None:
        if cancelled.is_set():
            raise CancelledError

    config = request.config
    form, prompt = prepare(model, request)
    room = model.context_length - len(prompt)
    drafts = [Draft(model, form, min(config.max_tokens or room, room), config.stop) for _ in range(n)]
    random = torch.Generator()
    if config.seed is None:
        random.seed()
    else:
        random.manual_seed(config.seed)
    with model.turn, torch.inference_mode():
        for first in range(0, n, _ROWS_AT_ONCE):
            _fill(model, prompt, drafts[first : first + _ROWS_AT_ONCE], config, random, check_cancelled)
    return [_response(request, draft, 0 if index else len(prompt)) for index, draft in enumerate(drafts)]


def _response(request: Request, draft: Draft, input_tokens: int) -> Response:
    may_call = draft.finish_reason == "stop" and offered(request)
    message = reply_of(draft.text, draft.value_start) if may_call else Message.assistant(draft.text)
    return Response(
        id=None,
        model=request.model,
        message=message,
        finish_reason="tool_call" if message.parts_of(ToolCallPart) else draft.finish_reason or "error",
        usage=Usage(input_tokens=input_tokens, output_tokens=draft.tokens),
        logprobs=None if request.config.logprobs is None else tuple(draft.logprobs),
    )


def prepare(model: Model, request: Request) -> tuple[tuple[Blank, ...], list[int]]:
    """The blanks that are left to fill, and the prompt, which ends by opening the first."""
    form, request = with_calls(form_for(request), request), in_text(request)
    left = after_prefix(form, reply_prefix(request))
    return left, encode(model, with_examples(request, form), left[0].opening)


def _fill(
    model: Model,
    prompt: list[int],
    drafts: list[Draft],
    config: Config,
    random: torch.Generator,
    check_cancelled: Callable[[], None],
) -> None:
    decoder = model.decoder
    rows = dict(enumerate(drafts))
    logits = decoder.start(prompt, check_cancelled).expand(len(rows), -1)
    while True:
        for draft, scores in zip(rows.values(), logits.log_softmax(-1), strict=True):
            if not draft.unread:
                token = _choose(draft.restrict(scores), config, random)
                draft.write(token, scores[token].item())
        rows = {row: draft for row, draft in rows.items() if draft.finish_reason is None}
        if not rows:
            return
        check_cancelled()
        logits = decoder.step({row: draft.unread[: decoder.max_feed] for row, draft in rows.items()})
        for draft in rows.values():
            del draft.unread[: decoder.max_feed]


def _choose(scores: Tensor, config: Config, random: torch.Generator) -> int:
    temperature = _DEFAULT_TEMPERATURE if config.temperature is None else config.temperature
    if temperature == 0:
        return int(scores.argmax())
    chances = (scores / temperature).softmax(-1)
    if config.top_k or config.top_p is not None:
        likeliest = chances.topk(min(config.top_k or len(chances), len(chances))).values
        needed = int((likeliest.cumsum(0) < (1 if config.top_p is None else config.top_p)).sum())
        chances = chances * (chances >= likeliest[min(needed, len(likeliest) - 1)])
    # Inverting the cumulative sum needs one random number, where torch.multinomial draws one a token.
    cumulative = chances.double().cumsum(0)
    point = torch.rand((), generator=random, dtype=torch.float64) * cumulative[-1]
    return int(torch.searchsorted(cumulative, point, right=True))
