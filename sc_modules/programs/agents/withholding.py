"""An agent is handed only the calls that may run, so no way of running them can get past the gate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dspy
from dspy.adapters.types.tool import ToolCallResults

from sc_modules.core.gating import Decision, observation
from sc_modules.sampling import Job

Call = dspy.ToolCalls.ToolCall

# ReAct gives up on a turn with no call, and goes on after one to a tool that it doesn't have.
_NO_SUCH_TOOL = "blocked by the gate"
_NOTICE = "blocked_calls"


@dataclass(eq=False)
class Withheld:
    """A turn in which a call was stopped or edited."""

    calls: Sequence[Call]
    decisions: Sequence[Decision]
    history: dspy.History | None
    """ReAct's own, or None for an agent of the user's."""

    def __post_init__(self) -> None:
        self._event = len(self.history.messages) if self.history else 0
        self.calls = [
            call.model_copy(
                update={
                    "id": call.id or f"call_{self._event}_{at}",
                    "name": one.final_call.name,
                    "args": one.final_call.arguments,
                }
            )
            for at, (call, one) in enumerate(zip(self.calls, self.decisions, strict=True))
        ]
        allowed = [call for call, one in zip(self.calls, self.decisions, strict=True) if one.runs]
        stand_in = [Call(id=self.calls[0].id, name=_NO_SUCH_TOOL, args={})] if self.history else []
        self.handed = dspy.ToolCalls(tool_calls=allowed or stand_in)
        self._trace = dspy.settings.trace

    def amend(self) -> None:
        """Once the agent has acted, put the stopped calls in its history, with the reasons as results."""
        # An optimizer must not learn from a turn that the gate changed.
        for step in list(self._trace or ()):
            if any(value is self.handed for value in step[2].values()):
                del self._trace[next(at for at, one in enumerate(self._trace) if one is step)]
        if not self.history or len(self.history.messages) <= self._event:
            return
        event = self.history.messages[self._event]
        ran = iter(event["tool_calls"].tool_call_results.tool_call_results)
        results = [
            _noting_edit(next(ran), one) if one.runs else _refusal(call, one)
            for call, one in zip(self.calls, self.decisions, strict=True)
        ]
        event["tool_calls"] = dspy.ToolCalls(
            tool_calls=list(self.calls), tool_call_results=ToolCallResults(tool_call_results=results)
        )


def with_notice(job: Job, stopped: Sequence[Decision]) -> Job:
    """An agent of the user's has no history that we know, so it is told in an input of its own."""
    predictor: Any = job.program
    if not stopped or _NOTICE in predictor.signature.fields:
        return job
    field = dspy.InputField(desc="Your earlier tool calls that were not run, and why.")
    predictor.signature = predictor.signature.append(_NOTICE, field, str)
    notice = "\n".join(f"{one.call}: {observation(one)}" for one in stopped)
    return Job(predictor, {**job.inputs, _NOTICE: notice})


def _refusal(call: Call, decision: Decision) -> ToolCallResults.ToolCallResult:
    return ToolCallResults.ToolCallResult(
        call_id=call.id, name=call.name, value=observation(decision), is_error=True
    )


def _noting_edit(result: Any, decision: Decision) -> Any:
    if not decision.edit:
        return result
    note, value = observation(decision), result.value
    noted = f"{note}\n{value}" if isinstance(value, str) else {"note": note, "result": value}
    return result.model_copy(update={"value": noted})
