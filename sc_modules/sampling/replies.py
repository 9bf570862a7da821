"""Read what a vote needs from a reply."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from dspy.lm15 import FinishReason, RefusalPart, Response

from sc_modules.errors import UnusableReplyError

_SCORES, _PADDED = "sc_logprobs", "sc_padded"
# As the chat and Responses endpoints, Anthropic and Gemini put it.
_UNFINISHED: dict[object, FinishReason] = {
    **dict.fromkeys(
        ["length", "incomplete", "max_tokens", "model_context_window_exceeded", "MAX_TOKENS"], "length"
    ),
    **dict.fromkeys(["content_filter", "refusal", "SAFETY"], "content_filter"),
}


def plain_scores(logprobs: Iterable[float | None], padded: bool) -> dict[str, Any]:
    """What a vote keeps of a reply's log-probabilities, as `provider_data`."""
    return {_SCORES: [one for one in logprobs if one is not None and math.isfinite(one)], _PADDED: padded}


def is_padded(response: Response) -> bool:
    """Whether its tokens came with several alternatives each, which are slow to read."""
    return bool((response.provider_data or {}).get(_PADDED))


def is_choiceless(response: Response) -> bool:
    """DSPy's own client reads a reply with no choices as a blank one."""
    return not (response.provider_data or {}).get("choices", True)


def with_true_ending(response: Response) -> Response:
    """DSPy takes any reply with a tool call for a finished one, and repairs its half-written arguments."""
    if response.finish_reason != "tool_call":
        return response
    data: Any = response.provider_data or {}
    first = (data.get("choices") or data.get("candidates") or [data])[0]
    said = [first.get(name) for name in ("finish_reason", "finishReason", "stop_reason", "status")]
    return replace(
        response, finish_reason=next((_UNFINISHED[s] for s in said if s in _UNFINISHED), "tool_call")
    )


def with_plain_scores(response: Response) -> Response:
    """Left in place, log-probabilities would become an output field, and bloat the cache and the history."""
    if response.logprobs is None:
        return response
    kept = plain_scores(scores(response), any(len(token.top) > 1 for token in response.logprobs[:1]))

    data = {name: value for name, value in (response.provider_data or {}).items() if name != "choices"}
    return replace(response, logprobs=None, provider_data=data | kept)


def scores(response: Response) -> list[float]:
    if response.logprobs:
        return [token.logprob for token in response.logprobs if math.isfinite(token.logprob)]
    stored = (response.provider_data or {}).get(_SCORES)
    return [score for score in stored if isinstance(score, int | float)] if isinstance(stored, list) else []


def defect(response: Response) -> UnusableReplyError | None:
    """DSPy only warns of these, and then parses whatever text there is."""
    if response.finish_reason == "length":
        return UnusableReplyError("The reply was cut off. Raise the model's max_tokens.", "cut off")
    if response.finish_reason == "content_filter" or response.message.parts_of(RefusalPart):
        return UnusableReplyError("The model or its provider refused to answer.", "refused")
    if response.finish_reason == "error":
        return UnusableReplyError("The provider returned a failed or malformed choice.")
    return None
