"""Read a chat model's reply as one sample's own."""

import uuid
from collections.abc import Sequence
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.outputs import ChatGeneration, LLMResult

from sc_modules.core.report import Cost
from sc_modules.core.text import one_line
from sc_modules.errors import UnusableReplyError

# Integrations that don't normalize it have their own words for how a reply ended.
_ENDING_KEYS = (
    "normalized_finish_reason",
    "finish_reason",
    "stop_reason",
    "stopReason",
    "done_reason",
    "status",
)
_CUT_OFF = {"length", "max_tokens", "model_length", "model_context_window_exceeded", "incomplete"}
_REFUSED = {"content_filter", "content_filtered", "refusal", "safety", "recitation", "guardrail_intervened"}
_FAILED = {"error", "failed", "malformed_function_call"}


class _Namer(BaseCallbackHandler):
    """LangChain names the model only on a lone choice, and its usage callback skips a reply with no name."""

    run_inline = True

    def on_llm_end(self, response: LLMResult, **more: Any) -> None:
        if name := (response.llm_output or {}).get("model_name"):
            for one in response.generations[0]:
                if isinstance(one, ChatGeneration):
                    one.message.response_metadata.setdefault("model_name", name)


NAMER = _Namer()
"""It must come before the user's handlers."""


def defect(reply: AIMessage) -> UnusableReplyError | None:
    endings = {str(reply.response_metadata.get(key)).lower() for key in _ENDING_KEYS}
    if endings & _CUT_OFF:
        return UnusableReplyError("The reply was cut off. Raise the model's max_tokens.", "cut off")
    blocks = {block["type"] for block in reply.content_blocks}
    if endings & _REFUSED or "refusal" in blocks or reply.additional_kwargs.get("refusal"):
        return UnusableReplyError("The model or its provider refused to answer.", "refused")
    if reply.invalid_tool_calls:
        why = one_line(reply.invalid_tool_calls[0].get("error") or "", 300)
        return UnusableReplyError(f"The model wrote a malformed tool call. {why}".strip())
    return UnusableReplyError("The provider returned a failed choice.") if endings & _FAILED else None


def shared_out(result: LLMResult, prompt: Sequence[BaseMessage]) -> tuple[list[AIMessage], Cost]:
    """Every choice comes with the usage of the whole request. Each is left with its own part."""
    messages = [one.message for one in result.generations[0] if isinstance(one, ChatGeneration)]
    replies = [one.model_copy(deep=True) for one in messages if isinstance(one, AIMessage)]
    if not replies:
        raise UnusableReplyError("The model returned no choices.")
    lengths = [count_tokens_approximately([reply]) for reply in replies]
    usage = replies[0].usage_metadata
    read = usage["input_tokens"] if usage else count_tokens_approximately(prompt)
    written = usage["output_tokens"] if usage else sum(lengths)
    for reply, length in zip(replies, lengths, strict=True):
        _identify_calls(reply)
        if usage and len(replies) > 1:
            own = round(written * length / sum(lengths))
            reply.usage_metadata = {"input_tokens": read, "output_tokens": own, "total_tokens": read + own}
    return replies, Cost(requests=1, input_tokens=read, output_tokens=written, estimated=not usage)


def output_tokens(reply: AIMessage) -> int:
    usage = reply.usage_metadata
    return usage["output_tokens"] if usage else count_tokens_approximately([reply])


def _identify_calls(reply: AIMessage) -> None:
    """A decision and a result each belong to one id, so a missing or repeated one is replaced."""
    taken = set()
    for call in reply.tool_calls:
        if not call.get("id") or call["id"] in taken:
            call["id"] = f"call_{uuid.uuid4().hex[:24]}"
        taken.add(call["id"])
