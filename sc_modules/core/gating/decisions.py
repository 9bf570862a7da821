"""What a gate decided about one call, and on what evidence."""

from typing import Any, Literal

from pydantic import BaseModel

from sc_modules.core.answers.records import containers_copied
from sc_modules.core.calibration import Guarantee
from sc_modules.core.text import as_text, one_line

Outcome = Literal["allowed", "approved", "edited", "pending", "blocked", "rejected", "held back"]

_RUNS = ("allowed", "approved", "edited")


class ToolCall(BaseModel, frozen=True, extra="forbid"):
    name: str
    arguments: dict[str, Any] = {}

    def __str__(self) -> str:
        given = (f"{name}={_shown(value)}" for name, value in self.arguments.items())
        return one_line(f"{self.name}({', '.join(given)})", 400)

    def detached(self) -> "ToolCall":
        return ToolCall(name=self.name, arguments=containers_copied(self.arguments))


class Candidate(BaseModel, frozen=True):
    call: ToolCall
    votes: int


class Decision(BaseModel, frozen=True):
    """One entry of the audit trail. An approver is shown one whose outcome is "pending"."""

    version: Literal[1] = 1
    turn: int = 0
    """The vote that it came from, counted from 0. The calls of one turn share it."""
    call: ToolCall
    """As the winning sample proposed it."""
    outcome: Outcome
    edit: ToolCall | None = None
    """What the approver had run in its place."""
    confidence: float
    min_confidence: float
    flagged: bool
    """Whether the confidence was too low, even if the call then ran."""
    reason: str = ""
    disputed: tuple[str, ...] = ()
    """The arguments on which the calls to this tool differed."""
    candidates: tuple[Candidate, ...] = ()
    """Every distinct call of the turn, the best supported first."""
    votes: int = 0
    samples: int = 0
    """This turn's, failed ones too."""
    failed: int = 0
    retries: tuple[int, ...] = ()
    """The earlier turns whose votes were counted too, since nothing has been learned after them."""
    resolves: tuple[int, ...] = ()
    """The positions in the trail of the stopped calls that this one makes good, if it runs."""
    evidence: int = 0
    """How many distinct results and messages the agent had seen."""
    read_only: bool = False
    is_answer: bool = False
    """Whether the call submits the agent's answer."""
    guarantee: Guarantee | None = None
    """What calibration showed of this tool's threshold."""

    @property
    def runs(self) -> bool:
        return self.outcome in _RUNS

    @property
    def is_action(self) -> bool:
        """Whether the call could change anything."""
        return not (self.read_only or self.is_answer)

    def detached(self) -> "Decision":
        """A copy through which the call that runs can't be changed, and which the tool can't change."""
        candidates = tuple(Candidate(call=one.call.detached(), votes=one.votes) for one in self.candidates)
        calls = {"call": self.call.detached(), "edit": self.edit and self.edit.detached()}
        return self.model_copy(update=calls | {"candidates": candidates})

    @property
    def final_call(self) -> ToolCall:
        return self.edit or self.call

    def __str__(self) -> str:
        instead = f" to {self.edit}" if self.edit else ""
        flag = ", flagged" if self.flagged and self.outcome == "allowed" else ""
        support = f"confidence {self.confidence:.2f}, needs {self.min_confidence:.2f}"
        return f"{self.call}: {self.outcome}{instead}{flag} ({support}). {one_line(self.reason, 800)}".strip()


def _shown(value: object) -> str:
    return one_line(as_text([value])[1:-1], 80)
