"""Run a program in concurrent waves."""

import time
from asyncio import AbstractEventLoop, CancelledError
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dspy
from dspy.adapters.utils import _get_adapter

from sc_modules.core.answers.records import containers_copied
from sc_modules.core.policy import StopReason
from sc_modules.core.report import Cost
from sc_modules.errors import TokenCapError
from sc_modules.sampling import logs
from sc_modules.sampling.batching import FIRST_PATIENCE, Cohort
from sc_modules.sampling.courier import Courier
from sc_modules.sampling.enclosure import Enclosure, enclosing_sample, enclosure
from sc_modules.sampling.exchange import Exchange
from sc_modules.sampling.guard import Guard, is_single_predictor, unvaried
from sc_modules.sampling.metering import Meter
from sc_modules.sampling.parts import parts
from sc_modules.sampling.prompts import sharing_prompts
from sc_modules.sampling.proxies import AdapterProxy, LMProxy, unwrapped
from sc_modules.sampling.resumption import Resumption
from sc_modules.sampling.run import Job, Run
from sc_modules.sampling.scope import Abandoned, Scope
from sc_modules.sampling.slots import Slots
from sc_modules.sampling.waiting import Steps, Wait, running_loop


@dataclass(frozen=True)
class Limits:
    slots: Slots
    tokens: int | None = None
    seconds: float | None = None


class Sampler:
    """The samples of one call. Inside another call's sample, it shares that call's caps and cost."""

    def __init__(
        self, job: Job, limits: Limits, *, temperature: float | None = None, lms: Sequence[dspy.BaseLM] = ()
    ) -> None:
        self.runs: list[Run] = []
        """The independent samples."""
        self.last_wave: list[Run] = []
        self.halted: StopReason | None = None
        self._job, self._lms, self._limits = job, _in_rollout(lms, job), limits
        self.asides: list[Run] = []
        """Continuations, and the runs of a judge or a second view."""
        self._started, self._waves = time.monotonic(), 0
        self._warned: dict[str, object] = {}
        self.enclosing, outer = enclosure()
        seconds = [limits.seconds, outer.scope.seconds_left if outer and not enclosing_sample() else None]
        self.scope = Scope(
            outer.scope if outer else None, min((one for one in seconds if one is not None), default=None)
        )
        self.slots = limits.slots
        self._shared_adapter = is_single_predictor(job.program) and sharing_prompts(unwrapped(_get_adapter()))
        self._meter = Meter(outer.meter if outer else None)
        slots = dict.fromkeys([limits.slots, *(outer.slots if outer else ())])
        self._exchange = Exchange(Courier(self.scope, self._meter, list(slots)), temperature)

    @property
    def tokens_left(self) -> int | None:
        """Cached replies count, so that a repeated call draws the same samples."""
        caps = [self._limits.tokens, self.enclosing.tokens_left if self.enclosing else None]
        known = [cap for cap in caps if cap is not None]
        return min(known) - self._tokens if known else None

    @property
    def _tokens(self) -> int:
        return sum(run.tokens for run in (*self.runs, *self.asides))

    def cost(self) -> Cost:
        waves = self._waves + sum(run.waves for run in self.asides if run.is_single)
        return self._meter.cost(waves, time.monotonic() - self._started)

    def open(self, held: ExitStack, loop: AbstractEventLoop | None) -> Steps[None]:
        """Begin the call. Closing `held` cancels whatever still runs."""
        held.callback(self.scope.cancel)
        self.scope.blocks_a_loop |= not loop and bool(running_loop())
        if outer := self.enclosing:
            outer.leave_cohort()
            outer.calls += 1
            yield from outer.take_turn(held, Scope(self.scope, None), loop)
            held.enter_context(outer.noting_failure(id(self._job.program), self._job.args, self._job.inputs))
            held.callback(self._charge, outer)

    def _charge(self, outer: Run) -> None:
        outer.tokens += self._tokens
        outer.waves += self.cost().waves

    def single_run(self) -> Run:
        """For a program that acts. The votes that are held `around` it share this call's caps and cost."""
        self.asides.append(run := Run(self._job, (), allowance=self.tokens_left, is_single=True))
        return run

    def around(self, run: Run) -> dict[str, Any]:
        """The DSPy settings that tell a vote which run it is inside."""
        return {logs.SETTING: self._warned, **Enclosure(run, self._exchange.courier).settings}

    def draw(self, size: int, loop: AbstractEventLoop | None) -> Steps[None]:
        """Add a whole wave to `runs`: taking whichever samples finish first would favour short answers."""
        if self.scope.seconds_left == 0:
            self.halted = "max_seconds"
            return
        numbers = range(len(self.runs), len(self.runs) + size)
        wave = yield from self._run_wave([Run(self._job, self._path(n), self._lm(n)) for n in numbers], loop)
        # A prompt's size is known only once the program has made it, so a wave may prove too wide to start.
        if all(isinstance(run.error, TokenCapError) and not run.tokens for run in wave):
            if size > 1:
                return (yield from self.draw(size // 2, loop))
            self.halted = "max_total_tokens"
            if self.runs:
                return
        self._waves += 1
        self.last_wave = wave
        self.runs += wave

    def resume(
        self, cuts: Sequence[tuple[Run, Resumption]], loop: AbstractEventLoop | None
    ) -> Steps[list[Run]]:
        """Continue each of these runs from its cut, side by side."""
        wave = []
        for run, resumption in cuts:
            share = resumption.kept_share(run.turns)
            wave.append(Run(self._job, (), run.lm, resumption=resumption))
            wave[-1].logprobs += run.logprobs[: round(share * len(run.logprobs))]
            wave[-1].output_tokens = round(share * run.output_tokens)
        return self._run_aside(wave, loop)

    def consult(
        self, job: Job, lm: dspy.BaseLM | None, loop: AbstractEventLoop | None, size: int = 1
    ) -> Steps[list[Run]]:
        """Run another program, model or input, within this call's caps and cost."""
        return self._run_aside([Run(job, (), lm or self._lm(number)) for number in range(size)], loop)

    def _run_aside(self, wave: list[Run], loop: AbstractEventLoop | None) -> Steps[list[Run]]:
        for number, run in enumerate(wave, len(self.asides) + 1):
            run.path = self._path(-number)
        wave = yield from self._run_wave(wave, loop)
        self._waves += 1
        self.asides += wave
        return wave

    def _run_wave(self, wave: list[Run], loop: AbstractEventLoop | None) -> Steps[list[Run]]:
        if (left := self.tokens_left) is not None:
            for run in wave:
                run.allowance, run.queue = left // len(wave), Slots(1)
        Cohort(wave, FIRST_PATIENCE)
        over = self.scope.watch(Future[None]())
        for run in wave:
            if loop and hasattr(run.job.program, "aforward"):
                self.scope.in_task(partial(self._run_async, run, wave, over), loop)
            else:
                self.scope.in_thread(partial(self._run_blocking, run, wave, over))
        yield Wait(over, self.scope.seconds_left)
        if self.scope.cancelled.is_set():
            raise Abandoned
        if objection := next((run.objection for run in wave if run.objection), None):
            raise objection
        # An exit or an interrupt is no failed sample.
        for run in wave:
            if run.error and not isinstance(run.error, Exception | Abandoned | CancelledError):
                raise run.error
        # An agent's turn has no cap of its own, only what is left of the run's.
        cap = f"={self._limits.seconds}" if self._limits.seconds else ""
        late = TimeoutError(f"The sample didn't finish within max_seconds{cap}.")
        # A copy, since a late sample's thread may still write to the original.
        wave = [
            run if run.done and not isinstance(run.error, Abandoned) else replace(run, error=late, late=True)
            for run in wave
        ]
        if any(run.late for run in wave):
            self.halted = "max_seconds"
        return wave

    def _path(self, number: int) -> tuple[int, ...]:
        return (*(self.enclosing.path if self.enclosing else ()), number)

    def _lm(self, number: int) -> dspy.BaseLM | None:
        if self._lms:
            return self._lms[number % len(self._lms)]
        return self.enclosing.lm if self.enclosing else None

    def _run_blocking(self, run: Run, wave: list[Run], over: Future[None]) -> None:
        with self._sampling(run, wave, over) as (args, inputs):
            run.result = run.job.program(*args, **inputs)

    async def _run_async(self, run: Run, wave: list[Run], over: Future[None]) -> None:
        with self._sampling(run, wave, over) as (args, inputs):
            run.result = await run.job.program.acall(*args, **inputs)

    @contextmanager
    def _sampling(self, run: Run, wave: list[Run], over: Future[None]) -> Iterator[tuple[Any, Any]]:
        try:
            with dspy.context(**self._settings(run)):
                yield own_copy(list(run.job.args)), own_copy(dict(run.job.inputs))
            # A fallback that the program returns for a failed call would make failures agree.
            run.error = next(iter(run.failed_calls.values()), None if run.calls else unvaried())
        except BaseException as error:
            run.error = error
            if not isinstance(error, Exception | Abandoned):
                raise
        finally:
            run.done = True
            run.leave_cohort()
            if run.objection or all(other.done for other in wave):
                with suppress(InvalidStateError):
                    over.set_result(None)

    def _adapter(self, run: Run) -> Any:
        return self._shared_adapter if run.job is self._job and self._shared_adapter else _get_adapter()

    def _settings(self, run: Run) -> dict[str, Any]:
        lm = run.lm or unwrapped(dspy.settings.lm)
        callbacks = [
            callback for callback in dspy.settings.callbacks or () if not isinstance(callback, Guard)
        ]
        return {
            "lm": LMProxy(lm, run, self._exchange) if isinstance(lm, dspy.BaseLM) else lm,
            "adapter": AdapterProxy(self._adapter(run), run, self._exchange),
            "trace": run.trace,
            "send_stream": None,
            "callbacks": callbacks if is_single_predictor(run.job.program) else [*callbacks, Guard(run)],
            **self.around(run),
        }


def _in_rollout(lms: Sequence[dspy.BaseLM], job: Job) -> Sequence[dspy.BaseLM]:
    """An optimizer asks for new samples with a `rollout_id` on the model that these replace."""
    if not lms:
        return lms
    replaced = [*(one.lm for _, one in parts(job.program, dspy.Predict)), dspy.settings.lm]
    rollouts = (getattr(lm, "kwargs", {}).get("rollout_id") for lm in replaced)
    rollout = next((one for one in rollouts if one is not None), None)
    if rollout is None:
        return lms
    return [lm.copy(rollout_id=(lm.kwargs.get("rollout_id"), rollout)) for lm in lms]


def own_copy(value: Any) -> Any:
    """A sample that appends to an input must not change what the others read."""
    return containers_copied(value, _own_history)


def _own_history(value: Any) -> Any:
    if isinstance(value, dspy.History):
        return value.model_copy(update={"messages": own_copy(value.messages)})
    return value
