"""What the gate keeps in a graph's state, as one JSON text that any checkpointer can store."""

import json
from typing import Literal

from pydantic import BaseModel

from sc_modules.core.gating import Decision, Trail
from sc_modules.core.gating.verdict import run_report
from sc_modules.core.report import Cost, Report


class Ballot(BaseModel):
    """The latest vote, from when the model answers until its tools have run."""

    id: str
    message: str | None
    """The id of the winner's message."""
    decisions: list[Decision]
    calls: list[str | None]
    """The id of each decision's call. None for the answer."""
    tools: list[str]
    """Those that were on offer."""
    direct: list[str] = []
    """The tools whose result ends the run."""
    is_settled: bool = False
    """Whether the decisions are final, and are in the trail."""

    def decision_on(self, call_id: str | None) -> Decision | None:
        return self.decisions[self.calls.index(call_id)] if call_id and call_id in self.calls else None


class Ledger(BaseModel):
    version: Literal[1] = 1
    trail: Trail = Trail()
    """The whole thread's, so that asking again doesn't wipe out a block or a refusal."""
    offered: list[str] = []
    """Every tool that the model has been offered."""
    question: str | None = None
    """The id of the user's latest message. The fields below are about what has happened since."""
    start: int = 0
    """The position in the trail of the first decision."""
    cost: Cost = Cost()
    faults: list[str] = []
    ballot: Ballot | None = None
    last: Report | None = None
    """On the latest vote."""

    @classmethod
    def opened(cls, stored: str | None) -> "Ledger":
        return cls.model_validate(json.loads(stored)) if stored else cls()

    def stored(self) -> str:
        return json.dumps(self.model_dump(mode="json", fallback=str))

    def begin(self, question: str | None) -> None:
        """A new message from the user is new evidence, and gets a verdict of its own."""
        self.trail.learn(("message", question))
        self.question, self.start = question, len(self.trail.decisions)
        self.cost, self.faults, self.ballot, self.last = Cost(), [], None, None

    def note(self, fault: str) -> None:
        self.faults = list(dict.fromkeys([*self.faults, fault]))

    def report(self, threshold: float) -> Report | None:
        if not self.last:
            return None
        unsettled = self.ballot.decisions if self.ballot and not self.ballot.is_settled else []
        own = [
            one.model_copy(
                update={"resolves": tuple(at - self.start for at in one.resolves if at >= self.start)}
            )
            for one in [*self.trail.decisions[self.start :], *unsettled]
        ]
        return run_report(self.last, (), Trail(decisions=own), self.faults, threshold, self.cost)
