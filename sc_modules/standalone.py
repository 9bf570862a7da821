"""Compare and vote on answers that you already have, with no DSPy."""

from collections.abc import Iterable
from dataclasses import replace

from sc_modules.catalogue import (
    ComparerChoice,
    ScoreChoice,
    VoterChoice,
    comparer_for,
    same_answer,
    scores_for,
    voter_for,
)
from sc_modules.core.answers import Field, abstention
from sc_modules.core.confidence import DEFAULT_THRESHOLD
from sc_modules.core.report import Cost, Report
from sc_modules.core.samples import Failure, Sample
from sc_modules.core.voting import count


def equivalent(a: str, b: str, *, rel_tol: float = 0.0, abs_tol: float = 0.0) -> bool:
    """Whether two answers mean the same. Symmetric."""
    first, second = same_answer(rel_tol=rel_tol, abs_tol=abs_tol).group([a, b], Field()).labels
    return first == second


def vote(
    samples: Iterable[object],
    *,
    question: str = "",
    voter: VoterChoice = "majority",
    compare: ComparerChoice = None,
    scores: ScoreChoice = (),
    min_confidence: float = DEFAULT_THRESHOLD,
) -> Report:
    """Each sample is a `Sample` or just an answer. None is a sample that gave no answer."""
    if isinstance(samples, str) or not (drawn := [_as_sample(one) for one in samples]):
        raise ValueError("samples must be a list of at least one answer or Sample.")
    if not 0 <= min_confidence <= 1:
        raise ValueError("min_confidence must be from 0 to 1.")
    tally = count(drawn, voter_for(voter), comparer_for(compare), question=question)
    return Report.of(tally, min_confidence, (), "max_samples", Cost(), scores_for(scores))


def _as_sample(given: object) -> Sample:
    if given is None:
        return Sample(failure=Failure(kind="no answer", message="The sample has no answer."))
    sample = given if isinstance(given, Sample) else Sample.of(given)
    return replace(sample, failure=sample.failure or abstention(sample.answer))
