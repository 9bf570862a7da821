"""The weights that `python -m benchmarks.fit_consensus` fits, and what they make of the evidence."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple, TypeAlias

from sc_modules.core.odds import logistic

Signals: TypeAlias = Mapping[str, float]

VERSION = 1
FILE_NAME = "weights.json"
# Even a sibling that looks wrong has some of its steps right.
_LEAST_CHANCE = 0.05


class Model(NamedTuple):
    reliability: Signals
    """The log-odds that a sibling is right are linear in its signals."""
    wrongness: Signals
    """So are the log-odds that the solution is wrong."""
    location: Signals
    """If it is, the first wrong step is a softmax over the steps' signals."""
    threshold: float
    """A step is disputed when its doubt is this many times the chance that nothing is wrong."""

    def chance_right(self, signals: Signals) -> float:
        return max(logistic(_score(self.reliability, signals)), _LEAST_CHANCE)

    def chance_wrong(self, signals: Signals) -> float:
        return logistic(_score(self.wrongness, signals))

    def chances_first(self, steps: Sequence[Signals]) -> list[float]:
        odds = [math.exp(_score(self.location, signals)) for signals in steps]
        total = sum(odds)
        return [one / total for one in odds]


@cache
def shipped_model() -> Model:
    saved = json.loads(files(__package__).joinpath(FILE_NAME).read_text(encoding="utf-8"))
    if saved.pop("version") != VERSION:
        raise ValueError(f"{FILE_NAME} is for another version of sc-modules: reinstall the package.")
    return Model(**saved)


def _score(weights: Signals, signals: Signals) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in signals.items())
