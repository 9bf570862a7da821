"""What a tally says about its winner, as numbers that are 0 when there is nothing to say."""

import math
from collections.abc import Iterator
from statistics import fmean, pstdev
from typing import NamedTuple

from sc_modules.core.text import counted
from sc_modules.core.voting import Tally

# Brevity is no evidence: a one-word classifier isn't sure because it is short.
_BRIEF_TOKENS = 100


class Signal(NamedTuple):
    name: str
    value: float
    text: str


def signals(tally: Tally) -> list[Signal]:
    """The tally has a winner."""
    return [*_counts(tally), *_lengths(tally), *_steps(tally)]


def _counts(tally: Tally) -> Iterator[Signal]:
    members = len(tally.groups[0].members)
    leader, *rivals = tally.weighted_votes
    # Weight can take votes away from an answer, but can't give it more than it has.
    rival, failed = max(rivals, default=0), len(tally.samples) - tally.votes
    leader = min(leader, members)
    yield Signal("votes", math.log(max(leader, 0.1)), f"{counted(members, 'vote')} for it")
    yield Signal("rival", math.log1p(rival), "the strongest rival answer")
    yield Signal(
        "against",
        math.log1p(len(tally.samples) - leader),
        f"{len(tally.samples) - members} of {len(tally.samples)} samples don't back it",
    )
    yield Signal("failed", math.log1p(failed), f"{counted(failed, 'sample')} with no vote")
    yield Signal("guessable", float(tally.is_guessable), "samples could agree on it by guessing")


def _lengths(tally: Tally) -> Iterator[Signal]:
    lengths = [
        math.log(max(tally.samples[at].output_tokens, _BRIEF_TOKENS) / _BRIEF_TOKENS)
        for at in tally.groups[0].members
    ]
    yield Signal("length", fmean(lengths), "its samples are long")
    yield Signal("spread", pstdev(lengths), "its samples differ in length")


def _steps(tally: Tally) -> Iterator[Signal]:
    yield from ()
