"""Read what a vote needs from a reply."""

import math
from dataclasses import replace

from dspy.lm15 import RefusalPart, Response

from sc_modules.errors import UnusableReplyError

SCORES = "sc_logprobs"
"""The `provider_data` key for the reply's token log-probabilities, as plain numbers."""


def with_plain_scores(response: Response) -> Response:
    """Left in place, log-probabilities would become an output field, and bloat the cache and the history."""
    if response.logprobs is None:
        return response

    data = {name: value for name, value in (response.provider_data or {}).items() if name != "choices"}
    return replace(response, logprobs=None, provider_data={**data, SCORES: [*scores(response)]})


def scores(response: Response) -> list[float]:
    if response.logprobs:
        return [token.logprob for token in response.logprobs if math.isfinite(token.logprob)]
    stored = (response.provider_data or {}).get(SCORES)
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
