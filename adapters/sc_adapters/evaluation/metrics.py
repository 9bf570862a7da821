"""Accuracy and the paper's seven metrics, for the answers that one method gave to one question."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, product
from statistics import fmean

from sc_adapters.evaluation.maths_grading import grade_symbolic, number_in
from sc_adapters.evaluation.problems import Problem
from sc_adapters.evaluation.proof_grading import grade_proof

_TOLERANCE = Fraction(1, 100)

Answers = Sequence[Sequence[str | None]]
"""By repeat. None is no answer."""


def means(problem: Problem, answers: Answers) -> dict[str, float]:
    """Each repeat weighs the same."""
    repeats = [[_metrics(problem, answer or "") for answer in repeat] for repeat in answers]
    return {name: fmean(fmean(one[name] for one in repeat) for repeat in repeats) for name in repeats[0][0]}


def variance(problem: Problem, answers: Answers) -> float:
    """Between repeats: the mean of d^2 / 2 over pairs of answers. NaN with one repeat."""
    numbers = [[number_in(answer or "") for answer in repeat] for repeat in answers]
    scale = _scale(Fraction(problem.reference))
    halves = [
        fmean(_distance(a, b, scale) ** 2 / 2 for a, b in product(*pair)) for pair in combinations(numbers, 2)
    ]
    return fmean(halves) if halves else math.nan


def is_right(problem: Problem, answer: str | None) -> bool:
    return bool(_metrics(problem, answer or "")["accuracy"])


@lru_cache(1024)
def _metrics(problem: Problem, answer: str) -> dict[str, float]:
    """A blank answer scores 0 on each."""
    if problem.domain == "proofs":
        proof = grade_proof(problem.question, answer, problem.reference)
        return {
            "accuracy": proof.is_valid,
            "proof_validity": proof.is_valid,
            "stepwise_agreement": proof.agreement,
            "logical_flow": proof.check.logical_flow,
        }
    if problem.domain == "symbolic":
        grade = grade_symbolic(problem, answer)
        return {
            "accuracy": grade.is_right,
            "expression_equivalence": grade.is_equivalent,
            "tree_similarity": grade.similarity,
        }
    number, right = number_in(answer), Fraction(problem.reference)
    return {
        "accuracy": number == right,
        "threshold_consistency": _distance(number, right, _scale(right)) <= _TOLERANCE,
    }


def _scale(right: Fraction) -> Fraction:
    return max(abs(right), Fraction(1))


def _distance(a: Fraction | None, b: Fraction | None, scale: Fraction) -> Fraction:
    """At most 1, so that one wild number can't decide a mean. No answer is that far from everything."""
    return Fraction(1) if a is None or b is None else min(abs(a - b) / scale, Fraction(1))
