"""One turn of an agent, as its samples come in: which of them acts, and how well its calls are supported."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sc_modules.core.answers import Exact
from sc_modules.core.confidence import default_model
from sc_modules.core.gating.approval import holding_back
from sc_modules.core.gating.arguments import Schema
from sc_modules.core.gating.comparison import Gist, disputed, gists
from sc_modules.core.gating.decisions import Candidate, Decision, ToolCall
from sc_modules.core.gating.explanations import doubts
from sc_modules.core.gating.rules import Gate
from sc_modules.core.gating.support import call_confidence
from sc_modules.core.gating.trail import Record, Trail
from sc_modules.core.policy import Draw, Evidence, Policy
from sc_modules.core.poll import Poll
from sc_modules.core.review import Review
from sc_modules.core.samples import Failure, Sample
from sc_modules.core.text import as_text

_ACTS_OTHERWISE = Failure(kind="no answer", message="The sample chose to call tools instead.")


class Proposal(NamedTuple):
    calls: Sequence[ToolCall]
    sample: Sample
    """Its answer is empty unless it gives one in this turn."""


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
    _calls: list[Sequence[ToolCall]] = field(default_factory=list)
    _samples: list[Sample] = field(default_factory=list)
    _gists: list[list[Gist]] = field(default_factory=list)
    _supports: list[_Support] = field(default_factory=list)

    def recount(self, proposals: Sequence[Proposal]) -> None:
        self._calls, samples = [one.calls for one in proposals], [one.sample for one in proposals]
        self._samples = self.review.among_each_other(samples) if self.review else samples
        found = iter(gists([call for calls in self._calls for call in calls], self.gate, self.schemas))
        self._gists = [[next(found) for _ in calls] for calls in self._calls]
        self.winner = self._best_supported()
        if self.winner is not None:
            self._count_turns(self.winner)
            self._supports = [self._support(self.winner, at) for at in range(len(self._calls[self.winner]))]

    @property
    def has_answer(self) -> bool:
        return self.winner is not None and bool(self._samples[self.winner].answer)

    def more(self, tokens_left: int | None = None) -> int:
        """The next wave's size: the fewest samples that could let the turn pass, and 0 if none could."""
        drawn, gate = len(self._samples), self.gate
        room = gate.max_samples - drawn
        if self.winner is None:
            return min(gate.min_samples, room)
        wanted = [gate.min_samples - drawn, *(self._lacking(one, room) for one in self._supports)]
        if self.has_answer:
            move = self.policy.next_move(Evidence(self.poll.tally, self.poll.answers, tokens_left))
            wanted.append(move.samples if isinstance(move, Draw) else 0)
        return max(0, min(max(wanted), room))

    def decisions(self, submit: ToolCall | None = None, position: int | None = None) -> list[Decision]:
        """Those on the winner's calls. `submit` is the call that gives its answer, at `position` among them."""
        decisions = [self._decision(one) for one in self._supports]
        # Calibration sees only the first call of each run that could change anything.
        acted = any(not (one.read_only or one.is_answer) for one in self.trail.decisions)
        if (
            not acted
            and (first := next((at for at, one in enumerate(decisions) if not one.read_only), None))
            is not None
        ):
            guarantee = self.gate.guarantees.get(decisions[first].call.name)
            decisions[first] = decisions[first].model_copy(update={"guarantee": guarantee})
        if submit:
            decisions.insert(len(decisions) if position is None else position, self._on_answer(submit))
        return holding_back(decisions)

    def _voters(self) -> list[int]:
        return [at for at, sample in enumerate(self._samples) if not sample.failure]

    def _best_supported(self) -> int | None:
        """First the choice of tools, so that many wordings of one search outvote a few identical payments."""
        samples = self._samples
        voters = self._voters() or [at for at, one in enumerate(samples) if one.answer or self._calls[at]]
        ways = {
            at: (
                (frozenset(gist.tool for gist in self._gists[at]), bool(samples[at].answer)),
                frozenset(Counter(self._gists[at]).items()),
                as_text(self._calls[at]),
            )
            for at in voters
        }
        counts = Counter(way for own in ways.values() for way in own)
        backing = Counter(gist for at in voters for gist in set(self._gists[at]))

        def merit(at: int) -> tuple[float, ...]:
            tools, calls, spelling = (counts[way] for way in ways[at])
            weakest = min((backing[gist] for gist in self._gists[at]), default=tools)
            likelihood = samples[at].mean_logprob or 0
            return tools, calls, weakest, spelling, likelihood, zlib.crc32(ways[at][-1].encode())

        return max(voters, key=merit, default=None)

    def _count_turns(self, winner: int) -> None:
        calls, poll = Counter(self._gists[winner]), self.poll
        alike = [Counter(own) == calls for own in self._gists]
        if self._samples[winner].answer:
            poll.recount(
                [
                    one if one.failure or (one.answer and same) else replace(one, failure=_ACTS_OTHERWISE)
                    for one, same in zip(self._samples, alike, strict=True)
                ]
            )
            if poll.returned is not None and alike[poll.returned]:
                self.winner = poll.returned
            return
        spelt = [self._calls[winner if same else at] for at, same in enumerate(alike)]
        turns = [
            replace(one, answer={"calls": "; ".join(map(str, own)) or as_text(one.answer)})
            for one, own in zip(self._samples, spelt, strict=True)
        ]
        by_wording = replace(poll, compare=Exact())
        by_wording.recount(turns)
        poll.tally, poll.answers = by_wording.tally, by_wording.answers

    def _support(self, winner: int, position: int) -> _Support:
        """The second of two identical calls is backed only by samples that make it twice."""
        call, gist = self._calls[winner][position], self._gists[winner][position]
        times = self._gists[winner][: position + 1].count(gist)
        votes = sum(self._gists[at].count(gist) >= times for at in self._voters())
        is_free = self.gate.is_read_only(call.name)
        record = Record() if is_free else self.trail.record(call, self.gate, self.schemas)
        return _Support(call, gist, votes, record)

    def _confidence(self, support: _Support, more: int = 0) -> float:
        """An agent copies its own earlier call, so however often it tries, `max_samples` votes count."""
        record, votes = support.record, support.votes + more
        against = len(self._samples) - support.votes
        pooled = min(votes + record.votes, max(0, self.gate.max_samples - against - record.against))
        return min(
            call_confidence(votes, against + record.doubt),
            call_confidence(pooled, against + record.against),
        )

    def _lacking(self, support: _Support, room: int) -> int:
        threshold = self.gate.threshold(support.call.name)
        return next((more for more in range(room + 1) if self._confidence(support, more) >= threshold), 0)

    def _candidates(self) -> dict[Gist, Candidate]:
        votes = Counter(gist for at in self._voters() for gist in dict.fromkeys(self._gists[at]))
        spellings = {
            gist: call
            for at in [*range(len(self._calls)), self.winner or 0]
            for gist, call in zip(self._gists[at], self._calls[at], strict=True)
        }
        ranked = sorted(spellings, key=lambda gist: -votes[gist])
        return {gist: Candidate(call=spellings[gist], votes=votes[gist]) for gist in ranked}

    def _decision(self, support: _Support) -> Decision:
        call, gist, votes, record = support
        candidates, own = self._candidates(), {one.gist for one in self._supports}
        rivals = [other for other in candidates if other not in own]
        confidence, threshold = self._confidence(support), self.gate.threshold(call.name)
        contested = disputed([gist, *(other for other in rivals if other.tool == gist.tool)])
        lost = [sample.failure for sample in self._samples if sample.failure]
        flagged, read_only = confidence < threshold, self.gate.is_read_only(call.name)
        decision = Decision(
            turn=self.trail.next_turn,
            call=call,
            outcome="pending" if flagged and not read_only else "allowed",
            confidence=confidence,
            min_confidence=threshold,
            flagged=flagged,
            disputed=tuple(
                dict.fromkeys([*(contested if votes < len(self._samples) else ()), *record.disputed])
            ),
            candidates=tuple(candidates.values()),
            votes=votes,
            samples=len(self._samples),
            failed=sum(not one.is_discredited for one in self._samples if one.failure),
            retries=record.turns,
            resolves=record.resolves,
            evidence=len(self.trail.seen),
            read_only=read_only,
        )
        if rejection := record.rejection:
            # An approver isn't asked the same thing twice, and no vote overrules one.
            outcome = "rejected" if rejection.evidence == decision.evidence else "pending"
            return decision.model_copy(update={"outcome": outcome, "reason": "The approver has refused it."})
        why = doubts(decision, [candidates[other] for other in rivals], lost, bool(record.doubt))
        return decision.model_copy(update={"reason": why}) if flagged else decision

    def _on_answer(self, submit: ToolCall) -> Decision:
        tally, threshold = self.poll.tally, self.policy.min_confidence
        confidence = default_model().estimate(tally).chance
        votes = len(tally.groups[0].members) if tally.groups else 0
        answers = [(tally.samples[group.members[0]].answer, len(group.members)) for group in tally.groups]
        return Decision(
            turn=self.trail.next_turn,
            call=submit,
            outcome="allowed",
            confidence=confidence,
            min_confidence=threshold,
            flagged=confidence < threshold,
            reason=f"{votes} of {len(tally.samples)} samples gave this answer." * (confidence < threshold),
            disputed=tuple(
                name
                for name, share in tally.agreement.items()
                if share * len(tally.samples) < tally.votes - 0.5
            ),
            candidates=tuple(
                Candidate(call=ToolCall(name=submit.name, arguments=dict(answer)), votes=size)
                for answer, size in answers
            ),
            votes=votes,
            samples=len(tally.samples),
            failed=sum(not one.is_discredited for one in self._samples if one.failure),
            evidence=len(self.trail.seen),
            is_answer=True,
        )
