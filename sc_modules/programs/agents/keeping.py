"""The books of an agent's run. Runs inside each other keep them together."""

from asyncio import AbstractEventLoop
from collections import Counter
from collections.abc import Collection, Sequence
from contextvars import Context, copy_context
from dataclasses import replace
from functools import reduce
from threading import RLock

import dspy

from sc_modules.core.gating import Decision, Gate, Trail
from sc_modules.programs.agents.hooks import Hooks, announce
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps

_SETTING = "sc_modules_books"


class Books:
    def __init__(self, gate: Gate, hooks: Hooks) -> None:
        outer = Books.current()
        self.trail, self._hooks = Trail(), hooks
        self._lineage: list[Books] = [self, *(outer._lineage if outer else ())]
        self._own_gate = gate
        gates = [one._own_gate for one in self._lineage if one._own_gate.blocks]
        self.gate = reduce(Gate.within, gates) if gates else gate
        """A `SelfConsistent` inside a `ToolGate` leaves the calls to the gate."""
        self.kept_by: Books = next((one for one in self._lineage if one._own_gate.blocks), self)
        self.lock: RLock = outer.lock if outer else RLock()
        self._outside: Context = outer._outside if outer else copy_context()
        self._permits: Counter[str] = outer._permits if outer else Counter()
        self.fault: Exception | None = None
        """An error of a gate's own. An agent would take it for a bad reply or a tool's error, and go on."""

    @staticmethod
    def current() -> "Books | None":
        books: Books | None = dspy.settings.get(_SETTING)
        return books

    @property
    def settings(self) -> dict[str, "Books"]:
        return {_SETTING: self}

    def learn(self, result: object, tool: str | None) -> None:
        with self.lock:
            for one in self._lineage:
                one.trail.learn(result, tool)

    def note_fault(self, error: Exception) -> None:
        for one in self._lineage:
            one.fault = one.fault or error

    def decide(
        self,
        decisions: Sequence[Decision],
        tools: Collection[str],
        scope: Scope,
        loop: AbstractEventLoop | None,
        own: Hooks | None = None,
    ) -> Steps[Sequence[Decision]]:
        """Settle one turn's decisions and record them, before any of its calls runs.

        `own` are a gated function's hooks, whose approver alone is asked.
        """
        everyone = [*filter(None, [own]), *(one._hooks for one in self._lineage)]
        approving = own or next((one for one in everyone if one.approve), self._hooks)
        if any(one.is_dry_run for one in everyone):
            approving = replace(approving, approve=None)
        decisions = yield from approving.settle(decisions, tools, scope, loop, self._outside)
        with self.lock:
            kept = self.kept_by.trail
            for books in self._lineage:
                books.trail.add(decisions, kept)
            recorded = kept.decisions[len(kept.decisions) - len(decisions) :]
        for decision in recorded:
            announce(decision, tools, is_explained=own is not None)
            for hooks in {id(one): one for one in everyone}.values():
                yield from hooks.tell(decision, scope, loop, self._outside)
        return decisions

    def permit(self, tools: Collection[str]) -> None:
        with self.lock:
            self._permits.update(tools)

    def take_permit(self, tool: str) -> bool:
        """Whether a call to this tool has been let through, and not yet begun."""
        with self.lock:
            is_permitted = self._permits[tool] > 0
            self._permits[tool] -= is_permitted
            return is_permitted
