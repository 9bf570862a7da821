"""Run one step of LangChain code many times, side by side, within caps."""

import time
from asyncio import CancelledError
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.exceptions import ModelError, ModelRefusalError
from langchain_core.outputs import LLMResult
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.errors import GraphBubbleUp

from sc_adapters.langchain import replies, streaming
from sc_adapters.langchain.exchange import Draw, Exchange, Line
from sc_adapters.langchain.guard import Guard
from sc_adapters.langchain.interception import Loop, Request, answering, install, setting, watching
from sc_modules.core.policy import StopReason
from sc_modules.core.report import Cost
from sc_modules.errors import UnsupportedProgramError
from sc_modules.programs.failures import commonest_error, is_hopeless
from sc_modules.sampling import Job
from sc_modules.sampling.scope import Abandoned, Scope
from sc_modules.sampling.waiting import Steps, Wait

enclosing = ContextVar["tuple[Sampler, Draw] | None"]("sc_enclosing", default=None)
"""The sample that this code runs in."""


class Sampler:
    def __init__(
        self, step: Callable[[], Any], config: RunnableConfig, line: Line, seconds: float | None, loop: Loop
    ) -> None:
        """With a `loop`, the step gives an awaitable."""
        install()
        self.draws: list[Draw] = []
        self.halted: StopReason | None = None
        self.outer = enclosing.get()
        self.scope: Scope = Scope(self.outer[0].scope if self.outer else None, seconds)
        self.exchange = Exchange(line, self.scope)
        self._step, self._config, self._loop = step, config, loop
        self._began, self._waves = time.monotonic(), 0

    def draw(self, size: int) -> Steps[list[Draw]]:
        """A whole wave: taking whichever samples finish first would favour short answers."""
        numbers = range(len(self.draws), len(self.draws) + size)
        path = self.outer[1].path if self.outer else ()
        wave = [Draw(Job(self._step, {}), (*path, at), wave=numbers) for at in numbers]  # type: ignore[arg-type]
        over = self.scope.watch(Future[None]())
        for draw in wave:
            if self._loop:
                self.scope.in_task(partial(self._run_async, draw, wave, over), self._loop)
            else:
                self.scope.in_thread(partial(self._run_blocking, draw, wave, over))
        yield Wait(over, self.scope.seconds_left)
        if self.scope.cancelled.is_set():
            raise Abandoned
        if objection := next((draw.objection for draw in wave if draw.objection), None):
            if self.outer:
                self.outer[1].objection = objection
            raise objection
        # An exit or an interrupt is no failed sample.
        for draw in wave:
            if draw.error and not isinstance(draw.error, Exception | Abandoned | CancelledError):
                raise draw.error
        late = TimeoutError("The sample didn't finish within max_seconds.")
        # A copy, since a late sample's thread may still write to the original.
        wave = [
            one if one.done and not isinstance(one.error, Abandoned) else replace(one, error=late, late=True)
            for one in wave
        ]
        self.draws += wave
        self._waves += 1
        if self.scope.seconds_left == 0 or any(draw.late for draw in wave):
            self.halted = "max_seconds"
        elif is_hopeless(self.draws, wave) or all(_is_final(draw.error) for draw in wave):
            self.halted = "error"
        return wave

    def raise_if_none_survived(self) -> None:
        if all(draw.error for draw in self.draws):
            raise commonest_error(self.draws)

    def cost(self) -> Cost:
        return total([*self.exchange.costs, Cost(waves=self._waves, seconds=time.monotonic() - self._began)])

    def _run_blocking(self, draw: Draw, wave: list[Draw], over: Future[None]) -> None:
        with self._sampling(draw, wave, over):
            draw.result = self._step()

    async def _run_async(self, draw: Draw, wave: list[Draw], over: Future[None]) -> None:
        with self._sampling(draw, wave, over):
            draw.result = await self._step()

    @contextmanager
    def _sampling(self, draw: Draw, wave: list[Draw], over: Future[None]) -> Iterator[None]:
        """Each sample has a copy of the context, so nothing that is set here need be undone."""

        def answer(request: Request, loop: Loop) -> Steps[LLMResult]:
            guard.check(request)
            return self.exchange.ask(draw, request, loop)

        guard, config = Guard(draw), streaming.muted(self._config, draw.written.append)
        callbacks: Any = config["callbacks"]
        guard.unvaried = answer
        for handler in [one for one in callbacks.handlers if isinstance(one, Guard) or one is replies.NAMER]:
            callbacks.remove_handler(handler)
        callbacks.add_handler(guard)
        callbacks.inheritable_handlers.insert(0, replies.NAMER)
        callbacks.handlers.insert(0, replies.NAMER)
        var_child_runnable_config.set(config)
        try:
            with setting(answering, answer), setting(watching, guard), setting(enclosing, (self, draw)):
                yield
            draw.error = guard.failure
            if not (draw.calls or draw.error):
                guard.refuse("The runnable called no chat model, so its samples would agree for no reason.")
        except GraphBubbleUp:
            draw.objection = UnsupportedProgramError(
                "A sample can't pause the graph. Pause outside the vote."
            )
        except BaseException as error:
            draw.error = error
            if isinstance(error, CancelledError | GeneratorExit):
                raise
        finally:
            draw.done = True
            if draw.objection or all(other.done for other in wave):
                with suppress(InvalidStateError):
                    over.set_result(None)


def total(costs: Iterable[Cost]) -> Cost:
    parts = [dict(cost) for cost in costs]
    sums = {name: sum(part[name] for part in parts) for name in Cost.model_fields}
    return Cost.model_validate(sums | {"estimated": bool(sums["estimated"])})


def _is_final(error: BaseException | None) -> bool:
    """The provider's client has done its own retrying."""
    return isinstance(error, ModelError) and not isinstance(error, ModelRefusalError)
