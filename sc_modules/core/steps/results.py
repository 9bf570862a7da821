"""What checking a rationale found, and the scores of one path.

Equation numbers are those of the structured self-consistency paper, as in `core.scores`.
"""

import math
from statistics import fmean

from pydantic import BaseModel

from sc_modules.core.steps.verifier import Verdict
from sc_modules.core.text import one_line


class Step(BaseModel, frozen=True):
    text: str
    verdict: Verdict
    reason: str
    agreement: float | None = None
    """The share of the other rationales that make the same claim. None with no others, or no claim."""
    doubt: float = 0.0
    """The chance, judging by the others, that this is the first wrong step."""
    uses: tuple[int, ...] = ()
    """The earlier steps that it builds on."""
    needed: bool = True
    """Whether the answer depends on it."""
    circular: bool = False
    """Whether it assumes something that is later derived from it."""
    leap: bool = False
    """Whether it rests on something that is neither given nor derived."""
    inherits: int | None = None
    """The first refuted or disputed step that it depends on."""

    @property
    def is_faulty(self) -> bool:
        return self.verdict in ("refuted", "disputed")


class StepCheck(BaseModel, frozen=True):
    steps: tuple[Step, ...]
    first_error: int | None
    """The position, from 0, of the first step that is refuted or disputed."""
    objection: str | None = None
    """Why the answer can't pass on the strength of this path, though nothing in it is refuted."""
    derives_answer: bool = False
    """Whether a verified step calculates the answer, with no leap on the way."""

    def first_needed(self, *verdicts: Verdict) -> int | None:
        """The first step with one of these verdicts that the answer depends on."""
        return next(
            (at for at, step in enumerate(self.steps) if step.needed and step.verdict in verdicts), None
        )

    @property
    def validity(self) -> bool | None:
        """V (7): True if every step is verified, False if one is refuted, and None if that can't be told."""
        verdicts = {step.verdict for step in self.steps}
        return False if "refuted" in verdicts else verdicts == {"verified"} or None

    @property
    def step_consistency(self) -> float:
        """C_step (19), with each other rationale in turn as the reference. With none, the share verified."""
        compared = [step for step in self.steps if step.agreement is not None or step.is_faulty]
        if any(step.agreement is not None for step in compared):
            return fmean(0 if step.verdict == "refuted" else step.agreement or 0 for step in compared)
        return fmean(step.verdict == "verified" for step in self.steps) if self.steps else 0.0

    @property
    def logical_flow(self) -> float:
        """C_logic (24): the share of edges that hold. A step that uses no other has one from the givens."""
        edges = []
        for step in self.steps:
            follows = not (step.is_faulty or step.circular)
            edges += [follows and not self.steps[used].is_faulty for used in step.uses]
            if step.leap or not step.uses:
                edges.append(follows and not step.leap)
        return fmean(edges) if edges else 0.0

    @property
    def doubt(self) -> float:
        """The chance, judging by the others, that some step is wrong."""
        return min(1.0, math.fsum(step.doubt for step in self.steps))

    @property
    def path_score(self) -> float:
        """C_step + C_logic, which equation 25 maximises."""
        return self.step_consistency + self.logical_flow

    def error_accumulation(self, alpha: float = -0.1) -> float:
        """The sum of exp(alpha * t) over faulty steps t (20, 21). Below 0, early ones weigh more."""
        return math.fsum(math.exp(alpha * at) for at, step in enumerate(self.steps) if step.is_faulty)

    def error_propagation(self, beta: float = 0.9) -> float:
        """1 - prod(1 - beta) over the faulty steps that the answer depends on (22, 23)."""
        return 1 - (1 - beta) ** sum(step.is_faulty and step.needed for step in self.steps)

    def __str__(self) -> str:
        return "\n".join(
            f"{at + 1:3}. {one_line(step.text, 100)}\n     {step.verdict}: {one_line(step.reason, 300)}"
            for at, step in enumerate(self.steps)
        )
