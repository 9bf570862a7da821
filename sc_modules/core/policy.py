"""The loop, written once: shown the evidence so far, a policy says what to do next."""

from dataclasses import dataclass
from typing import Literal

from sc_modules.core.confidence import succession
from sc_modules.core.stopping import StoppingRule
from sc_modules.core.voting import Tally

StopReason = Literal["settled", "max_samples", "max_total_tokens", "max_seconds", "error"]

# Sizes the first wave under a token cap, before any sample has been measured.
_ASSUMED_SAMPLE_TOKENS = 4096


@dataclass(frozen=True)
class Evidence:
    tally: Tally
    tokens_left: int | None = None
    """None when tokens aren't capped."""
    halted: StopReason | None = None
    """Why the driver can't go on, if it can't."""


@dataclass(frozen=True)
class Draw:
    samples: int


@dataclass(frozen=True)
class Stop:
    reason: StopReason


@dataclass(frozen=True)
class Policy:
    min_samples: int
    max_samples: int
    min_confidence: float
    stop: StoppingRule

    def next_move(self, evidence: Evidence) -> Draw | Stop:
        if evidence.halted:
            return Stop(evidence.halted)
        samples = evidence.tally.samples
        owed = self._fewest_samples() - len(samples)
        wanted = owed if owed > 0 else self.stop.more(evidence.tally)
        if wanted <= 0:
            return Stop("settled")
        if len(samples) >= self.max_samples:
            return Stop("max_samples")
        wanted = min(wanted, self.max_samples - len(samples))
        if evidence.tokens_left is None:
            return Draw(wanted)
        if not samples:
            return Draw(max(1, min(wanted, evidence.tokens_left // _ASSUMED_SAMPLE_TOKENS)))
        affordable = evidence.tokens_left // max(1, *(sample.tokens for sample in samples))
        starved = any(sample.failure and sample.failure.kind == "out of tokens" for sample in samples)
        return Stop("max_total_tokens") if starved or affordable < 1 else Draw(min(wanted, affordable))

    def _fewest_samples(self) -> int:
        """Stopping before even unanimity could pass would flag every answer."""
        sizes = range(self.min_samples, self.max_samples + 1)
        return next((n for n in sizes if succession(n, n) >= self.min_confidence), self.min_samples)
