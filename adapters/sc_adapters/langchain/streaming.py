"""Keep the samples out of a graph's streams, and then show the winner there."""

from collections.abc import Iterator
from typing import Any

from langchain_core.callbacks import BaseCallbackManager, CallbackManager
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import RunnableConfig

from sc_adapters.langchain.interception import Loop, answering, setting
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps


def handlers(config: RunnableConfig, *, streaming: bool) -> BaseCallbackManager:
    """Those that feed `stream` and `astream_events`, or all the others, such as tracers."""
    given = config.get("callbacks") or []
    manager = given.copy() if isinstance(given, BaseCallbackManager) else CallbackManager([*given], [*given])
    for handler in [*manager.handlers, *manager.inheritable_handlers]:
        if hasattr(handler, "tap_output_iter") != streaming:
            manager.remove_handler(handler)
    return manager


def show(reply: AIMessage, config: RunnableConfig, loop: Loop) -> Steps[None]:
    if not (listeners := handlers(config, streaming=True)).handlers:
        return
    # Its tokens have been counted already.
    winner = Winner(reply=reply.model_copy(update={"usage_metadata": None}), cache=False)
    config, scope = config | {"callbacks": listeners}, Scope(None, None)
    with setting(answering, None):
        if loop:
            yield from scope.result(scope.in_task(lambda: winner.ainvoke([], config), loop))
        else:
            winner.invoke([], config)


class Winner(BaseChatModel):
    """Says the winning reply again, in one chunk."""

    reply: AIMessage

    @property
    def _llm_type(self) -> str:
        return "sc-modules-winner"

    def _generate(self, *request: Any, **settings: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.reply)])

    def _stream(self, *request: Any, **settings: Any) -> Iterator[ChatGenerationChunk]:
        chunk = AIMessageChunk(**self.reply.model_dump(exclude={"type"}), chunk_position="last")
        yield ChatGenerationChunk(message=chunk)
