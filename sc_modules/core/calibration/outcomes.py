"""A finished vote as a few numbers, so that it can be stored, and scored by a model fitted later."""

import math
from typing import NamedTuple, Self

from pydantic import BaseModel

from sc_modules.core.confidence import ConfidenceModel, signals
from sc_modules.core.odds import logistic
from sc_modules.core.voting import Tally

# Only the limits that no weights can lift hold this model back.
_CERTAIN = ConfidenceModel(intercept=50, weights={}, ceiling=1, has_floors=False)


class Features(BaseModel, frozen=True, allow_inf_nan=False):
    signals: dict[str, float] = {}
    limit: float = 0.0
    """The most confidence that it can have: 0 with no winner, and under 0.5 for a tie or a lone vote."""

    @classmethod
    def of(cls, tally: Tally) -> Self:
        limit = _CERTAIN.estimate(tally).chance
        return cls(signals={one.name: one.value for one in signals(tally)}, limit=limit) if limit else cls()

    def log_odds(self, model: ConfidenceModel) -> float:
        effects = (weight * self.signals.get(name, 0) for name, weight in model.weights.items())
        return model.intercept + math.fsum(effects)

    def score(self, model: ConfidenceModel) -> float:
        """What a threshold is tested on, and later applied to."""
        return min(logistic(self.log_odds(model)), model.ceiling, self.limit)


class Outcome(NamedTuple):
    """How one example went under one policy."""

    features: Features
    is_right: bool
    tokens: int
