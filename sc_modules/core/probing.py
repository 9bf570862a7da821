"""Prefix consistency: a sample whose own first steps lead to another answer deserves less weight."""

from collections.abc import Collection, Sequence

from sc_modules.core.backtracking import Attempt, Cut
from sc_modules.core.voting import Tally

_KEPT_SHARE = 0.75
_WHY = "The vote is split, so the end was regenerated to see whether its answer comes again"


def probes(tally: Tally, attempts: Sequence[Attempt], fixed: Collection[int]) -> list[Cut]:
    """One for each sample behind the two leading answers that has had none."""
    if len(tally.groups) < 2:
        return []
    done = {attempt.cut.sample for attempt in attempts if attempt.cut.is_probe}
    cuts = []
    for at in sorted({*tally.groups[0].members, *tally.groups[1].members} - done - set(fixed)):
        steps = tally.samples[at].steps
        if kept := int(_KEPT_SHARE * len(steps)):
            cuts.append(Cut(at, kept, _WHY, steps[:kept], is_probe=True))
    return cuts
