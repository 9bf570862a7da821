"""The gate, as middleware for `create_agent`.

The vote, the decision and each tool are separate steps of the graph, so a resume never repeats a vote.
"""

import asyncio
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from langchain.agents.middleware import AgentMiddleware, ExtendedModelResponse, ModelRequest, ToolCallRequest
from langchain.agents.middleware.types import OmitFromInput, PrivateStateAttr
from langgraph.types import Command

from sc_adapters.langchain import bookkeeping, pausing, reading
from sc_adapters.langchain.choices import Choice, Handler
from sc_adapters.langchain.exchange import Line
from sc_adapters.langchain.guard import RUNS_TOOLS
from sc_adapters.langchain.interception import Loop
from sc_adapters.langchain.ledger import Ledger
from sc_adapters.langchain.options import options_from, verdict
from sc_adapters.langchain.permits import Permit, blocked, carry_over
from sc_adapters.langchain.sampler import enclosing
from sc_modules.catalogue import ComparerChoice
from sc_modules.core.gating import DEFAULT_CALL_THRESHOLD, Approver, Decision, ToolRule
from sc_modules.errors import UnsupportedProgramError
from sc_modules.programs.agents.agent_call import gate_for
from sc_modules.programs.agents.hooks import DEFAULT_APPROVE_SECONDS, Hooks, announce
from sc_modules.sampling import Slots
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps, run_async, run_blocking

Update = dict[str, Any]

_LEDGER = "sc_modules_ledger"
_OUTPUTS = {"confidence": float, "hallucination": bool, "decisions": list, "consistency": dict | None}


class ToolGateMiddleware(AgentMiddleware[Any, Any, Any]):
    """Samples each of the agent's model calls, and lets a tool run only if the samples agree on the call.
    The agent's state gains `confidence`, `hallucination`, `decisions` and `consistency`.

    The options are described in docs/langchain.md.
    """

    def __init__(
        self,
        *,
        min_confidence: float = DEFAULT_CALL_THRESHOLD,
        tools: Mapping[str, ToolRule] | None = None,
        approve: Approver | Literal["interrupt"] | None = None,
        approve_seconds: float = DEFAULT_APPROVE_SECONDS,
        on_decision: Callable[[Decision], object] | None = None,
        max_samples: int = 16,
        min_samples: int | None = None,
        temperature: float | None = None,
        max_seconds: float | None = None,
        max_concurrency: int = 64,
        prefix: str = "",
        fields: str | Sequence[str] | None = None,
        compare: ComparerChoice = None,
        check_steps: bool = True,
    ) -> None:
        self.options = options_from(locals())
        self.gate = gate_for(self.options, rules={} if tools is None else tools)
        if warning := self.gate.out_of_reach():
            warnings.warn(warning, stacklevel=2)
        self._pauses = isinstance(approve, str)
        if self._pauses and approve != "interrupt":
            raise ValueError('approve must be "interrupt", or a function that takes a Decision.')
        self.hooks = Hooks(None if isinstance(approve, str) else approve, approve_seconds, on_decision)
        self._line = Line(Slots(max_concurrency), temperature)
        self.state_schema = _state_schema(prefix)

    def before_agent(self, state: Any, runtime: Any) -> Update:
        if sample := enclosing.get():
            sample[1].objection = UnsupportedProgramError(f"The runnable holds an agent. {RUNS_TOOLS}")
            raise sample[1].objection
        if _LEDGER not in state and (taken := [n for n in _OUTPUTS if state.get(self.options.prefix + n)]):
            raise UnsupportedProgramError(f"The agent's state has its own {taken[0]!r}. Set prefix='sc_'.")
        ledger, question = Ledger.opened(state.get(_LEDGER)), reading.latest_question(state["messages"])
        if question and question.id != ledger.question:
            bookkeeping.close_turn(ledger, state["messages"])
            ledger.begin(question.id)
        return self._update(ledger)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Handler) -> Any:
        return run_blocking(self._vote(request, handler, None))

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Handler) -> Any:
        return await run_async(self._vote(request, handler, asyncio.get_running_loop()))

    def after_model(self, state: Any, runtime: Any) -> Update | None:
        return run_blocking(self._decide(state, None))

    async def aafter_model(self, state: Any, runtime: Any) -> Update | None:
        return await run_async(self._decide(state, asyncio.get_running_loop()))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        permit, result = self._permit(request), None
        with permit.in_force():
            result = permit.refusal or handler(permit.request)
        return permit.outcome(result)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]
    ) -> Any:
        permit, result = self._permit(request), None
        with permit.in_force():
            result = permit.refusal or await handler(permit.request)
        return permit.outcome(result)

    def after_agent(self, state: Any, runtime: Any) -> Update:
        bookkeeping.close_run(ledger := Ledger.opened(state.get(_LEDGER)), state["messages"])
        update = self._update(ledger)
        carry_over(update[f"{self.options.prefix}hallucination"])
        return update

    def _vote(self, request: ModelRequest[Any], handler: Handler, loop: Loop) -> Steps[Any]:
        state: Any = request.state
        bookkeeping.close_turn(ledger := Ledger.opened(state.get(_LEDGER)), state["messages"])
        response = yield from Choice(request, self.options, self.gate, ledger, loop).make(handler, self._line)
        return ExtendedModelResponse(response, Command(update=self._update(ledger)))

    def _decide(self, state: Any, loop: Loop) -> Steps[Update | None]:
        ledger = Ledger.opened(state.get(_LEDGER))
        if not (ballot := ledger.ballot) or ballot.is_settled:
            return None
        decisions = pausing.settle(ballot.decisions, ballot.tools) if self._pauses else ballot.decisions
        with ExitStack() as held:
            held.callback((scope := Scope(None, None)).cancel)
            ballot.decisions = [*(yield from self.hooks.settle(decisions, ballot.tools, scope, loop))]
            ballot.is_settled = True
            ledger.trail.add(ballot.decisions)
            for decision in ballot.decisions:
                announce(decision, ballot.tools)
                yield from self.hooks.tell(decision, scope, loop)
        # Answered among the tools, a blocked call to one of these would end the run.
        reply, results = bookkeeping.latest_turn(state["messages"])
        waiting = {call["id"] for call in (reply.tool_calls if reply else ())} - {
            r.tool_call_id for r in results
        }
        told = [
            blocked(one, call)
            for one, call in zip(ballot.decisions, ballot.calls, strict=True)
            if not one.runs and one.call.name in ballot.direct and call in waiting
        ]
        return self._update(ledger) | ({"messages": told} if told else {})

    def _permit(self, request: ToolCallRequest) -> Permit:
        ledger = Ledger.opened(request.state.get(_LEDGER))
        self.gate.check_names(dict.fromkeys([*(one.name for one in request.runtime.tools), *ledger.offered]))
        return Permit(request, ledger.ballot)

    def _update(self, ledger: Ledger) -> Update:
        prefix = self.options.prefix
        outputs = verdict(prefix, ledger.report(self.options.min_confidence))
        decisions = (outputs[f"{prefix}consistency"] or {}).get("decisions", [])
        return {_LEDGER: ledger.stored(), f"{prefix}decisions": decisions, **outputs}


def _state_schema(prefix: str) -> Any:
    keys: dict[str, Any] = {prefix + name: Annotated[kind, OmitFromInput] for name, kind in _OUTPUTS.items()}
    keys[_LEDGER] = Annotated[str, PrivateStateAttr]
    return TypedDict("ToolGateState", {name: NotRequired[kind] for name, kind in keys.items()})  # type: ignore[operator]
