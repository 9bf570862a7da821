"""Why a result has its confidence: the votes, the failures and the cost."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, Self

from pydantic import BaseModel

from sc_modules.core.confidence import confidence
from sc_modules.core.policy import StopReason
from sc_modules.core.samples import Failure
from sc_modules.core.scores import Score
from sc_modules.core.text import as_text, one_line
from sc_modules.core.voting import Tally
from sc_modules.errors import MissingEvidenceError

_GROUPS_SHOWN = 8


class Cost(BaseModel, frozen=True):
    requests: int = 0
    """Every request sent: retried, rejected and cancelled ones too. Cache hits aren't requests."""
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    """Whether some tokens were estimated, because the provider didn't count them."""
    cached_replies: int = 0
    waves: int = 0
    seconds: float = 0.0

    def __str__(self) -> str:
        about = "about " if self.estimated else ""
        cached = f", {self.cached_replies} from the cache" if self.cached_replies else ""
        return (
            f"{_counted(self.requests, 'request')} in {_counted(self.waves, 'wave')}{cached}, "
            f"{about}{self.input_tokens} + {self.output_tokens} tokens, {self.seconds:.1f} s"
        )


class SampleRecord(BaseModel, frozen=True):
    answer: dict[str, str]
    """The voted outputs: text as it is, and other types as JSON."""
    rationale: str | None
    failure: Failure | None
    model: str | None
    mean_logprob: float | None
    tokens: int
    """Its output tokens and its share of the input tokens."""
    trust: float
    """The lowest confidence of any `SelfConsistent` inside the program, or 1."""


class Vote(BaseModel, frozen=True):
    answer: dict[str, str]
    samples: tuple[int, ...]
    """Positions in `Report.samples`. The first of the first vote is the sample that was returned."""
    weight: float


class Report(BaseModel, frozen=True):
    """A result's `consistency`."""

    version: Literal[1] = 1
    confidence: float
    min_confidence: float
    hallucination: bool
    votes: tuple[Vote, ...]
    """One for each distinct answer, the winner first."""
    agreement: dict[str, float]
    """For each voted field, the share of all samples that gave the winner's value."""
    not_voted: tuple[str, ...]
    """The outputs that had no part in the vote."""
    samples: tuple[SampleRecord, ...]
    stopped: StopReason
    cost: Cost
    scores: dict[str, float] = {}
    """Those that were asked for, by name."""
    notes: tuple[str, ...] = ()
    """What couldn't be compared or scored as well as it might have been."""

    @classmethod
    def of(
        cls,
        tally: Tally,
        min_confidence: float,
        not_voted: Sequence[str],
        stopped: StopReason,
        cost: Cost,
        scores: Sequence[Score] = (),
    ) -> Self:
        samples = tuple(
            SampleRecord.model_validate(
                vars(sample)
                | {
                    "answer": {name: as_text(value) for name, value in sample.answer.items()},
                    "rationale": sample.rationale and as_text(sample.rationale),
                }
            )
            for sample in tally.samples
        )
        votes = tuple(
            Vote(answer=samples[group.members[0]].answer, samples=group.members, weight=group.weight)
            for group in tally.groups
        )
        chance, measured, notes = confidence(tally), {}, list(tally.notes)
        for score in scores:
            try:
                measured[score.name] = score.score(tally)
            except MissingEvidenceError as error:
                # A score only describes the vote, so the answer stands without it.
                notes.append(str(error))
        return cls(
            confidence=chance,
            min_confidence=min_confidence,
            hallucination=chance < min_confidence,
            votes=votes,
            agreement=dict(tally.agreement),
            not_voted=tuple(not_voted),
            samples=samples,
            stopped=stopped,
            cost=cost,
            scores=measured,
            notes=tuple(notes),
        )

    @property
    def answer(self) -> str | None:
        """The winning answer as text, or as JSON if it has several fields."""
        if not self.votes:
            return None
        fields = self.votes[0].answer
        return as_text(next(iter(fields.values())) if len(fields) == 1 else fields)

    def __str__(self) -> str:
        verdict, relation = ("FLAGGED", "is below") if self.hallucination else ("Not flagged", "meets")
        lines = [
            f"{verdict}: confidence {self.confidence:.2f} {relation} {self.min_confidence:.2f}",
            f"Votes of {_counted(len(self.samples), 'sample')}:",
            *(f"{len(vote.samples):5}  {_shown(vote.answer)}" for vote in self.votes[:_GROUPS_SHOWN]),
        ]
        if rest := self.votes[_GROUPS_SHOWN:]:
            lines.append(f"{sum(len(vote.samples) for vote in rest):5}  ({_counted(len(rest), 'other')})")
        failures = [sample.failure for sample in self.samples if sample.failure]
        examples = {failure.kind: failure.message for failure in reversed(failures)}
        for kind, times in Counter(failure.kind for failure in failures).most_common():
            lines.append(f"{times:5}  (no vote, {kind}: {one_line(examples[kind], 100)})")
        if len(self.agreement) > 1:
            shares = (f"{name} {share:.0%}" for name, share in self.agreement.items())
            lines.append(f"Agreement: {one_line(', '.join(shares), 400)}")
        if left_out := [name for name in self.not_voted if name != "reasoning"]:
            lines.append(f"Not voted on: {one_line(', '.join(left_out), 400)}")
        if (trust := min((sample.trust for sample in self.samples), default=1)) < 1:
            lines.append(f"Votes inside the program: confidence as low as {trust:.2f}")
        if self.scores:
            lines.append("Scores: " + ", ".join(f"{name} {value:.2f}" for name, value in self.scores.items()))
        lines += [one_line(note, 300) for note in self.notes]
        return "\n".join([*lines, f"Stopped: {self.stopped}. Cost: {self.cost}"])

    def __repr__(self) -> str:
        # A prediction prints its fields' reprs, and every rationale in full would bury the answer.
        votes = [len(vote.samples) for vote in self.votes]
        return f"<Report: votes {votes} of {len(self.samples)}, {self.cost}>"


def _shown(answer: Mapping[str, str]) -> str:
    if len(answer) == 1:
        return one_line(next(iter(answer.values())), 100)
    return ", ".join(f"{one_line(name, 40)}={one_line(value, 40)}" for name, value in answer.items())


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
