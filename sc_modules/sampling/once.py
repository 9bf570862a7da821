"""Run a program once, and hand each of its predictor calls to a vote."""

import asyncio
from asyncio import AbstractEventLoop
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, Token
from typing import Any, Protocol

import dspy
from dspy.adapters.utils import _get_adapter

from sc_modules.sampling.enclosure import enclosing_sample
from sc_modules.sampling.guard import Guard, unguardable
from sc_modules.sampling.proxies import Proxy
from sc_modules.sampling.run import Job, Run
from sc_modules.sampling.sampler import Sampler
from sc_modules.sampling.scope import Abandoned
from sc_modules.sampling.waiting import Steps, Wait, run_async, run_blocking

Completions = list[dict[str, Any]]

SELF_GATED = "_sc_modules_gated"
"""Marks a function that decides for itself whether to run."""
_in_a_tool = ContextVar("sc_modules_in_a_tool", default=False)


class Chair(Protocol):
    def vote(self, job: Job, loop: AbstractEventLoop | None) -> Steps[Completions]:
        """Answer one predictor call. The job's program is a plain predictor that makes the same request."""

    def admit(self, tool: str, arguments: dict[str, Any]) -> None:
        """A `dspy.Tool` is about to run. An error ends the whole run instead."""

    def saw_result(self, tool: str, result: object) -> None:
        """A `dspy.Tool` has returned."""


def run_once(sampler: Sampler, run: Run, chair: Chair, loop: AbstractEventLoop | None) -> Steps[None]:
    """A blocking caller's program runs in the caller's own thread, where its tools expect to be."""
    program, inputs, args = run.job

    @contextmanager
    def running() -> Iterator[None]:
        others = [one for one in dspy.settings.callbacks or () if not isinstance(one, Guard)]
        settings = {
            "adapter": _VotingAdapter(_get_adapter(), chair),
            "callbacks": [*others, _Watch(run, chair)],
        }
        try:
            with dspy.context(**settings, **sampler.around(run)):
                yield
        except Abandoned:
            raise run.objection or Abandoned from None

    def blocking() -> None:
        with running():
            run.result = program(*args, **inputs)

    async def awaiting() -> None:
        with running():
            run.result = await program.acall(*args, **inputs)

    if not loop:
        return blocking()
    scope = sampler.scope
    done = scope.in_task(awaiting, loop) if hasattr(program, "aforward") else scope.in_thread(blocking)
    # No deadline, since a tool that has begun is left to finish. The next vote finds that time is up.
    yield Wait(done)
    if done.cancelled():
        raise Abandoned if scope.cancelled.is_set() else asyncio.CancelledError
    return done.result()


class _VotingAdapter(Proxy):
    def __init__(self, target: Any, chair: Chair) -> None:
        super().__init__(target)
        self._chair = chair

    def __call__(self, lm: dspy.BaseLM, lm_kwargs: Any, signature: Any, demos: Any, inputs: Any) -> Any:
        # An adapter of the program's own may call this one, from inside a sample.
        if enclosing_sample():
            return self._target(lm, lm_kwargs, signature, demos, inputs)
        with self._apart():
            return run_blocking(self._chair.vote(_job(lm, lm_kwargs, signature, demos, inputs), None))

    async def acall(self, lm: dspy.BaseLM, lm_kwargs: Any, signature: Any, demos: Any, inputs: Any) -> Any:
        if enclosing_sample():
            return await self._target.acall(lm, lm_kwargs, signature, demos, inputs)
        with self._apart():
            job = _job(lm, lm_kwargs, signature, demos, inputs)
            return await run_async(self._chair.vote(job, asyncio.get_running_loop()))

    def _apart(self) -> AbstractContextManager[None]:
        context: AbstractContextManager[None] = dspy.context(adapter=self._target)
        return context


def _job(lm: dspy.BaseLM, lm_kwargs: Any, signature: Any, demos: Any, inputs: Any) -> Job:
    predictor = dspy.Predict(signature)
    predictor.lm, predictor.config, predictor.demos = lm, dict(lm_kwargs), demos
    return Job(predictor, {name: value for name, value in inputs.items() if name in signature.input_fields})


class _Watch(Guard):
    def __init__(self, run: Run, chair: Chair) -> None:
        super().__init__(run)
        self._chair = chair
        self._contexts: dict[str, AbstractContextManager[None]] = {}
        self._tools: dict[str, tuple[str, Token[bool]]] = {}

    def on_module_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        self._veto(unguardable(instance, "The program"))
        # A program that sets its own adapter has put ours aside.
        adapter: object = _get_adapter()
        if isinstance(instance, dspy.Predict) and type(adapter) is not _VotingAdapter:
            self._contexts[call_id] = dspy.context(adapter=_VotingAdapter(adapter, self._chair))
            self._contexts[call_id].__enter__()

    def on_module_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        if context := self._contexts.pop(call_id, None):
            context.__exit__(None, None, None)

    def on_tool_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        if self._run.done:
            raise Abandoned
        # What a tool does is part of the call that was admitted.
        if not (_in_a_tool.get() or hasattr(instance.func, SELF_GATED)):
            try:
                self._chair.admit(instance.name, inputs["kwargs"])
            except Exception as error:
                self._veto(error)
        self._tools[call_id] = instance.name, _in_a_tool.set(True)

    def on_tool_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        name, token = self._tools.pop(call_id)
        _in_a_tool.reset(token)
        if exception is None:
            self._chair.saw_result(name, outputs)

    def on_lm_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        self._run.raw_calls += 1
