"""One turn of an agent, as its samples come in: how many more to draw, and what to do with its calls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sc_modules.core.answers import Exact
from sc_modules.core.gating.answers import on_submitting
from sc_modules.core.gating.approval import holding_back
from sc_modules.core.gating.arguments import Schema
from sc_modules.core.gating.comparison import Gist, disputed
from sc_modules.core.gating.decisions import Candidate, Decision, ToolCall
from sc_modules.core.gating.explanations import doubts
from sc_modules.core.gating.proposals import Proposal, Proposals
from sc_modules.core.gating.retries import Record, record_of
from sc_modules.core.gating.rules import Gate
from sc_modules.core.gating.trail import Trail
from sc_modules.core.policy import Draw, Evidence, Policy
from sc_modules.core.poll import Poll
from sc_modules.core.review import Review
from sc_modules.core.samples import Failure
from sc_modules.core.text import as_text

__all__ = ["Proposal", "Turn"]

_ACTS_OTHERWISE = Failure(kind="no answer", message="The sample chose to call tools instead.")


class _Support(NamedTuple):
    call: ToolCall
    gist: Gist
    votes: int
    record: Record


@dataclass
class Turn:
    gate: Gate
    schemas: Mapping[str, Schema]
    """Of the tools on offer, by name."""
    trail: Trail
    poll: Poll
    """Counts the answers, if the winner gives one, and otherwise whole turns."""
    policy: Policy
    """When the vote on an answer may end."""
    review: Review | None = None
    winner: int | None = None
    """None if every sample failed."""

    def __post_init__(self) -> None:
        self._proposed = Proposals((), self.gate, self.schemas)
        self._supports: list[_Support] = []

    def recount(self, proposals: Sequence[Proposal]) -> None:
        if self.review:
            checked = self.review.among_each_other([one.sample for one in proposals])
            proposals = [Proposal(one.calls, sample) for one, sample in zip(proposals, checked, strict=True)]
        self._proposed = proposed = Proposals(proposals, self.gate, self.schemas)
        self.winner = best = proposed.best_supported()
        if best is not None:
            self.winner = self._count_answers(best) if self.has_answer else self._count_turns(best)
            self._supports = [self._support(self.winner, at) for at in range(len(proposed.calls[best]))]

    @property
    def has_answer(self) -> bool:
        return self.winner is not None and bool(self._proposed.samples[self.winner].answer)

    def more(self, tokens_left: int | None = None) -> int:
        """The next wave's size: the fewest samples that could let the turn pass, and 0 if none could."""
        drawn, gate = len(self._proposed.samples), self.gate
        room = gate.max_samples - drawn
        if self.winner is None:
            return min(gate.min_samples, room)
        wanted = [gate.min_samples - drawn, *(self._lacking(one, room) for one in self._supports)]
        if self.has_answer:
            move = self.policy.next_move(Evidence(self.poll.tally, self.poll.answers, tokens_left))
            wanted.append(move.samples if isinstance(move, Draw) else 0)
        return max(0, min(max(wanted), room))

    def decisions(self, submit: ToolCall | None = None, position: int | None = None) -> list[Decision]:
        """Those on the winner's calls. `submit` gives its answer, and stands at `position` among them."""
        assert self.winner is not None
        candidates = self._proposed.candidates(self.winner)
        decisions = [self._decision(one, candidates) for one in self._supports]
        if submit:
            answer = on_submitting(submit, self.poll.tally, self.policy.min_confidence)
            decisions.insert(len(decisions) if position is None else position, answer)
        # Calibration sees only each run's first call that could change anything.
        first = next((one for one in (*self.trail.decisions, *decisions) if one.is_action), None)
        shared = {
            "turn": self.trail.next_turn,
            "evidence": len(self.trail.seen),
            "failed": self._proposed.failed,
        }
        guarantee = {"guarantee": first and self.gate.guarantees.get(first.call.name)}
        return holding_back(
            [one.model_copy(update=shared | (guarantee if one is first else {})) for one in decisions]
        )

    def _count_answers(self, best: int) -> int:
        """Of the samples that make the best one's calls, the one with the best answer acts."""
        alike = self._proposed.alike(best)
        self.poll.recount(
            [
                one if one.failure or (one.answer and same) else replace(one, failure=_ACTS_OTHERWISE)
                for one, same in zip(self._proposed.samples, alike, strict=True)
            ]
        )
        returned = self.poll.returned
        return returned if returned is not None and alike[returned] else best

    def _count_turns(self, best: int) -> int:
        proposed, by_wording = self._proposed, replace(self.poll, compare=Exact())
        spelt = [proposed.calls[best if same else at] for at, same in enumerate(proposed.alike(best))]
        by_wording.recount(
            [
                replace(one, answer={"calls": "; ".join(map(str, own)) or as_text(one.answer or "none")})
                for one, own in zip(proposed.samples, spelt, strict=True)
            ]
        )
        self.poll.tally, self.poll.answers = by_wording.tally, by_wording.answers
        return best

    def _support(self, winner: int, position: int) -> _Support:
        call, gate = self._proposed.calls[winner][position], self.gate
        record = Record() if gate.is_read_only(call.name) else record_of(call, self.trail, gate, self.schemas)
        return _Support(
            call, self._proposed.gists[winner][position], self._proposed.votes(winner, position), record
        )

    def _confidence(self, support: _Support, more: int = 0) -> float:
        against = len(self._proposed.samples) - support.votes
        return support.record.confidence(support.votes + more, against, self.gate.max_samples)

    def _lacking(self, support: _Support, room: int) -> int:
        threshold = self.gate.threshold(support.call.name)
        return next((more for more in range(room + 1) if self._confidence(support, more) >= threshold), 0)

    def _decision(self, support: _Support, candidates: Mapping[Gist, Candidate]) -> Decision:
        (call, gist, votes, record), samples = support, self._proposed.samples
        rivals = [other for other in candidates if all(other != one.gist for one in self._supports)]
        contested = disputed([gist, *(other for other in rivals if other.tool == gist.tool)])
        confidence, threshold = self._confidence(support), self.gate.threshold(call.name)
        flagged, read_only = confidence < threshold, self.gate.is_read_only(call.name)
        is_asked = record.needs_approval or (flagged and not read_only)
        decision = Decision(
            call=call,
            outcome="rejected" if record.is_refused else "pending" if is_asked else "allowed",
            confidence=confidence,
            min_confidence=threshold,
            flagged=flagged,
            disputed=tuple(sorted(record.disputed.union(contested if votes < len(samples) else ()))),
            candidates=tuple(candidates.values()),
            votes=votes,
            samples=len(samples),
            retries=tuple(record.counts),
            resolves=tuple(record.resolves),
            read_only=read_only,
        )
        lost = [sample.failure for sample in samples if sample.failure]
        reasons = [doubts(decision, [candidates[one] for one in rivals], lost, bool(record.blocks))] * flagged
        reasons += ["The approver has refused a call to this tool."] * record.needs_approval
        return decision.model_copy(update={"reason": " ".join(reasons)})
