"""Scores that need only the groups."""

import math
from dataclasses import dataclass

from sc_modules.core.scores.score import pair_share, pairs_within
from sc_modules.core.voting import Tally


@dataclass(frozen=True)
class Agreement:
    """Agreement (3) and global consistency (11): the share of pairs of samples that give one answer."""

    name: str = "agreement"

    def score(self, tally: Tally) -> float:
        return pair_share(pairs_within(len(group.members) for group in tally.groups), tally)


@dataclass(frozen=True)
class Entropy:
    """H = -sum(p log p) over the answers, in nats (5, 18). Each failure is an answer of its own."""

    name: str = "entropy"

    def score(self, tally: Tally) -> float:
        k = len(tally.samples)
        sizes = [len(group.members) for group in tally.groups] + [1] * (k - tally.votes)
        return math.fsum(size / k * math.log(k / size) for size in sizes)


@dataclass(frozen=True)
class BayesianPosterior:
    """P(S | R), in proportion to P(S) * prod(P(r | S)), for the winner S (4).

    The hypotheses are each answer given, and one that no sample gave, all equally likely at first. A sample
    gives the true answer with probability `reliability`, and otherwise one of `alternatives` others. The
    result is scaled by the share of samples that have a vote.
    """

    reliability: float = 0.7
    alternatives: int = 3
    name: str = "bayesian"

    def __post_init__(self) -> None:
        if not 0 < self.reliability < 1 or self.alternatives < 1:
            raise ValueError("reliability must be between 0 and 1, and alternatives at least 1.")

    def score(self, tally: Tally) -> float:
        if not tally.groups:
            return 0.0
        votes = [len(group.members) for group in tally.groups] + [0]
        log_odds = math.log(self.reliability * self.alternatives / (1 - self.reliability))
        top = max(count * log_odds for count in votes)
        likelihoods = [math.exp(count * log_odds - top) for count in votes]
        return likelihoods[0] / math.fsum(likelihoods) * tally.votes / len(tally.samples)
