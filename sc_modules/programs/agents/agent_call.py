"""Choose how to sample: the whole program many times or, if it can act, once."""

from asyncio import AbstractEventLoop
from weakref import WeakValueDictionary

import dspy

from sc_modules.catalogue import same_answer
from sc_modules.core.calibration import Calibration
from sc_modules.core.gating import Gate
from sc_modules.core.gating.rules import DEFAULT_FIRST_WAVE
from sc_modules.core.report import Report
from sc_modules.programs.agents.agent_run import AgentRun
from sc_modules.programs.agents.hooks import Hooks
from sc_modules.programs.call import Call, prediction_of
from sc_modules.programs.checks import check_agent_options, check_outputs
from sc_modules.programs.options import Options
from sc_modules.programs.outputs import Outputs
from sc_modules.sampling import Job, Slots
from sc_modules.sampling.enclosure import leave_sample
from sc_modules.sampling.guard import ToolsFoundError, holds_tools
from sc_modules.sampling.waiting import Steps

_seen_acting = WeakValueDictionary[int, dspy.Module]()
"""Programs that build an agent as they run, so that only their first call starts by sampling them."""


class AgentCall(Call):
    def __init__(
        self,
        job: Job,
        options: Options,
        slots: Slots,
        loop: AbstractEventLoop | None = None,
        calibration: Calibration | None = None,
        gating: tuple[Gate, Hooks] | None = None,
    ) -> None:
        """Without `gating`, calls are voted on and flagged, and never blocked."""
        super().__init__(job, options, slots, loop, calibration)
        self._gating = gating

    def _conclude(self) -> Steps[dspy.Prediction]:
        program = self._job.program
        if not (self._gating or id(program) in _seen_acting or holds_tools(program)):
            try:
                return (yield from super()._conclude())
            except ToolsFoundError:
                _seen_acting[id(program)] = program
        leave_sample(ToolsFoundError())
        check_agent_options(self._options)
        gate, hooks = self._gating or (gate_for(self._options, blocks=False), Hooks())
        agent = AgentRun(self._sampler, self._options, gate, hooks)
        report = self._finished((yield from agent.act(self._loop)))
        verdict = self._verdict(report)
        if self._gating:
            verdict[f"{self._options.prefix}decisions"] = report.decisions
        outputs = Outputs(agent.run, ()).values
        check_outputs(outputs, self._options.model_copy(update={"rationale": ()}))
        return prediction_of(outputs, verdict, report, agent.run)

    def _finished(self, report: Report) -> Report:
        if not self._standing:
            return report
        return report.model_copy(update={"changed_since_calibration": ("the program now calls tools",)})


def gate_for(options: Options, **settings: object) -> Gate:
    fewest = max(options.min_samples or DEFAULT_FIRST_WAVE, len(options.lms or ()))
    return Gate(
        min_confidence=options.min_confidence,
        min_samples=min(fewest, options.max_samples),
        max_samples=options.max_samples,
        compare_text=same_answer(),
        **settings,  # type: ignore[arg-type]
    )
