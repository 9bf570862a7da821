"""What one run of a program produced."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Self

from pydantic import BaseModel

FailureKind = Literal["error", "unparsed", "cut off", "refused", "no answer", "out of time", "out of tokens"]


class Failure(BaseModel, frozen=True):
    """Why a sample has no vote."""

    kind: FailureKind
    message: str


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
    """The lowest confidence of any vote that was held inside the sample."""

    @classmethod
    def of(cls, answer: object, rationale: str | None = None, mean_logprob: float | None = None) -> Self:
        """A sample with one field, named `answer`."""
        return cls({"answer": answer}, rationale, mean_logprob=mean_logprob)

    def __post_init__(self) -> None:
        if not isinstance(self.answer, Mapping):
            raise TypeError("A Sample's answer maps fields to values. For one value, use Sample.of(value).")
        if self.mean_logprob is not None and not self.mean_logprob <= 1e-6:
            raise ValueError("mean_logprob must be None or a log-probability: a number that is at most 0.")
