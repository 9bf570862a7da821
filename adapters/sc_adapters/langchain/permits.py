"""Let a tool run only as it was decided, and only once, whatever other middleware does with the call."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from threading import Lock
from typing import Any
from uuid import UUID

from cachetools import LRUCache
from langchain.agents.middleware import ToolCallRequest
from langchain.tools import ToolRuntime
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from sc_adapters.langchain.interception import install, setting, watching
from sc_adapters.langchain.ledger import Ballot
from sc_modules.core.answers.records import exact_key
from sc_modules.core.gating import Decision, ToolCall, observation
from sc_modules.errors import BlockedCallError

UNDECIDED = "This call was not run: it isn't one that the gate voted on, or it was changed after the vote."
_SPENT = "This call has been started once already, and may have taken effect. It was not run again."
_DOUBTED = "A vote inside this tool was flagged."
FAULT = "sc_modules_fault"
"""In a result's `response_metadata`: a reason to doubt the run that no decision shows."""

# A retry or a resume finds the same state as the first try did, so the state can't hold this.
_spent: LRUCache[Hashable, None] = LRUCache(100_000)
_lock = Lock()


class Permit(BaseCallbackHandler):
    """Middleware inside the gate may still change or repeat the call, so it is checked as the tool starts."""

    raise_error = run_inline = True

    def __init__(self, request: ToolCallRequest, ballot: Ballot | None) -> None:
        self.request = request
        call = request.tool_call
        self.decision = ballot.decision_on(call["id"]) if ballot and ballot.is_settled else None
        self.refusal: ToolMessage | None = None
        self.is_doubted = False
        self._started: tuple[object, ...] | None = None
        """The tool's name, the call's id and the parent run, as they were when it last started."""
        self._running: UUID | None = None
        if not (self.decision and ballot and _is_same(self.decision.call, call["name"], call["args"])):
            self.refusal = self._stray(UNDECIDED)
        elif not self.decision.runs:
            self.refusal = blocked(self.decision, call["id"])
        else:
            self._key = ballot.id, call["id"], hash(exact_key(self.decision.final_call))
            if edit := self.decision.edit:
                tools = (
                    one for one in (request.tool, *request.runtime.tools) if one and one.name == edit.name
                )
                edited: Any = {**call, "name": edit.name, "args": edit.arguments}
                self.request = replace(request, tool_call=edited, tool=next(tools, None))

    @contextmanager
    def in_force(self) -> Iterator[None]:
        install()
        try:
            with setting(watching, self):
                yield
        except BlockedCallError:
            if not self.refusal:
                raise

    def outcome(self, result: Any) -> Any:
        if self.refusal:
            return self.refusal
        return _amended(result, self.request.tool_call["id"], self._with_notices)

    def _with_notices(self, result: ToolMessage) -> ToolMessage:
        assert self.decision
        changes: dict[str, Any] = {}
        if self.is_doubted:
            changes["response_metadata"] = result.response_metadata | {FAULT: _DOUBTED}
        # The agent's own message still shows the call as it was proposed.
        if self.decision.edit:
            notice, content = observation(self.decision), result.content
            changes["content"] = (
                f"{notice}\n{content}"
                if isinstance(content, str)
                else [{"type": "text", "text": notice}, *content]
            )
        return result.model_copy(update=changes)

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, *, run_id: UUID, **more: Any) -> None:
        start = serialized["name"], more.get("tool_call_id"), more.get("parent_run_id")
        if not self._is_this_call(*start):
            return
        assert self.decision
        call, tool = self.decision.final_call, self.request.tool
        shown = tool._filter_injected_args(call.arguments) if tool else call.arguments
        given = {
            name: one for name, one in (more.get("inputs") or {}).items() if not isinstance(one, ToolRuntime)
        }
        if not _is_same(call.model_copy(update={"arguments": shown}), serialized["name"], given):
            self._refuse(UNDECIDED)
        with _lock:
            if self._key in _spent:
                self._refuse(_SPENT)
            if not self.decision.read_only:
                _spent[self._key] = None
        self._started, self._running = start, run_id

    def _is_this_call(self, name: str, call_id: str | None, parent: UUID | None) -> bool:
        """A tool may use other tools, even after it has returned, and so may middleware."""
        if not self._started:
            return bool(call_id) or any(one.name == name for one in self.request.runtime.tools)
        if self._running:
            # A retry at a time limit, while the first try goes on.
            return (name, call_id, parent) == self._started
        return name == self._started[0] or (call_id, parent) == self._started[1:]

    def on_tool_end(self, output: Any, *, run_id: UUID, **more: Any) -> None:
        if run_id == self._running:
            self._running = None

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **more: Any) -> None:
        # A tool that pauses the graph is meant to be started again.
        if run_id == self._running and isinstance(error, GraphBubbleUp):
            with _lock:
                _spent.pop(self._key, None)
        self.on_tool_end(None, run_id=run_id)

    def _refuse(self, why: str) -> None:
        self.refusal = self._stray(why)
        raise BlockedCallError(why, self.decision)

    def _stray(self, why: str) -> ToolMessage:
        call = self.request.tool_call
        return ToolMessage(
            why,
            name=call["name"],
            tool_call_id=call["id"] or "",
            status="error",
            response_metadata={FAULT: why},
        )


def carry_over(is_flagged: bool) -> None:
    """If this verdict was reached inside a gated tool, the agent that called the tool relies on it."""
    if is_flagged and isinstance(permit := watching.get(), Permit):
        permit.is_doubted = True


def blocked(decision: Decision, call_id: str | None) -> ToolMessage:
    return ToolMessage(observation(decision), name=decision.call.name, tool_call_id=call_id, status="error")


def _is_same(call: ToolCall, name: str, arguments: object) -> bool:
    return call.name == name and exact_key(call.arguments) == exact_key(arguments)


def _amended(result: Any, call_id: str | None, amend: Callable[[ToolMessage], ToolMessage]) -> Any:
    """A tool may give its message inside a `Command`, or in a list."""
    if isinstance(result, list):
        return [_amended(one, call_id, amend) for one in result]
    if isinstance(result, Command) and isinstance(result.update, Mapping) and "messages" in result.update:
        messages = _amended(result.update["messages"], call_id, amend)
        return replace(result, update={**result.update, "messages": messages})
    return amend(result) if isinstance(result, ToolMessage) and result.tool_call_id == call_id else result
