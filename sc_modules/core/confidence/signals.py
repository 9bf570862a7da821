"""What a tally says about its winner, as numbers that are 0 when there is nothing to say."""

import math
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from sc_modules.core.text import counted, estimate_tokens
from sc_modules.core.voting import Tally
from sc_modules.core.voting.guessing import CALCULATES, FEWEST_WORKED_TOKENS

_USUAL_TOKENS, _USUAL_WORKING, _WORKING_RANGE = 100, 100, (30, 600)


class Signal(NamedTuple):
    name: str
    value: float
    text: str


def signals(tally: Tally) -> list[Signal]:
    """The tally has a winner."""
    return [*_counts(tally), *_lengths(tally), *_work(tally)]


def _counts(tally: Tally) -> Iterator[Signal]:
    drawn, members, answers = len(tally.samples), len(tally.groups[0].members), len(tally.groups)
    # Weight can take votes away from an answer, but can't give it more than it has.
    votes = min(tally.weighted_votes[0], members)
    yield Signal("votes", math.log(max(votes, 0.1)), f"{counted(members, 'vote')} for it")
    yield Signal("against", math.log1p(round(drawn - votes, 9)), f"{drawn - members} of {drawn} not for it")
    yield Signal("answers", math.log(answers), f"{answers} different answers")
    yield Signal("guessable", float(tally.is_guessable), "samples could agree on it by guessing")


def _lengths(tally: Tally) -> Iterator[Signal]:
    lengths = [tally.samples[at].output_tokens for at in tally.groups[0].members]
    longer = fmean(math.log(max(length, _USUAL_TOKENS) / _USUAL_TOKENS) for length in lengths)
    yield Signal("length", longer, f"its samples took about {fmean(lengths):.0f} tokens")
    # A one-word classifier isn't sure because it is brief.
    yield Signal(
        "brief", float(max(lengths) < FEWEST_WORKED_TOKENS), "it was given with little or no reasoning"
    )


def _work(tally: Tally) -> Iterator[Signal]:
    backers = [tally.samples[at] for at in tally.groups[0].members]
    worked = (sample.steps for sample in tally.samples if any(map(CALCULATES.search, sample.steps)))
    if sizes := [estimate_tokens("".join(steps)) for steps in worked]:
        least, most = _WORKING_RANGE
        longer = fmean(math.log(min(max(size, least), most) / _USUAL_WORKING) for size in sizes)
        # A sum beside a label doesn't make the label easy.
        longer = max(longer, 0) if tally.is_guessable else longer
        yield Signal(
            "working", longer, f"the question takes {'much' if longer > 0 else 'little'} calculation"
        )
    if checks := [sample.check for sample in backers if sample.check]:
        yield Signal(
            "flow", fmean(1 - check.logical_flow for check in checks), "its steps have leaps or disputes"
        )
    if logprobs := [sample.mean_logprob for sample in backers if sample.mean_logprob is not None]:
        yield Signal(
            "logprob", max(fmean(logprobs), -2), f"its mean log-probability is {fmean(logprobs):.2f}"
        )
