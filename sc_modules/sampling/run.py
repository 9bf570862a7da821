"""One run of the program, and all that was seen of it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import dspy

from sc_modules.errors import UnsupportedProgramError
from sc_modules.sampling.batching import Cohort


class TraceStep(NamedTuple):
    predictor: Any
    inputs: dict[str, Any]
    outputs: dspy.Prediction


@dataclass(eq=False)
class Run:
    path: tuple[int, ...]
    """The sample's number, after those of the samples that enclose it."""
    lm: dspy.BaseLM | None = None
    """The model that this sample must use, when samples are spread over several."""
    allowance: int | None = None
    """The tokens that it may spend."""
    cohort: Cohort | None = None

    result: object = None
    error: BaseException | None = None
    done: bool = False
    late: bool = False
    """Whether time ran out first."""
    objection: UnsupportedProgramError | None = None
    """Why the whole program must be refused, if this run showed it."""
    trace: list[tuple[Any, dict[str, Any], dspy.Prediction]] = field(default_factory=list)

    calls: int = 0
    """Model calls that were varied."""
    parsed_calls: int = 0
    """Predictor calls that gave outputs."""
    raw_calls: int = 0
    """Model calls that didn't come through our adapter."""
    last_call_error: Exception | None = None
    """Set while the latest model call is a failed one, even if the program caught the error."""
    model: str | None = None
    tokens: int = 0
    reserved: int = 0
    """Tokens set aside for requests in flight."""
    limited: bool = False
    """Whether the allowance shortened its latest request's `max_tokens`."""
    logprobs: list[float] = field(default_factory=list)
    retried: bool = False
    trust: float = 1.0
    inner_verdicts: list[dict[str, Any]] = field(default_factory=list)
    """What each `SelfConsistent` inside the program added to its result."""

    @property
    def tokens_left(self) -> int | None:
        return None if self.allowance is None else self.allowance - self.tokens - self.reserved

    @property
    def steps(self) -> list[TraceStep]:
        return [TraceStep(*step) for step in self.trace]

    @property
    def fully_traced(self) -> bool:
        """Whether the trace holds all that models wrote."""
        return not self.raw_calls and len(self.trace) >= self.parsed_calls

    def leave_cohort(self) -> None:
        if self.cohort:
            self.cohort.leave(self)
