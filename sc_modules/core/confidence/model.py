"""A logistic model of the signals, held within what the flag promises."""

import math
from functools import cache
from importlib.resources import files
from statistics import fmean

from pydantic import BaseModel

from sc_modules.core.confidence.estimate import DEFAULT_THRESHOLD, UNCONFIRMED, Estimate, Reason
from sc_modules.core.confidence.signals import signals
from sc_modules.core.odds import logistic
from sc_modules.core.voting import Tally

_LOWEST = 1e-6
# Unanimous votes of at least this many samples have at least this confidence, whatever the other signals.
_FLOORS = ((8, 0.81), (5, DEFAULT_THRESHOLD + 0.01))


class ConfidenceModel(BaseModel, frozen=True, allow_inf_nan=False):
    intercept: float
    weights: dict[str, float]
    """By signal. One that isn't here has no effect."""
    ceiling: float = 0.98
    """However many samples agree: about 2% of unanimous answers are wrong even on GSM8K."""
    has_floors: bool = True
    """Whether five agreeing samples always pass. A model that has seen the user's task knows better."""

    def estimate(self, tally: Tally) -> Estimate:
        if not (tally.groups and tally.groups[0].weight):
            return Estimate(0.0)
        reasons = [Reason(text="the starting point", effect=self.intercept)]
        reasons += [
            Reason(text=signal.text, effect=effect)
            for signal in signals(tally)
            if (effect := self.weights.get(signal.name, 0) * signal.value)
        ]
        log_odds = math.fsum(reason.effect for reason in reasons)
        chance, why = self._bounded(logistic(log_odds), tally)
        if why:
            reasons.append(Reason(text=why, effect=_log_odds(chance) - log_odds))
        return Estimate(chance, tuple(reasons))

    def _bounded(self, chance: float, tally: Tally) -> tuple[float, str | None]:
        winner, drawn = tally.groups[0].members, len(tally.samples)
        bounded: tuple[float, str | None] = (chance, None)
        floor = next((floor for size, floor in _FLOORS if len(winner) == drawn >= size), 0)
        if self.has_floors and chance < floor:
            bounded = (floor, "so many samples are unanimous")
        ceilings = [
            (self.ceiling, "a model can be consistently wrong"),
            (
                fmean(tally.samples[at].trust for at in winner),
                "an inner vote, or a check that didn't confirm it",
            ),
        ]
        if not tally.has_lead:
            ceilings.append((UNCONFIRMED, "it has one vote" if len(winner) == 1 else "it has no lead"))
        return min([bounded, *ceilings], key=lambda bound: bound[0])


@cache
def default_model() -> ConfidenceModel:
    """Made by `python -m benchmarks.fit_defaults`."""
    return ConfidenceModel.model_validate_json((files(__package__) / "fitted.json").read_bytes())


def _log_odds(chance: float) -> float:
    return math.log(max(chance, _LOWEST) / max(1 - chance, _LOWEST))
