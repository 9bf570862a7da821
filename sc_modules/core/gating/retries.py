"""What an agent's stopped calls mean for its next one, so that retrying doesn't wear the gate down."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sc_modules.core.gating.arguments import Schema
from sc_modules.core.gating.comparison import Gist, disputed, gists
from sc_modules.core.gating.decisions import Decision, ToolCall
from sc_modules.core.gating.rules import Gate
from sc_modules.core.gating.support import call_confidence
from sc_modules.core.gating.trail import Trail

# Each block makes the tool's next call need two or three more votes, so that luck doesn't add up.
_DOUBT_A_BLOCK = 0.5


@dataclass
class Record:
    """What counts for and against a call before its own turn is voted on."""

    counts: dict[int, tuple[int, int]] = field(default_factory=dict)
    """The votes for and against it, in each earlier turn after which nothing has been learned."""
    blocks: set[int] = field(default_factory=set)
    """The turns in which a call to its tool was stopped."""
    resolves: list[int] = field(default_factory=list)
    disputed: set[str] = field(default_factory=set)
    needs_approval: bool = False
    is_refused: bool = False
    """Whether the approver has said no to this very call, and nothing has been learned since."""

    def confidence(self, votes: int, against: int, max_samples: int) -> float:
        """An agent copies its own earlier call, so however often it tries, only `max_samples` votes count."""
        all_for, all_against = (
            sum(side) for side in zip((votes, against), *self.counts.values(), strict=True)
        )
        return min(
            call_confidence(votes, against + _DOUBT_A_BLOCK * len(self.blocks)),
            call_confidence(min(all_for, max(0, max_samples - all_against)), all_against),
        )


def record_of(call: ToolCall, trail: Trail, gate: Gate, schemas: Mapping[str, Schema]) -> Record:
    record, required = Record(), schemas.get(call.name, {}).get("required")
    for at, earlier in trail.stopped().items():
        proposed, siblings = [one.call for one in earlier.candidates], trail.siblings(earlier)
        own, stopped, *rest = gists(
            [call, earlier.call, *proposed, *(s.call for s in siblings)], gate, schemas
        )
        votes = dict(zip(rest, (one.votes for one in earlier.candidates), strict=False))
        votes[stopped] = earlier.votes
        is_same_tool = own.tool == stopped.tool
        if is_same_tool and own not in set(rest[len(proposed) :]) - {stopped}:
            record.resolves += [at] * _differs_only_in(set(earlier.disputed), [own, stopped], required)
        if not earlier.flagged:
            continue
        record.blocks |= {earlier.turn} if is_same_tool else set()
        rivals = [
            one
            for one in votes
            if one.tool == own.tool and (one == stopped or one not in rest[len(proposed) :])
        ]
        if _is_another_try(own, rivals, earlier, required) and not trail.has_learned_since(earlier):
            backing = votes.get(own, 0)
            record.counts[earlier.turn] = backing, earlier.samples - earlier.failed - backing
            record.disputed.update(earlier.disputed)
    _heed_rejections(record, call, trail, gate, schemas)
    return record


def _is_another_try(call: Gist, rivals: list[Gist], earlier: Decision, required: list[str] | None) -> bool:
    """Generously, since a mistake here only costs the agent a lookup."""
    if not rivals:
        return False
    contested = disputed(rivals)
    # With no argument in dispute, the samples differed on whether to use the tool at all.
    if not contested and earlier.votes + earlier.failed < earlier.samples:
        return True
    return _differs_only_in(set(contested), [call, *rivals], required) or any(
        call.argument(name) == rival.argument(name) for name in contested for rival in rivals
    )


def _differs_only_in(names: set[str], calls: list[Gist], required: list[str] | None) -> bool:
    """An added memo doesn't make another call."""
    differing = set(disputed(calls)) - names
    return not any(required is None or {name, name.partition(".")[0]} & set(required) for name in differing)


def _heed_rejections(
    record: Record, call: ToolCall, trail: Trail, gate: Gate, schemas: Mapping[str, Schema]
) -> None:
    """No vote overrules an approver. A yes to another call lifts a no, except for the refused call itself."""
    refusals: list[Decision] = []
    for one in (one for one in trail.decisions if one.call.name == call.name):
        is_same = one.outcome != "allowed" and len(set(gists([call, one.final_call], gate, schemas))) == 1
        if one.outcome == "rejected":
            record.needs_approval = True
            refusals += [one] * is_same
        elif one.outcome in ("approved", "edited"):
            refusals = [] if is_same else refusals
            record.needs_approval = bool(refusals)
    record.is_refused = bool(refusals) and not trail.has_learned_since(refusals[-1])
