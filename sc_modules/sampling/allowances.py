"""Keep each sample within its share of the token cap."""

import math
from collections.abc import Sequence

from dspy.lm15 import Request

from sc_modules.errors import TokenCapError
from sc_modules.sampling.courier import Receipt
from sc_modules.sampling.metering import estimate_prompt
from sc_modules.sampling.run import Run


def affordable_reply(request: Request, runs: Sequence[Run]) -> int | None:
    """The `max_tokens` at which every one of the runs can pay for the request."""
    asked = request.config.max_tokens
    left = min((run.tokens_left for run in runs if run.tokens_left is not None), default=None)
    if left is None:
        return asked
    prompt_share = math.ceil(estimate_prompt(request) / len(runs))
    limit = min(asked or left, left - prompt_share)
    if limit < 1:
        raise TokenCapError(
            f"max_total_tokens leaves {max(left, 0)} for a sample whose prompt needs about {prompt_share}."
        )
    for run in runs:
        run.limited = limit != asked
    return limit


def charge(receipt: Receipt, runs: Sequence[Run]) -> None:
    """All who asked share the prompt, answered or not. One count for a whole wave is shared by length."""
    lengths = [one.usage.output_tokens or 0 for one in receipt.responses]
    if not all(lengths):
        texts = ((getattr(part, "text", "") for part in one.message.parts) for one in receipt.responses)
        lengths = [1 + sum(map(len, parts)) for parts in texts]
    for run, length in zip(runs, [*lengths, *[0] * len(runs)], strict=False):
        written = receipt.output_tokens * length / sum(lengths)
        run.tokens += round(receipt.input_tokens / len(runs) + written)
        run.output_tokens += round(written)
