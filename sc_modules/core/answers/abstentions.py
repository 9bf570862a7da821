"""Replies that parse but don't answer. Agreement on one is no reason for confidence."""

import re
from collections.abc import Mapping

from sc_modules.core.samples import Failure

_REFUSAL = re.compile(
    r"(?:(?:i'm|i am) sorry|sorry|i apologi[sz]e|unfortunately)?[,.]? ?(?:but )?"
    r"i(?: can't| cannot| can not| won't| will not|(?:'m| am) (?:unable|not able) to) "
    r"(?:help|assist|answer|comply|provide|fulfill?)(?: you)?(?: with)?"
    r"(?: (?:that|this|your|the))?(?: (?:request|question|information))?(?:[.!]|$)"
)


def abstention(answer: Mapping[str, object]) -> Failure | None:
    """Why it has no vote: all of its fields are blank, or one is a placeholder or a stock refusal."""
    texts = [value.strip() for value in answer.values() if isinstance(value, str)]
    if len(texts) == len(answer) and not any(texts):
        return Failure(kind="no answer", message="The answer is blank.")
    if any(isinstance(value, str) and value.strip() == f"{{{name}}}" for name, value in answer.items()):
        return Failure(kind="no answer", message="The answer is the prompt's placeholder.")
    if any(_REFUSAL.match(text[:120].lower().replace("\u2019", "'")) for text in texts):
        return Failure(kind="refused", message="The model declined to answer.")
    return None
