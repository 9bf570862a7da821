"""Why a result has its confidence: the votes, the doubtful steps, the backtracks and the cost."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel, model_validator

from sc_modules.core.backtracking import Attempt, Outcome
from sc_modules.core.calibration import Guarantee
from sc_modules.core.confidence import Estimator, Reason
from sc_modules.core.gating import Decision
from sc_modules.core.pages import report_html
from sc_modules.core.policy import StopReason
from sc_modules.core.poll import Poll
from sc_modules.core.samples import Failure, Sample
from sc_modules.core.scores import Score
from sc_modules.core.sources.claims import Claim
from sc_modules.core.steps.results import StepCheck
from sc_modules.core.summary import summary
from sc_modules.core.text import as_text, counted
from sc_modules.errors import MissingEvidenceError


class Cost(BaseModel, frozen=True):
    requests: int = 0
    """Every request sent: retried, rejected and cancelled ones too. Cache hits aren't requests."""
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    """Whether some tokens were estimated, because the provider didn't count them."""
    cached_replies: int = 0
    cached_tokens: int = 0
    """The input and output tokens that those replies would have cost."""
    waves: int = 0
    seconds: float = 0.0

    def __str__(self) -> str:
        about = "about " if self.estimated else ""
        cached = f", {self.cached_replies} from the cache" if self.cached_replies else ""
        return (
            f"{counted(self.requests, 'request')} in {counted(self.waves, 'wave')}{cached}, "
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
    """The lowest confidence of any `SelfConsistent` inside the program, or 1. Under 0.5 if unconfirmed."""
    output_tokens: int = 0
    check: StepCheck | None = None
    """Its steps, each with a verdict."""
    claims: tuple[Claim, ...] = ()
    """The answer's claims, as checked against the sources."""

    @classmethod
    def of(cls, sample: Sample) -> Self:
        answer = {name: as_text(value) for name, value in sample.answer.items()}
        rationale = sample.rationale and as_text(sample.rationale)
        return cls.model_validate(vars(sample) | {"answer": answer, "rationale": rationale})


class Backtrack(BaseModel, frozen=True):
    sample: int
    """Its position in `Report.samples`, which holds the path that was kept."""
    step: int
    """The first step that was regenerated, from 0."""
    reason: str
    outcome: Outcome
    original: SampleRecord
    continuation: SampleRecord

    @classmethod
    def of(cls, attempt: Attempt) -> Self:
        return cls(
            sample=attempt.cut.sample,
            step=attempt.cut.step,
            reason=attempt.cut.reason,
            outcome=attempt.outcome,
            original=SampleRecord.of(attempt.original),
            continuation=SampleRecord.of(attempt.continuation),
        )


class Vote(BaseModel, frozen=True):
    answer: dict[str, str]
    samples: tuple[int, ...]
    """Positions in `Report.samples`. The first speaks for them all."""
    weight: float


class Report(BaseModel, frozen=True):
    """A result's `consistency`."""

    version: Literal[2] = 2
    confidence: float
    min_confidence: float
    hallucination: bool
    reasons: tuple[Reason, ...] = ()
    """What made the confidence what it is."""
    guarantee: Guarantee | None = None
    """What `calibrate` showed of the flag. None unless that still holds for this call."""
    changed_since_calibration: tuple[str, ...] = ()
    votes: tuple[Vote, ...]
    """One for each distinct answer, the winner first."""
    agreement: dict[str, float]
    """For each voted field, the share of all samples that gave the winner's value."""
    not_voted: tuple[str, ...]
    """The outputs that had no part in the vote."""
    samples: tuple[SampleRecord, ...]
    """One for each independent sample."""
    returned: int | None
    """The position of the sample whose outputs were returned. None if no sample gave an answer."""
    backtracks: tuple[Backtrack, ...] = ()
    second_view: tuple[SampleRecord, ...] = ()
    decisions: tuple[Decision, ...] = ()
    """For an agent, those on all its calls. The votes and samples are then those of its last step."""
    stopped: StopReason
    cost: Cost
    scores: dict[str, float] = {}
    """Those that were asked for, by name."""
    notes: tuple[str, ...] = ()
    """What couldn't be compared or scored as well as it might have been."""

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, stored: Any) -> Any:
        if not isinstance(stored, dict) or stored.get("version") != 1:
            return stored
        winners = [Vote.model_validate(vote).samples[0] for vote in stored.get("votes", ())[:1]]
        return stored | {"version": 2, "returned": next(iter(winners), None)}

    @classmethod
    def of(
        cls,
        poll: Poll,
        estimator: Estimator,
        min_confidence: float,
        stopped: StopReason,
        cost: Cost,
        not_voted: Sequence[str] = (),
        scores: Sequence[Score] = (),
    ) -> Self:
        tally = poll.tally
        samples = tuple(map(SampleRecord.of, tally.samples))
        votes = tuple(
            Vote(answer=samples[group.members[0]].answer, samples=group.members, weight=group.weight)
            for group in tally.groups
        )
        (chance, reasons), measured, notes = estimator.estimate(tally), {}, list(tally.notes)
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
            reasons=reasons,
            votes=votes,
            agreement=dict(tally.agreement),
            not_voted=tuple(not_voted),
            samples=samples,
            returned=poll.returned,
            backtracks=tuple(map(Backtrack.of, poll.attempts)),
            second_view=tuple(map(SampleRecord.of, poll.second_view or ())),
            stopped=stopped,
            cost=cost,
            scores=measured,
            notes=tuple(notes),
        )

    @property
    def answer(self) -> str | None:
        """The returned answer as text, or as JSON if it has several fields."""
        if self.returned is None:
            return None
        fields = self.samples[self.returned].answer
        return as_text(next(iter(fields.values())) if len(fields) == 1 else fields)

    @property
    def check(self) -> StepCheck | None:
        """The returned sample's steps."""
        return None if self.returned is None else self.samples[self.returned].check

    def __str__(self) -> str:
        return summary(self)

    def _repr_html_(self) -> str:
        return report_html(self)

    def __repr__(self) -> str:
        # A prediction prints its fields' reprs, and every rationale in full would bury the answer.
        votes = [len(vote.samples) for vote in self.votes]
        return f"<Report: votes {votes} of {len(self.samples)}, {self.cost}>"
