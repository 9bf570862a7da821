"""Gate a plain function or a `dspy.Tool` on the confidence of an earlier result."""

import asyncio
import inspect
from asyncio import AbstractEventLoop
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar, cast

import dspy

from sc_modules.core.confidence import DEFAULT_THRESHOLD
from sc_modules.core.gating import Approver, Decision, Gate, ToolCall
from sc_modules.core.gating.answers import on_acting
from sc_modules.core.report import Report
from sc_modules.errors import BlockedCallError
from sc_modules.programs.agents.hooks import DEFAULT_APPROVE_SECONDS, Hooks
from sc_modules.programs.agents.keeping import Books
from sc_modules.programs.rehearsal import is_rehearsing
from sc_modules.sampling.enclosure import leave_sample
from sc_modules.sampling.guard import ToolsFoundError
from sc_modules.sampling.once import SELF_GATED
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps, run_async, run_blocking

F = TypeVar("F", bound=Callable[..., Any])


def gated(
    tool: F,
    *,
    on: object,
    min_confidence: float | None = None,
    approve: Approver | None = None,
    approve_seconds: float = DEFAULT_APPROVE_SECONDS,
    on_decision: Callable[[Decision], object] | None = None,
) -> F:
    """`tool`, which now raises `BlockedCallError` unless the result that it acts `on` can be trusted.

    `on` is a wrapper's result or its report, a list of them, or a function that gives these at each call.
    Without `min_confidence`, each result's own flag decides.
    """
    if not callable(tool):
        raise TypeError(f"gated takes a function or a dspy.Tool, not {type(tool).__name__}.")
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise ValueError("min_confidence must be from 0 to 1.")
    if not callable(on):
        _reports(on)
    function = tool.func if isinstance(tool, dspy.Tool) else tool
    name = str(getattr(tool, "name", None) or getattr(tool, "__name__", type(tool).__name__))
    check = _Check(
        name, inspect.signature(function), on, min_confidence, Hooks(approve, approve_seconds, on_decision)
    )

    @wraps(function)
    def blocking(*args: Any, **kwargs: Any) -> Any:
        bound = run_blocking(check.arguments(args, kwargs, None))
        return function(*bound.args, **bound.kwargs)

    @wraps(function)
    async def awaiting(*args: Any, **kwargs: Any) -> Any:
        bound = await run_async(check.arguments(args, kwargs, asyncio.get_running_loop()))
        return await function(*bound.args, **bound.kwargs)

    is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
    wrapper = awaiting if is_async else blocking
    setattr(wrapper, SELF_GATED, True)
    return cast(F, tool.model_copy(update={"func": wrapper}) if isinstance(tool, dspy.Tool) else wrapper)


@dataclass(frozen=True)
class _Check:
    name: str
    signature: inspect.Signature
    on: object
    min_confidence: float | None
    hooks: Hooks

    def arguments(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], loop: AbstractEventLoop | None
    ) -> Steps[inspect.BoundArguments]:
        """Those that the tool may run with."""
        leave_sample(ToolsFoundError())
        bound, scope = self.signature.bind(*args, **kwargs), Scope(None, None)
        question = self._decision(ToolCall(name=self.name, arguments=dict(bound.arguments)))
        with ExitStack() as held:
            held.callback(scope.cancel)
            # Outside an agent's run, the books are this call's alone.
            books = Books.current() or Books(Gate(), self.hooks)
            try:
                (decision,) = yield from books.decide([question], [self.name], scope, loop, self.hooks)
            except Exception as error:
                books.note_fault(error)
                raise
        if not decision.runs:
            raise BlockedCallError(
                f"The call to {self.name} was {decision.outcome}. {decision.reason}", decision
            )
        if decision.edit:
            if unknown := decision.edit.arguments.keys() - self.signature.parameters.keys():
                raise TypeError(
                    f"The approver's edit has an argument that {self.name} lacks: {min(unknown)!r}."
                )
            bound.arguments = dict(decision.edit.arguments)
        return bound

    def _decision(self, call: ToolCall) -> Decision:
        reports = _reports(self.on() if callable(self.on) else self.on)
        # An optimizer's single samples go unflagged, which is no reason to act on them.
        threshold = (
            DEFAULT_THRESHOLD if self.min_confidence is None and is_rehearsing() else self.min_confidence
        )
        decisions = (on_acting(call, report, threshold) for report in reports)
        return min(decisions, key=lambda one: (not one.flagged, one.confidence))


def _reports(on: object) -> list[Report]:
    """An output that is merely named `confidence` may be the model's own opinion of itself."""
    reports = []
    for result in on if isinstance(on, list | tuple) and on else [on]:
        values = result.values() if isinstance(result, dspy.Example | Mapping) else [result]
        found = [one for one in (*values, getattr(result, "consistency", None)) if isinstance(one, Report)]
        if not found:
            raise TypeError(
                f"on: a {type(result).__name__} with no report gives no confidence to gate on. "
                "Pass the result of a SelfConsistent or a ToolGate."
            )
        reports += found
    return reports
