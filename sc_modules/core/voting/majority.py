"""One sample, one vote."""

from collections.abc import Sequence
from dataclasses import dataclass

from sc_modules.core.samples import Sample


@dataclass(frozen=True)
class Majority:
    def weigh(self, samples: Sequence[Sample]) -> Sequence[float]:
        return [1.0] * len(samples)
