"""An agent's decisions so far, and the results that it has seen."""

import hashlib
from collections.abc import Sequence

from pydantic import BaseModel

from sc_modules.core.gating.decisions import Decision
from sc_modules.core.text import as_text


class Trail(BaseModel):
    decisions: list[Decision] = []
    seen: dict[str, str | None] = {}
    """A digest of each distinct result or message, in order, with the tool that gave it."""

    def learn(self, evidence: object, tool: str | None = None) -> None:
        self.seen.setdefault(hashlib.blake2b(as_text(evidence).encode(), digest_size=8).hexdigest(), tool)

    def add(self, decisions: Sequence[Decision], source: "Trail | None" = None) -> None:
        """One turn's. If they were made on another trail, they refer to nothing in this one."""
        changes: dict[str, object] = {"turn": self.next_turn}
        if source is not None and source is not self:
            changes |= {"resolves": (), "retries": ()}
        self.decisions += [one.detached().model_copy(update=changes) for one in decisions]

    @property
    def next_turn(self) -> int:
        return self.decisions[-1].turn + 1 if self.decisions else 0

    def siblings(self, decision: Decision) -> list[Decision]:
        """The other calls of its turn to the same tool."""
        turn = (one for one in self.decisions if one.turn == decision.turn and one is not decision)
        return [one for one in turn if one.call.name == decision.call.name]

    def has_learned_since(self, decision: Decision) -> bool:
        """The receipt for another payment of the same turn says nothing of this one."""
        sources = list(self.seen.values())[decision.evidence :]
        return len(sources) > min(sources.count(decision.call.name), len(self.siblings(decision)))

    def stopped(self) -> dict[int, Decision]:
        """By position, the calls that were stopped and haven't since been made good."""
        resolved = {at for one in self.decisions if one.runs for at in one.resolves}
        unrun = ((at, one) for at, one in enumerate(self.decisions) if not (one.runs or one.is_answer))
        return {at: one for at, one in unrun if at not in resolved}

    def relied_on(self) -> list[Decision]:
        """The calls that ran on the vote alone, and those that the agent wanted and had to do without."""
        stopped = self.stopped()
        return [one for at, one in enumerate(self.decisions) if one.outcome == "allowed" or at in stopped]
