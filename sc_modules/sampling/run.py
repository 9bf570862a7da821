"""One run of the program, and all that was seen of it."""

from asyncio import AbstractEventLoop
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import dspy

from sc_modules.sampling.batching import Cohort
from sc_modules.sampling.resumption import Resumption
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.slots import Slots
from sc_modules.sampling.turns import Predicted, Turn
from sc_modules.sampling.waiting import Steps


class TraceStep(NamedTuple):
    predictor: Any
    inputs: dict[str, Any]
    outputs: dspy.Prediction


class Job(NamedTuple):
    program: dspy.Module
    inputs: Mapping[str, Any]
    args: Sequence[Any] = ()


@dataclass(eq=False)
class Run:
    job: Job
    path: tuple[int, ...]
    """The run's number, after those of the samples that enclose it. Negative if it isn't a sample."""
    lm: dspy.BaseLM | None = None
    """The model that this sample must use, when samples are spread over several."""
    allowance: int | None = None
    """The tokens that it may spend."""
    cohort: Cohort | None = None
    resumption: Resumption | None = None
    is_single: bool = False
    """Whether it is the program's only run, in which tools may act."""

    result: object = None
    error: BaseException | None = None
    done: bool = False
    late: bool = False
    """Whether time ran out first."""
    objection: Exception | None = None
    """Why the whole program must be refused, if this run showed it."""
    trace: list[tuple[Any, dict[str, Any], dspy.Prediction]] = field(default_factory=list)

    turns: list[Turn] = field(default_factory=list)
    predictions: list[Predicted] = field(default_factory=list)

    calls: int = 0
    """Model calls that were varied."""
    parsed_calls: int = 0
    """Predictor calls that gave outputs."""
    raw_calls: int = 0
    """Model calls that didn't come through our adapter."""
    failed_calls: dict[str, Exception] = field(default_factory=dict)
    """Model calls that failed and weren't made good, even if the program caught the error."""
    queue: Slots | None = None
    """Under a token cap its calls take turns, since any one may need all that is left."""
    model: str | None = None
    tokens: int = 0
    """What it has spent."""
    waves: int = 0
    """Of the votes inside it."""
    output_tokens: int = 0
    """The length of its path, with what was kept from the run that it continues."""
    limited: bool = False
    """Whether the allowance shortened its latest request's `max_tokens`."""
    logprobs: list[float] = field(default_factory=list)
    retried: bool = False
    trust: float = 1.0
    inner_verdicts: list[dict[str, Any]] = field(default_factory=list)
    """What each `SelfConsistent` inside the program added to its result."""

    @property
    def tokens_left(self) -> int | None:
        return None if self.allowance is None else self.allowance - self.tokens

    @property
    def steps(self) -> list[TraceStep]:
        return [TraceStep(*step) for step in self.trace]

    @property
    def fully_traced(self) -> bool:
        """Whether the trace holds all that models wrote."""
        return not self.raw_calls and len(self.trace) >= self.parsed_calls

    @contextmanager
    def noting_failure(self, *call: object) -> Iterator[None]:
        """Only a later success of the same call makes a failure good."""
        try:
            yield
        except Exception as error:
            self.failed_calls[repr(call)] = error
            raise
        if self.failed_calls:
            self.failed_calls.pop(repr(call), None)

    def take_turn(self, held: ExitStack, scope: Scope, loop: AbstractEventLoop | None) -> Steps[None]:
        if self.queue:
            yield from self.queue.hold(held, scope, loop)

    def leave_cohort(self) -> None:
        if self.cohort:
            self.cohort.leave(self)
