"""What one run of a program produced."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Self

from pydantic import BaseModel

from sc_modules.core.steps.results import StepCheck

if TYPE_CHECKING:
    from sc_modules.core.sources.claims import Claim

FailureKind = Literal[
    "error",
    "unparsed",
    "cut off",
    "refused",
    "no answer",
    "out of time",
    "out of tokens",
    "refuted",
    "contradicted",
]


class Failure(BaseModel, frozen=True):
    """Why a sample has no vote."""

    kind: FailureKind
    message: str


NO_ANSWER = Failure(kind="no answer", message="The sample has no answer.")


@dataclass(frozen=True)
class Sample:
    answer: Mapping[str, object] = field(default_factory=dict)
    """The outputs that are voted on, by name."""
    rationale: str | None = None
    failure: Failure | None = None
    model: str | None = None
    """The model that made the sample's last request."""
    mean_logprob: float | None = None
    tokens: int = 0
    """Its output tokens and its share of the input tokens, cached or not."""
    trust: float = 1.0
    """The most confidence that it can give: that of any vote inside it, and under 0.5 if unconfirmed."""
    output_tokens: int = 0
    """The length of all that the model wrote on this path."""
    steps: tuple[str, ...] = ()
    """The rationale, split. If it is empty, the rationale is split when it is checked."""
    check: StepCheck | None = None
    reproduced: bool | None = None
    """Whether regenerating its last steps gave the same answer. None if that wasn't tried."""
    claims: tuple["Claim", ...] = ()
    """The answer's claims, as checked against the sources."""

    @classmethod
    def of(
        cls, answer: object, rationale: str | Sequence[str] | None = None, mean_logprob: float | None = None
    ) -> Self:
        """A sample with one field, named `answer`. Its rationale is a text or a list of steps."""
        if rationale is None or isinstance(rationale, str):
            return cls({"answer": answer}, rationale, mean_logprob=mean_logprob)
        return cls(
            {"answer": answer}, "\n".join(rationale), mean_logprob=mean_logprob, steps=tuple(rationale)
        )

    def __post_init__(self) -> None:
        if not isinstance(self.answer, Mapping):
            raise TypeError("A Sample's answer maps fields to values. For one value, use Sample.of(value).")
        if self.mean_logprob is not None and not self.mean_logprob <= 1e-6:
            raise ValueError("mean_logprob must be None or a log-probability: a number that is at most 0.")

    @property
    def is_discredited(self) -> bool:
        """Whether it gave an answer, and lost its vote to a check."""
        return self.failure is not None and self.failure.kind in ("refuted", "contradicted")

    @property
    def path_score(self) -> float:
        return self.check.path_score if self.check else 0.0
