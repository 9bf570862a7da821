"""Keep the samples out of a graph's streams, and then show the winner there."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from langchain_core.callbacks import BaseCallbackManager, CallbackManager
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import RunnableConfig

from sc_adapters.langchain.exchange import Draw
from sc_adapters.langchain.interception import Loop, answering, setting
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps

RUNTIME = "__pregel_runtime"


def muted(config: RunnableConfig, writer: Callable[[Any], None]) -> RunnableConfig:
    """With nothing that streams, and with `writer` in place of the graph's."""
    own = dict(config.get("configurable", {}))
    if RUNTIME in own:
        own[RUNTIME] = own[RUNTIME].override(stream_writer=writer)
    return config | {"callbacks": _handlers(config, streaming=False), "configurable": own}


def show(winner: Draw, replies: Sequence[AIMessage], config: RunnableConfig, loop: Loop) -> Steps[None]:
    if runtime := config.get("configurable", {}).get(RUNTIME):
        for chunk in winner.written:
            runtime.stream_writer(chunk)
    listeners, scope = _handlers(config, streaming=True), Scope(None, None)
    config = config | {"callbacks": listeners}
    for reply in replies if listeners.handlers else ():
        # Its tokens have been counted already.
        said = reply.model_copy(update={"usage_metadata": None})
        model = Winner(reply=said, tags=winner.tags.get(reply.id), cache=False)
        with setting(answering, None):
            if loop:
                yield from scope.result(scope.in_task(partial(model.ainvoke, [], config), loop))
            else:
                model.invoke([], config)


def _handlers(config: RunnableConfig, *, streaming: bool) -> BaseCallbackManager:
    """Those that feed `stream` and `astream_events`, or all the others, such as tracers."""
    given = config.get("callbacks") or []
    manager = given.copy() if isinstance(given, BaseCallbackManager) else CallbackManager([*given], [*given])
    for handler in [*manager.handlers, *manager.inheritable_handlers]:
        if hasattr(handler, "tap_output_iter") != streaming:
            manager.remove_handler(handler)
    return manager


class Winner(BaseChatModel):
    """Says the winning reply again, in one chunk."""

    reply: AIMessage

    @property
    def _llm_type(self) -> str:
        return "sc-modules-winner"

    def _should_use_protocol_streaming(self, **request: Any) -> bool:
        """That would give the reply another id, and a graph would then show it twice."""
        return False

    def _generate(self, *request: Any, **settings: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.reply)])

    def _stream(self, *request: Any, **settings: Any) -> Iterator[ChatGenerationChunk]:
        chunk = AIMessageChunk(**self.reply.model_dump(exclude={"type"}), chunk_position="last")
        yield ChatGenerationChunk(message=chunk)
