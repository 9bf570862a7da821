"""Any `dspy.LM` as a LangChain chat model."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import dspy
from dspy.clients.requests import build_request, generation_options
from dspy.lm15 import Request, Response, TextPart, request_from_openai_chat
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import InstanceOf

from sc_adapters.langchain.interception import Loop
from sc_adapters.langchain.sampler import enclosing
from sc_modules.sampling import bookkeeping
from sc_modules.sampling.client import Client
from sc_modules.sampling.courier import Courier, Receipt
from sc_modules.sampling.metering import Meter
from sc_modules.sampling.replies import defect
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps, run_async, run_blocking

_ENDINGS = {"cut off": "length", "refused": "content_filter", "error": "error"}


class ChatDSPy(BaseChatModel):
    """`ChatDSPy(LocalLM())` lets the in-process model drive an agent. It starts with the model's settings."""

    lm: InstanceOf[dspy.BaseLM]
    model_name: str
    temperature: float | None = None
    model_kwargs: dict[str, Any]
    n: int | None = None
    """How many replies to ask for. A model that can't take `n` gives one."""

    def __init__(self, lm: dspy.BaseLM, **fields: Any) -> None:
        if not isinstance(lm, dspy.BaseLM):
            raise TypeError(f"ChatDSPy takes a dspy.LM, not {type(lm).__name__}.")
        settings = generation_options(lm, fields.pop("model_kwargs", None))
        own = {"lm": lm, "model_name": lm.model, "temperature": settings.pop("temperature", None)}
        fields = own | {"model_kwargs": settings} | fields
        super().__init__(**fields)

    @property
    def _llm_type(self) -> str:
        return "dspy"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        """LangChain's cache goes by these."""
        return {"model": self.model_name, "temperature": self.temperature, "n": self.n, **self.model_kwargs}

    @property
    def takes_n(self) -> bool:
        return Client(self.lm, {}).features.width > 1

    def bind_tools(
        self, tools: Sequence[Any], *, tool_choice: Any = None, **settings: Any
    ) -> Runnable[Any, AIMessage]:
        if tool_choice in ("any", True):
            tool_choice = "required"
        elif isinstance(tool_choice, str) and tool_choice not in ("auto", "none", "required"):
            tool_choice = {"type": "function", "function": {"name": tool_choice}}
        offered = [convert_to_openai_tool(tool) for tool in tools]
        return self.bind(tools=offered or None, tool_choice=tool_choice or None, **settings)

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **more: Any
    ) -> ChatResult:
        return run_blocking(self._complete(self._request(messages, stop, more), None))

    async def _agenerate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **more: Any
    ) -> ChatResult:
        return await run_async(
            self._complete(self._request(messages, stop, more), asyncio.get_running_loop())
        )

    def _request(self, messages: list[BaseMessage], stop: list[str] | None, more: dict[str, Any]) -> Request:
        # None takes a setting of the model's away.
        settings = dict.fromkeys(generation_options(self.lm)) | self.model_kwargs
        settings |= {"temperature": self.temperature, **more} | ({"stop": stop} if stop else {})
        turns = convert_to_openai_messages(messages)
        for turn in turns:
            turn.pop("name", None)
        said = request_from_openai_chat({"model": self.lm.model, "messages": turns})
        return replace(build_request(self.lm, ".", settings), system=said.system, messages=said.messages)

    def _complete(self, request: Request, loop: Loop) -> Steps[ChatResult]:
        sample = enclosing.get()
        with ExitStack() as held:
            held.callback((scope := Scope(sample[0].scope if sample else None, None)).cancel)
            client = yield from scope.off_loop(lambda: Client(self.lm, {}), loop)
            courier, n = Courier(scope, Meter(None), ()), min(self.n or 1, client.features.width)
            options = {"cache": False} if self.cache is False else {}
            call = bookkeeping.prepare(self.lm, request, options, n, None if n == 1 else ("n", n))
            tries = client.tries(courier.meter.affinity)
            while True:
                try:
                    receipt = yield from courier.fetch(client, call, False, tries, loop)
                except dspy.LMError as error:
                    if (pause := tries.pause_after(error)) is None:
                        raise
                    yield from scope.sleep(pause)
                else:
                    return ChatResult(
                        generations=[self._generation(one, receipt) for one in receipt.responses]
                    )

    def _generation(self, response: Response, receipt: Receipt) -> ChatGeneration:
        """Each has the usage of the whole request, as with LangChain's own models."""
        read, written = receipt.input_tokens, receipt.output_tokens
        calls = [{"id": one.id, "name": one.name, "args": dict(one.input)} for one in response.tool_calls]
        # DSPy's client gives arguments that aren't JSON under this name.
        broken = [call for call in calls if set(call["args"]) == {"partial_json"}]
        ending = _ENDINGS[fault.kind] if (fault := defect(response)) else response.finish_reason
        message = AIMessage(
            "".join(part.text for part in response.message.parts_of(TextPart)),
            tool_calls=[call for call in calls if call not in broken],
            invalid_tool_calls=[call | {"args": str(call["args"]), "error": "Not JSON."} for call in broken],
            response_metadata={"finish_reason": ending, "model_name": self.model_name},
            usage_metadata={"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
        )
        return ChatGeneration(message=message)
