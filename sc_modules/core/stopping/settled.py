"""The default rule: stop when more samples are unlikely to change the answer or its flag."""

import math
from dataclasses import dataclass
from itertools import count

from sc_modules.core.voting import Tally

# Chosen on half of the public pools' questions: see docs/benchmarks.md.
_LEAD, _IF_SPLIT, _IF_WEAK = 2.0, 0.9, 1.0
_EASING, _EASING_FROM = 0.1, 4
_HOPELESS_FROM, _HOPELESS_SHARE = 10, 0.2
_ALIKE_LENGTHS = 1.12


@dataclass(frozen=True)
class Settled:
    """Stop at a lead in weighted votes, which eases as samples pile up, or when no answer stands out.

    Samples with no vote count as one rival. A wave is the fewest samples that could end the vote.
    """

    effort: float = 1.0
    """Scales the lead, and the patience with a hard question."""

    def __post_init__(self) -> None:
        if not 0 < self.effort < 100:
            raise ValueError("effort must be between 0 and 100.")

    def more(self, tally: Tally) -> int:
        drawn = len(tally.samples)
        leader, *rivals = tally.weighted_votes or [0]
        lead = leader - max([drawn - tally.votes, *rivals])
        waves = count(0 if drawn else 2)
        return next(
            size
            for size in waves
            if self._is_hopeless(tally, drawn + size) or lead + size >= self._margin(tally, drawn + size)
        )

    def _margin(self, tally: Tally, drawn: int) -> float:
        is_split = tally.top_counts[0] < len(tally.samples)
        lengths = [sample.output_tokens for sample in tally.samples]
        # Two samples that took very different routes may have met by luck.
        is_odd_pair = drawn == len(lengths) == 2 and max(lengths) > _ALIKE_LENGTHS * min(lengths)
        needed = self.effort * (_LEAD + _IF_SPLIT * is_split) + _IF_WEAK * (tally.is_guessable or is_odd_pair)
        return max(0.5, needed - _EASING * max(0, drawn - _EASING_FROM)) - 1e-6

    def _is_hopeless(self, tally: Tally, drawn: int) -> bool:
        patience = math.ceil(_HOPELESS_FROM * max(self.effort, 0.5))
        return drawn >= patience and len(tally.samples) > 0 and tally.top_counts[0] <= _HOPELESS_SHARE * drawn
