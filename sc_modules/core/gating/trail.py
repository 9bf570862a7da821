"""An agent's decisions so far, and what they mean for its next call and for its result."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from sc_modules.core.gating.arguments import Schema
from sc_modules.core.gating.comparison import gists, is_another_try
from sc_modules.core.gating.decisions import Decision, ToolCall
from sc_modules.core.gating.rules import Gate
from sc_modules.core.text import as_text

# Each block makes the tool's next call need two or three more votes, so that luck doesn't add up.
_DOUBT_A_BLOCK = 0.5


class Record(NamedTuple):
    """What counts for and against a call before its own turn is voted on."""

    votes: int = 0
    against: int = 0
    doubt: float = 0.0
    turns: tuple[int, ...] = ()
    resolves: tuple[int, ...] = ()
    disputed: tuple[str, ...] = ()
    rejection: Decision | None = None
    """The approver's last word on this very call, if that was no."""


class Trail(BaseModel):
    decisions: list[Decision] = []
    seen: set[str] = set()
    """A digest of each distinct result or message."""

    def learn(self, evidence: object) -> None:
        self.seen.add(hashlib.blake2b(as_text(evidence).encode(), digest_size=8).hexdigest())

    def add(self, decisions: Sequence[Decision], source: "Trail | None" = None) -> None:
        """One turn's. If they were made on another trail, they refer to nothing in this one."""
        changes: dict[str, object] = {"turn": self.next_turn}
        if source is not None and source is not self:
            changes |= {"resolves": (), "retries": ()}
        self.decisions += [one.model_copy(update=changes, deep=True) for one in decisions]

    @property
    def next_turn(self) -> int:
        return self.decisions[-1].turn + 1 if self.decisions else 0

    def record(self, call: ToolCall, gate: Gate, schemas: Mapping[str, Schema]) -> Record:
        """Votes accumulate over the tries at a call, until the agent has seen something new."""
        counts: dict[int, tuple[int, int]] = {}
        resolves, contested, rejection, doubted = [], set[str](), None, set()
        for at, earlier in self._unresolved():
            if earlier.outcome == "held back" and not earlier.flagged:
                resolves += [at] * (len(set(gists([call, earlier.call], gate, schemas))) == 1)
                continue
            own, stopped, *rivals = gists(
                [call, earlier.call, *(one.call for one in earlier.candidates)], gate, schemas
            )
            if own.tool == stopped.tool:
                doubted.add(earlier.turn)
            if own == stopped and earlier.outcome == "rejected":
                rejection = earlier
            if not is_another_try(own, rivals):
                continue
            resolves.append(at)
            if earlier.evidence == len(self.seen):
                backing = (
                    one.votes for one, gist in zip(earlier.candidates, rivals, strict=True) if gist == own
                )
                votes = earlier.votes if own == stopped else max(backing, default=0)
                counts[earlier.turn] = votes, earlier.samples - earlier.failed - votes
                contested.update(earlier.disputed)
        return Record(
            sum(votes for votes, _ in counts.values()),
            sum(against for _, against in counts.values()),
            _DOUBT_A_BLOCK * len(doubted),
            tuple(counts),
            tuple(resolves),
            tuple(sorted(contested)),
            rejection,
        )

    def _unresolved(self) -> Iterator[tuple[int, Decision]]:
        """The calls that were stopped, and haven't since run in any form."""
        resolved = {at for one in self.decisions if one.runs for at in one.resolves}
        for at, one in enumerate(self.decisions):
            if not (one.runs or one.is_answer) and (at not in resolved or self._stays_rejected(at)):
                yield at, one

    def _stays_rejected(self, at: int) -> bool:
        one = self.decisions[at]
        return one.outcome == "rejected" and not any(
            later.runs and later.final_call == one.call for later in self.decisions[at:]
        )

    def relied_on(self) -> list[Decision]:
        """The calls that ran on the vote alone, and those that the agent wanted and had to do without."""
        resolved = {at for one in self.decisions if one.runs for at in one.resolves}
        return [
            one
            for at, one in enumerate(self.decisions)
            if one.outcome == "allowed" or not (one.runs or one.is_answer or at in resolved)
        ]
