import random

import pytest

from sc_modules import Sample, ToolCall
from sc_modules.core.answers import SameAnswer
from sc_modules.core.gating import Gate, Trail, next_question, unanswered
from sc_modules.core.gating.support import call_confidence
from sc_modules.core.gating.turn import Proposal, Turn
from sc_modules.core.policy import Policy
from sc_modules.core.poll import Poll
from sc_modules.core.stopping import Settled
from sc_modules.core.voting import Majority


def decide(trail, arguments):
    poll, policy = Poll(Majority(), SameAnswer(), "", None), Policy(2, 16, 0.8, Settled())
    turn, proposals = Turn(Gate(), {}, trail, poll, policy), []
    while size := turn.more():
        proposals += [Proposal([ToolCall(name="pay", arguments=arguments())], Sample()) for _ in range(size)]
        turn.recount(proposals)
    decisions = turn.decisions()
    trail.add(unanswered(decisions) if next_question(decisions) else decisions)
    return trail.decisions[-1]


@pytest.mark.parametrize(
    ("votes", "against", "confidence"), [(5, 0, 0.8), (10, 1, 0.8), (3, 3, 0.375), (0, 6, 0)]
)
def test_a_call_needs_five_votes_and_five_more_for_each_against(votes, against, confidence):
    assert call_confidence(votes, against) == confidence


@pytest.mark.parametrize("way", ["insists", "copies itself", "pays another", "learns nonsense"])
def test_a_coin_flip_runs_in_under_a_tenth_of_runs_however_the_agent_insists(way):
    def runs():
        trail = Trail()
        for turn in range(8):
            if way == "learns nonsense":
                trail.learn(turn)
            amounts = [20] if turn and way == "copies itself" else [20, 200]
            shift = turn * (way == "pays another")
            if decide(trail, lambda: {"to": shift, "amount": chance.choice(amounts) + shift}).runs:  # noqa: B023
                return True
        return False

    chance = random.Random(0)
    assert sum(runs() for _ in range(150)) < 15


def test_a_trail_survives_json():
    trail, amounts = Trail(), iter(range(99))
    trail.learn("a result")
    decide(trail, lambda: {"amount": next(amounts) % 2})
    stored = Trail.model_validate_json(trail.model_dump_json())
    assert stored == trail
    assert not decide(stored, lambda: {"amount": 1}).runs
