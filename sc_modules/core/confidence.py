"""How likely the winning answer is to be right."""

from statistics import fmean

from sc_modules.core.voting import Tally

DEFAULT_THRESHOLD = 0.7
"""Flags a tie and a lone sample, and passes four of five."""

CEILING = 0.98
"""However many samples agree: about 2% of unanimous answers are wrong even on GSM8K."""

UNCONFIRMED = 0.5
"""The most for an answer that the sources or the judge were to confirm, and didn't."""


def succession(votes: float, drawn: int) -> float:
    """Laplace's rule of succession, (votes + 1) / (drawn + 2): the chance that the next sample agrees."""
    return min(CEILING, (votes + 1) / (drawn + 2))


def confidence(tally: Tally) -> float:
    """Failed samples count as drawn, and a vote is no surer than its samples can be trusted."""
    total = sum(group.weight for group in tally.groups)
    if not total:
        return 0.0
    winner = tally.groups[0]
    # Weight can take votes away from a group, but can't make it more than its members.
    votes = min(len(winner.members), tally.votes * winner.weight / total)
    inner = fmean(tally.samples[position].trust for position in winner.members)
    return min(succession(votes, len(tally.samples)), inner)
