"""Between chances and log-odds."""

import math


def logistic(log_odds: float) -> float:
    """By tanh, which can't overflow."""
    return 0.5 + math.tanh(log_odds / 2) / 2


def logit(chance: float) -> float:
    return math.log(chance / (1 - chance))
