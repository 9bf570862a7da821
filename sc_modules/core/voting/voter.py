"""The seam for voters, and the inputs that they need."""

import math
from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from sc_modules.core.samples import Sample
from sc_modules.errors import MissingEvidenceError


@runtime_checkable
class Voter(Protocol):
    def weigh(self, samples: Sequence[Sample]) -> Sequence[float]:
        """One weight of zero or more for each sample. Failed samples aren't shown."""


def checked_weights(voter: Voter, samples: Sequence[Sample]) -> list[float]:
    weights = [float(weight) for weight in voter.weigh(samples)]
    if len(weights) != len(samples) or not all(0 <= weight < math.inf for weight in weights):
        raise ValueError(f"{type(voter).__name__}.weigh must return one finite weight >= 0 for each sample.")
    return weights


def probabilities(voter: Voter, samples: Sequence[Sample]) -> list[float]:
    """p = exp(mean token log-probability), for each sample."""
    known = [sample.mean_logprob for sample in samples if sample.mean_logprob is not None]
    if len(known) < len(samples):
        raise _missing(voter, "log-probabilities", len(samples) - len(known), "Use a model that returns them")
    return [math.exp(logprob) for logprob in known]


def rationales(voter: Voter, samples: Sequence[Sample]) -> list[str]:
    known = [sample.rationale for sample in samples if sample.rationale]
    if len(known) < len(samples):
        remedy = "Wrap a ChainOfThought with rationale_field_type=str"
        raise _missing(voter, "a rationale", len(samples) - len(known), remedy)
    return known


def path_scores(voter: Voter, samples: Sequence[Sample]) -> list[float]:
    """C_step + C_logic, for each sample."""
    rationales(voter, samples)
    if lacking := sum(sample.check is None for sample in samples):
        raise _missing(voter, "checked steps", lacking, "Leave check_steps on")
    return [sample.path_score for sample in samples]


def _missing(voter: Voter, what: str, lacking: int, remedy: str) -> MissingEvidenceError:
    return MissingEvidenceError(
        f"The voter {type(voter).__name__} needs {what}, which {lacking} of the samples lack. "
        f"{remedy}, or choose voter='majority'."
    )
