"""One question's samples as they come in: checked, grouped and counted, with the backtracks tried."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sc_modules.core.answers import Comparer
from sc_modules.core.backtracking import Attempt, Cut, Outcome
from sc_modules.core.confidence import unconfirmed
from sc_modules.core.review import Review
from sc_modules.core.samples import Sample
from sc_modules.core.steps.endings import is_a_number
from sc_modules.core.voting import Tally, Voter, count


@dataclass
class Poll:
    voter: Voter
    compare: Comparer
    question: str
    review: Review | None
    """None if steps aren't checked."""
    tally: Tally = field(default_factory=lambda: count([]))
    answers: Tally = field(default_factory=lambda: count([]))
    """The same samples, grouped as if none had been discredited."""
    attempts: list[Attempt] = field(default_factory=list)
    second_view: Sequence[Sample] | None = None
    """None until it has been taken."""
    types: Mapping[str, object] | None = None
    """The declared types of the answer's fields, once they are known."""

    def recount(self, samples: Sequence[Sample]) -> None:
        """One path for each independent sample: a continuation stands in place of what it continues."""
        samples = list(samples)
        for cut, original, _, outcome in self.attempts:
            if cut.is_probe and outcome != "failed" and samples[cut.sample].steps == original.steps:
                samples[cut.sample] = replace(samples[cut.sample], reproduced=outcome == "reproduced")
        if self.review:
            samples = self.review.among_each_other(samples)
        self.tally = self.answers = count(samples, self.voter, self.compare, self.types, self.question)
        if any(sample.is_discredited for sample in samples):
            forgiven = [replace(one, failure=None) if one.is_discredited else one for one in samples]
            self.answers = count(forgiven, None, self.compare, self.types, self.question)
        if self._rests_on_a_slip():
            self.doubt("A refuted calculation gives this very answer, and no sample derives it soundly.")

    def _rests_on_a_slip(self) -> bool:
        """Two paths seldom reach one number unless they share the slip, even if one doesn't show it."""
        winner, samples = self.tally.winner, self.tally.samples
        paths = (*samples, *(attempt.original for attempt in self.attempts))
        refuted = [
            replace(one, failure=None) for one in paths if one.failure and one.failure.kind == "refuted"
        ]
        if not (winner and refuted and is_a_number(winner.answer)):
            return False
        backers = (samples[at].check for at in self.tally.groups[0].members)
        return (
            not any(check and check.derives_answer for check in backers)
            and self._agreeing(winner, refuted) > 0
        )

    def offer(self, cut: Cut, continuation: Sample) -> bool:
        """Whether the continuation should take its sample's place, judged against the same others."""
        others = list(self.tally.samples)
        original = others.pop(cut.sample)
        if cut.is_probe:
            outcome: Outcome = "reproduced" if self._agreeing(original, [continuation]) else "not reproduced"
            self.attempts.append(
                Attempt(cut, original, continuation, "failed" if continuation.failure else outcome)
            )
            return False
        if self.review:
            continuation = self.review.among(continuation, others)
        self.attempts.append(attempt := Attempt.of(cut, original, continuation))
        return attempt.is_kept

    def weigh_second_view(self) -> None:
        """It can only take confidence away: most of its samples must give the winning answer."""
        if not (winner := self.tally.winner):
            return
        views = self.second_view or ()
        if 2 * (agreeing := self._agreeing(winner, views)) <= len(views):
            failures = [view.failure.message for view in views if view.failure]
            lost = f" {len(failures)} had no vote: {failures[0]}" if failures else ""
            heard = f"In the second view, {agreeing} of {len(views)} samples gave this answer.{lost}"
            self.doubt(heard if views else "There was no second view: a cap was reached, or no word changed.")

    def _agreeing(self, sample: Sample, others: Sequence[Sample]) -> int:
        groups = count(
            [replace(sample, failure=None), *others], None, self.compare, self.types, self.question
        ).groups
        return next(len(group.members) - 1 for group in groups if 0 in group.members)

    def doubt(self, why: str) -> None:
        """Keep the vote from passing, and say why."""
        samples = tuple(map(unconfirmed, self.tally.samples))
        self.tally = replace(self.tally, samples=samples, notes=(*self.tally.notes, why))

    @property
    def returned(self) -> int | None:
        """The winner or, if nothing sound remains, the best path to the commonest answer."""
        groups = self.tally.groups or self.answers.groups
        return groups[0].members[0] if groups else None
