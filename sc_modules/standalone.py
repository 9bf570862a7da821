"""Compare, check and vote on answers that you already have, with no DSPy."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from sc_modules.catalogue import (
    DEFAULT_VOTER,
    ComparerChoice,
    ScoreChoice,
    VerifierChoice,
    VoterChoice,
    checker_for,
    comparer_for,
    same_answer,
    scores_for,
    verifiers_for,
    voter_for,
)
from sc_modules.core.answers import Field, abstention
from sc_modules.core.confidence import DEFAULT_THRESHOLD, default_model
from sc_modules.core.poll import Poll
from sc_modules.core.report import Cost, Report
from sc_modules.core.review import Review
from sc_modules.core.samples import NO_ANSWER, Sample
from sc_modules.core.steps.check import MOST_OTHERS, Path, within_limits
from sc_modules.core.steps.results import StepCheck
from sc_modules.core.steps.splitting import split_steps
from sc_modules.core.text import estimate_tokens, one_line


def equivalent(a: str, b: str, *, rel_tol: float = 0.0, abs_tol: float = 0.0) -> bool:
    """Whether two answers mean the same. Symmetric."""
    first, second = same_answer(rel_tol=rel_tol, abs_tol=abs_tol).group([a, b], Field()).labels
    return first == second


def check_steps(
    question: str,
    steps: str | Sequence[str],
    *,
    others: Iterable[str | Sequence[str]] = (),
    verifiers: VerifierChoice = (),
) -> StepCheck:
    """A verdict on each step. A rationale is a text or a list of steps. `others` may be wrong too."""
    if not isinstance(question, str):
        raise TypeError(f"question must be a string, not {type(question).__name__}.")
    if isinstance(others, str):
        raise TypeError("others is a list of rationales: put a single one in a list.")
    siblings = [within_limits(_as_steps("Each of others", other)) for other in islice(others, MOST_OTHERS)]
    return Path(checker_for(verifiers_for(verifiers)), question, _as_steps("steps", steps)).among(siblings)


def vote(
    samples: Iterable[object],
    *,
    question: str = "",
    voter: VoterChoice = DEFAULT_VOTER,
    compare: ComparerChoice = None,
    scores: ScoreChoice = (),
    check_steps: bool = True,
    verifiers: VerifierChoice = (),
    min_confidence: float = DEFAULT_THRESHOLD,
) -> Report:
    """Each sample is a `Sample` or just an answer. None is a sample that gave no answer."""
    if isinstance(samples, str) or not (drawn := [_as_sample(one) for one in samples]):
        raise ValueError("samples must be a list of at least one answer or Sample.")
    if not 0 <= min_confidence <= 1:
        raise ValueError("min_confidence must be from 0 to 1.")
    review = Review(checker_for(verifiers_for(verifiers)), question) if check_steps else None
    poll = Poll(voter_for(voter), comparer_for(compare), question, review)
    poll.recount(drawn)
    return Report.of(poll, default_model(), min_confidence, "max_samples", Cost(), scores=scores_for(scores))


def _as_steps(what: str, rationale: object) -> Sequence[str]:
    if isinstance(rationale, str):
        return split_steps(rationale)
    if isinstance(rationale, list | tuple) and all(isinstance(step, str) for step in rationale):
        return rationale
    raise TypeError(f"{what} must be a string or a list of strings, not {one_line(repr(rationale), 60)}.")


def _as_sample(given: object) -> Sample:
    if given is None:
        return Sample(failure=NO_ANSWER)
    sample = given if isinstance(given, Sample) else Sample.of(given)
    written = sample.output_tokens or estimate_tokens(sample.rationale or "")
    return replace(sample, failure=sample.failure or abstention(sample.answer), output_tokens=written)
