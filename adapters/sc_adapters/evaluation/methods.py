"""What each method would return, given the same samples."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sc_adapters.evaluation.programs import comparer_for
from sc_adapters.evaluation.store import Wave
from sc_modules.catalogue import VOTERS, checker_for
from sc_modules.core.poll import Poll
from sc_modules.core.report import Report, SampleRecord
from sc_modules.core.review import Review
from sc_modules.core.samples import Sample
from sc_modules.errors import MissingEvidenceError

ONE_SAMPLE, MAJORITY, FULL = "One sample", "MV (majority)", "Full method"
_BASELINES = {MAJORITY: "majority", "CBF (ppl)": "ppl"}
_VOTES = _BASELINES | {name: name for name in VOTERS if name not in _BASELINES.values()}
_OF_STEPS = frozenset({"evidence", "structured", "structured_weights"})
METHODS = (ONE_SAMPLE, *_VOTES, FULL)


@dataclass
class Methods:
    unavailable: dict[str, str] = field(default_factory=dict)
    """Why, for each voter that has lacked its evidence in some wave."""

    def answers(self, wave: Wave) -> dict[str, list[str | None]]:
        """One for each method, or None. Every reply takes a turn at being the one sample."""
        if wave.report is None:
            return {method: [None] for method in METHODS}
        samples, question = first_drawn(wave.report), wave.problem.question
        compare, review = comparer_for(wave.problem.task), Review(checker_for([]), question)
        # Counting a server's errors against one sample would pass for a gain from voting.
        replies = [one for one in samples if not (one.failure and one.failure.kind == "error")]
        answers = {ONE_SAMPLE: list(map(_answer, replies)), FULL: [wave.report.answer]}
        for method, voter in _VOTES.items():
            if method not in self.unavailable:
                try:
                    poll = Poll(VOTERS[voter](), compare, question, review if voter in _OF_STEPS else None)
                    answers[method] = [_returned(poll, samples)]
                except (ImportError, MissingEvidenceError) as error:
                    self.unavailable[method] = _cause(error)
        return answers


def first_drawn(report: Report) -> list[Sample]:
    """The samples before any check took a vote away, or any backtrack replaced one."""
    replaced = {one.sample: one.original for one in reversed(report.backtracks)}
    return [_unchecked(replaced.get(at, record)) for at, record in enumerate(report.samples)]


def _unchecked(record: SampleRecord) -> Sample:
    is_refuted = record.failure is not None and record.failure.kind == "refuted"
    return Sample(
        record.answer,
        record.rationale,
        None if is_refuted else record.failure,
        mean_logprob=record.mean_logprob,
        output_tokens=record.output_tokens,
    )


def _returned(poll: Poll, samples: Sequence[Sample]) -> str | None:
    poll.recount(samples)
    return None if poll.returned is None else _answer(samples[poll.returned])


def _answer(sample: Sample) -> str | None:
    return None if sample.failure else str(next(iter(sample.answer.values())))


def _cause(error: Exception) -> str:
    """Without the advice to choose another voter, which is for callers of `SelfConsistent`."""
    return str(error).partition(". ")[0].partition(", which")[0].removesuffix(".") + "."
