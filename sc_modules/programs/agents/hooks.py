"""The user's part in a gate: an approver, and a callback for the audit trail."""

import inspect
import logging
import math
from asyncio import AbstractEventLoop
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass
from threading import Thread
from typing import Any, Self

from sc_modules import telemetry
from sc_modules.core.gating import Approver, Decision, advice, answered, next_question, unanswered
from sc_modules.sampling.scope import Abandoned, Scope
from sc_modules.sampling.waiting import Steps, Wait

DEFAULT_APPROVE_SECONDS = 600.0

logger = logging.getLogger("sc_modules.gate")


@dataclass(frozen=True)
class Hooks:
    """Either function may be async."""

    approve: Approver | None = None
    approve_seconds: float = DEFAULT_APPROVE_SECONDS
    on_decision: Callable[[Decision], object] | None = None
    is_dry_run: bool = False
    """Whether `on_decision` will end the run, so that no approver inside it need be troubled."""

    def __post_init__(self) -> None:
        for name in ("approve", "on_decision"):
            if (hook := getattr(self, name)) is not None and not callable(hook):
                raise TypeError(f"{name} must be a function that takes a Decision.")
        if not (isinstance(self.approve_seconds, int | float) and 0 < self.approve_seconds <= 1e6):
            raise ValueError("approve_seconds must be above 0 and at most 1,000,000.")

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """An optimizer's copies must report to the user's own objects."""
        return self

    def settle(
        self,
        decisions: Sequence[Decision],
        tools: Collection[str],
        scope: Scope,
        loop: AbstractEventLoop | None,
        context: Context | None = None,
    ) -> Steps[Sequence[Decision]]:
        """Leaves no decision pending. The approver runs in `context`."""
        while question := next_question(decisions):
            if not self.approve:
                decisions = unanswered(decisions)
                continue
            seconds = min(
                self.approve_seconds, math.inf if scope.seconds_left is None else scope.seconds_left
            )
            try:
                answer = yield from self._ask(
                    question, Scope(scope, seconds), loop, context or copy_context()
                )
            except _LateError:
                decisions = unanswered(decisions, f"gave no answer within {seconds:.3g} s")
            except Exception as error:
                logger.exception("The approver failed, so the call is blocked.")
                decisions = unanswered(decisions, f"failed ({type(error).__name__})")
            else:
                decisions = answered(decisions, answer, tools)
        return decisions

    def tell(
        self, decision: Decision, scope: Scope, loop: AbstractEventLoop | None, context: Context | None = None
    ) -> Steps[None]:
        """Before the call runs, so that one which can't be recorded doesn't."""
        if self.on_decision:
            context = (context or copy_context()).copy()
            result = context.run(self.on_decision, decision.detached())
            if inspect.isawaitable(result):
                yield from _outcome(context.run(scope.in_task, lambda: result, loop), scope, None)

    def _ask(
        self, question: Decision, scope: Scope, loop: AbstractEventLoop | None, context: Context
    ) -> Steps[object]:
        reply = scope.watch(Future[Any]())

        def ask() -> None:
            assert self.approve
            with suppress(InvalidStateError):
                try:
                    reply.set_result(self.approve(question.detached()))
                except BaseException as error:
                    reply.set_exception(error)

        # A daemon, so that an approver who never answers can't keep Python from exiting.
        Thread(target=context.copy().run, args=(ask,), name="sc-modules-approver", daemon=True).start()
        try:
            answer = yield from _outcome(reply, scope, scope.seconds_left)
            if inspect.isawaitable(answer):
                task = context.copy().run(scope.in_task, lambda: answer, loop)
                return (yield from _outcome(task, scope, scope.seconds_left))
            return answer
        finally:
            scope.cancel()


def announce(decision: Decision, tools: Collection[str], *, is_explained: bool = False) -> None:
    """A gated function's error explains itself, and a gate's options are no remedy for it."""
    if decision.outcome == "blocked" and not is_explained:
        logger.warning("%s", advice(decision))
    telemetry.record_decision(decision, tools)


class _LateError(Exception):
    pass


def _outcome(future: Future[Any], scope: Scope, seconds: float | None) -> Steps[Any]:
    yield Wait(future, seconds)
    if scope.cancelled.is_set():
        raise Abandoned
    if not future.done():
        raise _LateError
    return future.result()
