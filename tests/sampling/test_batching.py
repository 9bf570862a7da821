import asyncio
import threading
from itertools import count

import dspy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sc_modules.sampling import Run
from sc_modules.sampling.batching import Cohort, Ticket
from sc_modules.testing import Reply, ScriptedLM
from tests.support.programs import answering, ask, chain, exactly, failures, program, says, votes


@pytest.fixture
def patient(monkeypatch):
    """With no timeout to fall back on, waiting for the wrong sample hangs the test."""
    monkeypatch.setattr("sc_modules.sampling.sampler.FIRST_PATIENCE", 1000)
    monkeypatch.setattr("sc_modules.sampling.exchange.LATER_PATIENCE", 1000)


def two_stages(self, question):
    return self.solve(question=self.solve(question=question).answer)


def test_a_wave_is_one_request_and_pays_for_its_prompt_once(call, patient):
    alone, joined = (call(exactly(8), answering("A", batches=b)).consistency.cost for b in (False, True))
    assert (joined.requests, joined.input_tokens * 8, joined.output_tokens) == (1, alone.input_tokens, 72)


def test_later_stages_join_where_they_are_identical(call, patient):
    lm = answering("X", "X", "Y", "X", *"AAAA", batches=True)
    result = call(exactly(4, program(two_stages, solve=chain())), lm)
    assert (votes(result), len(lm.requests)) == ([4], 3)


def test_a_failed_sample_is_not_waited_for(call, patient):
    lm = answering("X", Reply("", finish_reason="length"), "X", "A", "A", batches=True)
    result = call(exactly(3, program(two_stages, solve=chain())), lm)
    assert (votes(result), failures(result), len(lm.requests)) == ([2], ["cut off"], 2)


def test_a_sample_that_has_branched_is_not_waited_for():
    def forward(self, question):
        if next(turn) == 0:
            assert others_answered.wait(30)
        result = self.solve(question=question)
        others_answered.set()
        return result

    turn, others_answered = count(), threading.Event()
    assert votes(ask(exactly(4, program(forward, solve=chain())), answering("A", batches=True))) == [4]


def test_samples_go_on_when_the_one_sending_for_them_gives_up():
    class Impatient(dspy.Module):
        def __init__(self):
            self.solve = chain()

        async def aforward(self, question):
            async with asyncio.timeout(0.2 if next(turn) == 0 else None):
                return await self.solve.acall(question=question)

    turn, lm = count(), ScriptedLM([Reply(says("A"), seconds=0.6)], batches=True)
    with dspy.context(lm=lm):
        result = asyncio.run(exactly(3, Impatient()).acall(question="q"))
    assert (votes(result), failures(result)) == ([2], ["error"])


@settings(max_examples=40)
@given(st.lists(st.sampled_from("XYZ!"), min_size=1, max_size=12), st.integers(1, 3))
def test_no_reply_is_used_twice_or_lost(firsts, slots):
    def respond(request):
        with lock:
            if "\nq\n" not in request.messages[-1].text:
                return says(f"reply {next(serial)}")
            first = next(lines)
        return Reply("", finish_reason="length") if first == "!" else says(first)

    lock, serial, lines = threading.Lock(), count(), iter([*firsts, "X"])
    module = exactly(len(firsts) + 1, program(two_stages, solve=chain()), max_concurrency=slots)
    result = ask(module, ScriptedLM(respond, batches=True))
    assert votes(result) == [1] * next(serial) == [1] * (len(firsts) + 1 - firsts.count("!"))


def test_one_long_pause_doesnt_split_a_wave():
    runs = [Run(None, (number,)) for number in range(2)]
    cohort, tickets = Cohort(runs, 0.25), [Ticket(run, "the same") for run in runs]
    waiting = cohort.join(tickets[0])
    # However late it is woken, it is woken once.
    next(waiting), next(waiting)
    assert list(cohort.join(tickets[1])) == []
    assert tickets[0].outcome.result(0) == tickets
