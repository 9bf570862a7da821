"""The gate. MIPROv2 pastes this class into its prompts, so it stays short."""

from asyncio import AbstractEventLoop
from collections.abc import Callable, Mapping, Sequence

import dspy

from sc_modules.catalogue import ComparerChoice
from sc_modules.core.gating import DEFAULT_CALL_THRESHOLD, Approver, Decision, ToolRule
from sc_modules.core.gating.thresholds import ToolCalibration
from sc_modules.programs.agents.agent_call import AgentCall, gate_for
from sc_modules.programs.agents.hooks import DEFAULT_APPROVE_SECONDS, Hooks
from sc_modules.programs.calibration.standing import gate_in_force
from sc_modules.programs.checks import check_gate
from sc_modules.programs.self_consistent import SelfConsistent
from sc_modules.sampling import Job


class ToolGate(SelfConsistent):
    """Samples each of the agent's turns, and lets it make a tool call only if the samples agree on it.
    Returns the agent's outputs with `confidence`, `hallucination`, `consistency` and `decisions`.

    The options are described in docs/gate.md.
    """

    calibration: ToolCalibration | None = None  # type: ignore[assignment]
    calibration_type = ToolCalibration

    def __init__(
        self,
        agent: dspy.Module,
        *,
        min_confidence: float = DEFAULT_CALL_THRESHOLD,
        tools: Mapping[str, ToolRule] | None = None,
        approve: Approver | None = None,
        approve_seconds: float = DEFAULT_APPROVE_SECONDS,
        on_decision: Callable[[Decision], object] | None = None,
        max_samples: int = 16,
        min_samples: int | None = None,
        temperature: float | None = None,
        lms: Sequence[dspy.BaseLM] | None = None,
        max_total_tokens: int | None = None,
        max_seconds: float | None = None,
        max_concurrency: int = 64,
        prefix: str = "",
        fields: str | Sequence[str] | None = None,
        compare: ComparerChoice = None,
        check_steps: bool = True,
    ) -> None:
        given = locals()
        super().__init__(agent, **{name: given[name] for name in given if name in _SHARED})
        self.gate = gate_for(self.options, rules={} if tools is None else tools)
        self.hooks = Hooks(approve, approve_seconds, on_decision)
        check_gate(agent, self.gate, self.options)

    def _call(self, job: Job, loop: AbstractEventLoop | None) -> AgentCall:
        gate = gate_in_force(self.calibration, self.gate, job, self.options)
        return AgentCall(job, self.options, self._slots, loop, gating=(gate, self.hooks))


_SHARED = frozenset(SelfConsistent.__init__.__kwdefaults__ or ())
