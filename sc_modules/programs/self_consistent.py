"""The wrapper. MIPROv2 pastes this class into its prompts, so it stays short."""

import asyncio
from collections.abc import Sequence
from typing import Any, ClassVar

import dspy

from sc_modules.catalogue import (
    DEFAULT_RULE,
    DEFAULT_VOTER,
    ComparerChoice,
    ScoreChoice,
    VerifierChoice,
    VoterChoice,
)
from sc_modules.core.backtracking import Trigger
from sc_modules.core.calibration import Calibration
from sc_modules.core.confidence import DEFAULT_THRESHOLD
from sc_modules.core.stopping import StoppingRule
from sc_modules.programs import saving
from sc_modules.programs.agents.agent_call import AgentCall
from sc_modules.programs.checks import check_program
from sc_modules.programs.options import Options
from sc_modules.programs.second_view import ViewChoice
from sc_modules.sampling import Job, Slots


class SelfConsistent(dspy.Module):
    """Samples `program` several times, checks the steps, and returns the winning sample's outputs with
    `confidence`, `hallucination` (whether that is below `min_confidence`) and a `consistency` report.

    The options are described in docs/module.md.
    """

    calibration: Calibration | None = None
    calibration_type: ClassVar[Any] = Calibration

    def __init__(
        self,
        program: dspy.Module,
        *,
        max_samples: int = 16,
        min_samples: int | None = None,
        min_confidence: float = DEFAULT_THRESHOLD,
        fields: str | Sequence[str] | None = None,
        temperature: float | None = None,
        lms: Sequence[dspy.BaseLM] | None = None,
        max_total_tokens: int | None = None,
        max_seconds: float | None = None,
        max_concurrency: int = 64,
        prefix: str = "",
        compare: ComparerChoice = None,
        voter: VoterChoice = DEFAULT_VOTER,
        scores: ScoreChoice = (),
        stop: str | StoppingRule = DEFAULT_RULE,
        effort: float = 1.0,
        reuse_prefixes: bool = False,
        second_view: ViewChoice | None = None,
        rationale: str | Sequence[str] = (),
        sources: str | Sequence[str] = (),
        check_steps: bool = True,
        verifiers: VerifierChoice = (),
        backtrack: bool | Trigger = True,
        max_backtracks: int | None = None,
    ) -> None:
        given = locals()
        dspy.Module.__init__(self)
        self.options = Options.checked(**{name: given[name] for name in Options.model_fields})
        check_program(program, self.options)
        self.program = program
        self._slots = Slots(max_concurrency)

    def forward(self, *args: Any, **inputs: Any) -> dspy.Prediction:
        return self._call(Job(self.program, inputs, args), None).run()

    async def aforward(self, *args: Any, **inputs: Any) -> dspy.Prediction:
        return await self._call(Job(self.program, inputs, args), asyncio.get_running_loop()).arun()

    def _call(self, job: Job, loop: asyncio.AbstractEventLoop | None) -> AgentCall:
        return AgentCall(job, self.options, self._slots, loop, self.calibration)

    # DSPy skips a compiled module inside another, so these go to the program itself.

    def set_lm(self, lm: dspy.BaseLM) -> None:
        self.program.set_lm(lm)

    def get_lm(self) -> Any:
        return self.program.get_lm()

    def dump_state(self, json_mode: bool = True) -> dict[str, Any]:
        return saving.dump(self, json_mode)

    def load_state(self, state: dict[str, Any], *, allow_unsafe_lm_state: bool = False) -> None:
        saving.load(self, state, allow_unsafe_lm_state)

    def named_parameters(self) -> list[tuple[str, Any]]:
        return saving.parameters(self)
