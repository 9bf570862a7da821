"""Whether more samples or a better model would help (Zhou et al., NeurIPS 2025)."""

from collections.abc import Callable
from typing import NamedTuple

from sc_modules.core.samples import Sample
from sc_modules.core.voting import Tally


class ErrorParts(NamedTuple):
    estimation: float
    """Falls as 1/n with more samples."""
    model: float
    """Stays, however many are drawn."""


def error_parts(tally: Tally, is_right: Callable[[Sample], bool], n: int | None = None) -> ErrorParts:
    """The squared error of n samples' vote shares: sum(p(1 - p)) / n + sum((p - [right])^2), over answers.

    The tally's shares stand in for p. A right answer that no sample gave adds 1 to the model's error.
    """
    drawn = len(tally.samples)
    if not drawn or (n is not None and n < 1):
        raise ValueError("The error needs at least one sample.")
    shares = [len(group.members) / drawn for group in tally.groups]
    right = [is_right(tally.samples[group.members[0]]) for group in tally.groups]
    model = sum((share - truth) ** 2 for share, truth in zip(shares, right, strict=True)) + (not any(right))
    return ErrorParts(sum(share * (1 - share) for share in shares) / (n or drawn), model)
