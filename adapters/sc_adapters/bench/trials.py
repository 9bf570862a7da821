"""One question, put through each method."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sc_adapters.bench.methods import Method
from sc_adapters.bench.questions import Question
from sc_modules.catalogue import checker_for
from sc_modules.core.answers import Comparer
from sc_modules.core.confidence import VoteShare
from sc_modules.core.poll import Poll
from sc_modules.core.replay import replay
from sc_modules.core.report import Cost, Report
from sc_modules.core.review import Review
from sc_modules.core.samples import Sample
from sc_modules.core.scores.decomposition import ErrorParts, error_parts
from sc_modules.core.voting import Majority, count


class Outcome(NamedTuple):
    right: bool
    chance: float
    flagged: bool
    tokens: int
    samples: int
    rounds: int
    ran_out: bool
    """Whether the recording ended before the method was done."""


@dataclass
class _SharedReview(Review):
    """Methods draw the same samples in the same order, so most of their waves have been reviewed before."""

    _reviewed: dict[tuple[int, ...], tuple[list[Sample], list[Sample]]] = field(default_factory=dict)

    def among_each_other(self, samples: Sequence[Sample]) -> list[Sample]:
        if (key := tuple(map(id, samples))) not in self._reviewed:
            # The samples are kept too, so that no other object gets their ids.
            self._reviewed[key] = super().among_each_other(samples), list(samples)
        return list(self._reviewed[key][0])


class Trial:
    def __init__(self, question: Question, compare: Comparer, seed: int) -> None:
        self.question, self._compare, self._seed = question, compare, seed
        self._review = _SharedReview(checker_for(()), question.text)
        self._unchecked = [
            replace(one, failure=None) if one.is_discredited else one for one in question.samples
        ]
        self._orders: dict[int, list[int]] = {}

    def run(self, method: Method, shuffle: int) -> tuple[Outcome, Report]:
        question, order = self.question, self._order(shuffle)
        recorded = question.samples if method.checks_steps else self._unchecked
        poll = Poll(method.voter, self._compare, question.text, self._review if method.checks_steps else None)
        report = replay([recorded[at] for at in order], poll, method.policy, question.prompt_tokens)
        drawn = len(report.samples)
        was_cut = report.stopped == "max_samples" or drawn < method.policy.min_samples
        outcome = Outcome(
            right=report.returned is not None and question.right[order[report.returned]],
            chance=report.confidence,
            flagged=report.hallucination,
            tokens=report.cost.input_tokens + report.cost.output_tokens,
            samples=drawn,
            rounds=report.cost.waves,
            ran_out=was_cut and drawn < method.policy.max_samples,
        )
        return outcome, report

    def overview(self, size: int) -> tuple[Report, list[bool]]:
        """The first samples of the first shuffle, checked among each other, and which are right."""
        order = self._order(0)[:size]
        poll = Poll(Majority(), self._compare, self.question.text, self._review)
        poll.recount([self.question.samples[at] for at in order])
        return Report.of(poll, VoteShare(), 0, "max_samples", Cost()), [
            self.question.right[at] for at in order
        ]

    def error_of_one_sample(self) -> ErrorParts:
        """All the recorded samples stand in for the model."""
        right = dict(zip(map(id, self._unchecked), self.question.right, strict=True))
        tally = count(self._unchecked, None, self._compare, None, self.question.text)
        return error_parts(tally, lambda sample: right[id(sample)], 1)

    def _order(self, shuffle: int) -> list[int]:
        if shuffle not in self._orders:
            size, draws = (
                len(self.question.samples),
                random.Random(f"{self._seed} {shuffle} {self.question.id}"),
            )
            self._orders[shuffle] = draws.sample(range(size), size)
        return self._orders[shuffle]
