"""The default voter: one vote a sample, a little more or less by what its text shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from sc_modules.core.samples import Sample


@dataclass(frozen=True)
class ByEvidence:
    def weigh(self, samples: Sequence[Sample]) -> Sequence[float]:
        return [1000 / max(sample.output_tokens, 1000) for sample in samples]
