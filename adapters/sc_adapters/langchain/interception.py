"""Take over the chat model calls that are made inside a sample, however deep in a runnable they are.

LangChain's callbacks can watch a request but not change it, so `BaseChatModel.generate` and `agenerate` are
wrapped. Outside a sample they do what they always did.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from threading import Lock
from typing import Any, NamedTuple, TypeAlias, TypeVar

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.outputs import LLMResult
from langchain_core.tracers.context import register_configure_hook

from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps, run_async, run_blocking

T = TypeVar("T")
Loop: TypeAlias = asyncio.AbstractEventLoop | None

_TRACING = ("callbacks", "tags", "metadata", "run_name", "run_id")
_lock = Lock()
_generate, _agenerate = BaseChatModel.generate, BaseChatModel.agenerate


class Request(NamedTuple):
    model: BaseChatModel
    messages: list[BaseMessage]
    settings: dict[str, Any]
    tracing: dict[str, Any]

    def repeats(self, other: "Request") -> bool:
        return self.model is other.model and self[1:3] == other[1:3]

    def send(self, scope: Scope, loop: Loop) -> Steps[LLMResult]:
        arguments = self.settings | self.tracing
        if not loop:
            return _generate(self.model, [self.messages], **arguments)
        task = scope.in_task(lambda: _agenerate(self.model, [self.messages], **arguments), loop)
        return (yield from scope.result(task))


answering = ContextVar[Callable[[Request, Loop], Steps[LLMResult]] | None]("sc_answering", default=None)
"""What answers the chat models' calls in this context."""
watching = ContextVar[BaseCallbackHandler | None]("sc_watching", default=None)
"""A handler that every run in this context gets, even one that was given callbacks of its own."""


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def _answer(
    model: BaseChatModel, prompts: list[list[BaseMessage]], arguments: dict[str, Any], loop: Loop
) -> Steps[LLMResult]:
    answer = answering.get()
    assert answer
    tracing = {name: arguments.pop(name) for name in _TRACING if name in arguments}
    generations = []
    for messages in prompts:
        generations += (yield from answer(Request(model, messages, arguments, tracing), loop)).generations
    return LLMResult(generations=generations)


def install() -> None:
    with _lock:
        _wrap_once()


@cache
def _wrap_once() -> None:
    """Whatever else has wrapped these methods by now, such as a tracing library, is kept."""
    global _generate, _agenerate
    _generate, _agenerate = BaseChatModel.generate, BaseChatModel.agenerate

    @wraps(_generate)
    def generate(self: Any, messages: Any, stop: Any = None, callbacks: Any = None, **more: Any) -> LLMResult:
        more |= {"stop": stop, "callbacks": callbacks}
        if not answering.get():
            return _generate(self, messages, **more)
        return run_blocking(_answer(self, messages, more, None))

    @wraps(_agenerate)
    async def agenerate(
        self: Any, messages: Any, stop: Any = None, callbacks: Any = None, **more: Any
    ) -> LLMResult:
        more |= {"stop": stop, "callbacks": callbacks}
        if not answering.get():
            return await _agenerate(self, messages, **more)
        return await run_async(_answer(self, messages, more, asyncio.get_running_loop()))

    BaseChatModel.generate, BaseChatModel.agenerate = generate, agenerate  # type: ignore[method-assign]
    register_configure_hook(watching, inheritable=False)
