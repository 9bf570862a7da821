"""The loop, written once: shown the evidence so far, a policy says what to do next."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from sc_modules.core.backtracking import Attempt, Backtracking, Cut
from sc_modules.core.confidence import UNCONFIRMED, Estimator, default_model
from sc_modules.core.probing import probes
from sc_modules.core.stopping import StoppingRule
from sc_modules.core.voting import Tally

StopReason = Literal["settled", "gave up", "max_samples", "max_total_tokens", "max_seconds", "error"]

DEFAULT_MIN_SAMPLES = 2

# Sizes the first wave under a token cap, before any sample has been measured.
_ASSUMED_SAMPLE_TOKENS = 4096
_VIEW_SAMPLES = 3


@dataclass(frozen=True)
class Evidence:
    tally: Tally
    answers: Tally
    """The same samples, grouped as if none had been discredited."""
    tokens_left: int | None = None
    """None when tokens aren't capped."""
    halted: StopReason | None = None
    """Why the driver can't go on, if it can't."""
    attempts: Sequence[Attempt] = ()
    fixed: Collection[int] = ()
    """Samples that the driver can't continue."""
    unjudged: Collection[int] = ()
    """Samples whose steps a judge has yet to see."""
    awaits_second_view: bool = False


@dataclass(frozen=True)
class Draw:
    samples: int


@dataclass(frozen=True)
class Continue:
    cuts: Sequence[Cut]


@dataclass(frozen=True)
class Judge:
    sample: int


@dataclass(frozen=True)
class TakeSecondView:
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
    backtracking: Backtracking | None = None
    estimator: Estimator = field(default_factory=default_model)
    reuse_prefixes: bool = False

    def next_move(self, evidence: Evidence) -> Draw | Continue | Judge | TakeSecondView | Stop:
        if evidence.halted:
            return Stop(evidence.halted)
        if self.backtracking:
            cuts = self.backtracking.cuts(evidence.answers, evidence.attempts, evidence.fixed)
            if cuts := cuts[: _affordable(evidence, len(cuts))]:
                return Continue(cuts)
        move = self._draw(evidence)
        if isinstance(move, Stop):
            return self._confirmation(evidence) or move
        cuts = probes(evidence.tally, evidence.attempts, evidence.fixed) if self.reuse_prefixes else []
        return Continue(cuts[: _affordable(evidence, len(cuts))]) if cuts else move

    def _confirmation(self, evidence: Evidence) -> Judge | TakeSecondView | None:
        """These cost requests, so they are kept for an answer that is about to be returned."""
        tally = evidence.tally
        if tally.groups and (winner := tally.groups[0].members[0]) in evidence.unjudged:
            return Judge(winner)
        if evidence.awaits_second_view and tally.has_lead:
            return TakeSecondView(_VIEW_SAMPLES)
        return None

    def _draw(self, evidence: Evidence) -> Draw | Stop:
        tally, drawn = evidence.tally, len(evidence.tally.samples)
        wanted = max(self.min_samples - drawn, self.stop.more(tally)) or self._to_pass(tally)
        if wanted <= 0 and tally.has_lead and self.estimator.estimate(tally).chance >= UNCONFIRMED:
            return Stop("settled")
        if drawn >= self.max_samples:
            return Stop("max_samples")
        if wanted <= 0:
            return Stop("gave up")
        size = _affordable(evidence, min(wanted, self.max_samples - drawn))
        return Draw(size) if size else Stop("max_total_tokens")

    def _to_pass(self, tally: Tally) -> int:
        """What a unanimous vote lacks to pass. Stopping short would flag it for want of asking."""
        drawn = len(tally.samples)
        if tally.votes < drawn or len(tally.groups) != 1:
            return 0

        def passes(size: int) -> bool:
            return self.estimator.estimate(tally.repeated(size)).chance >= self.min_confidence

        if passes(drawn) or not passes(self.max_samples):
            return 0
        return bisect_left(range(drawn, self.max_samples), True, key=passes)


def _affordable(evidence: Evidence, wanted: int) -> int:
    samples, left = evidence.tally.samples, evidence.tokens_left
    if left is None:
        return wanted
    if not samples:
        return max(1, min(wanted, left // _ASSUMED_SAMPLE_TOKENS))
    if any(sample.failure and sample.failure.kind == "out of tokens" for sample in samples):
        return 0
    return max(0, min(wanted, left // max(1, *(sample.tokens for sample in samples))))
