"""How likely the winning answer is to be right."""

from sc_modules.core.confidence.estimate import (
    DEFAULT_THRESHOLD,
    UNCONFIRMED,
    Estimate,
    Estimator,
    Reason,
    unconfirmed,
)
from sc_modules.core.confidence.model import ConfidenceModel, default_model
from sc_modules.core.confidence.signals import signals
from sc_modules.core.confidence.vote_share import VoteShare

__all__ = [
    "DEFAULT_THRESHOLD",
    "UNCONFIRMED",
    "ConfidenceModel",
    "Estimate",
    "Estimator",
    "Reason",
    "VoteShare",
    "default_model",
    "signals",
    "unconfirmed",
]
