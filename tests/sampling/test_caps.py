import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import dspy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sc_modules import SelfConsistent, TokenCapError
from sc_modules.sampling.scope import Scope
from sc_modules.testing import Reply, ScriptedLM
from tests.support.programs import answering, ask, chain, exactly, failures, in_parallel, program, says, votes


def test_samples_run_side_by_side(call):
    together = threading.Barrier(16, timeout=30)

    def forward(self, question):
        together.wait()
        return self.solve(question=question)

    assert votes(call(exactly(16, program(forward, solve=chain())), answering("A"))) == [16]


@pytest.mark.parametrize("nested", [False, True])
def test_concurrent_requests_are_capped_across_calls(nested):
    def respond(request):
        active.append(1)
        peaks.append(len(active))
        time.sleep(0.02)
        active.pop()
        return says("A")

    active, peaks, lm = [], [], ScriptedLM(respond)
    module = exactly(4, exactly(2) if nested else chain(), max_concurrency=3)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: ask(module, lm), range(3)))
    assert max(peaks) == 3


@settings(max_examples=60)
@given(st.integers(1, 20_000), st.lists(st.integers(1, 900), min_size=1), st.booleans(), st.booleans())
def test_the_token_cap_holds(cap, lengths, batches, nested):
    lm = ScriptedLM(
        [{"reasoning": "so " * n, "answer": str(i)} for i, n in enumerate(lengths)], batches=batches
    )
    module = SelfConsistent(exactly(2) if nested else chain(), min_samples=16, max_total_tokens=cap)
    with dspy.track_usage() as tracker:
        try:
            ask(module, lm)
        except TokenCapError as error:
            assert "max_total_tokens" in str(error)  # noqa: PT017
    assert tracker.get_total_tokens().get(lm.model, {}).get("total_tokens", 0) <= cap


def test_a_token_cap_ends_the_vote_with_what_it_could_pay_for(call):
    result = call(SelfConsistent(chain(), max_total_tokens=900), answering(*"ABCDEFGHIJKLMNOP"))
    assert (result.consistency.stopped, result.hallucination) == ("max_total_tokens", True)
    assert 1 < len(votes(result)) < 16


def test_a_token_cap_below_one_prompt_sends_nothing():
    lm = answering("A")
    with pytest.raises(TokenCapError, match="max_total_tokens"):
        ask(exactly(3, max_total_tokens=20), lm)
    assert not lm.requests


def test_samples_that_run_out_of_time_lower_the_confidence(call):
    def respond(request):
        return Reply(says("A"), seconds=next(delays))

    delays = iter([0, 0, 0, 4, 4])
    result = call(exactly(5, max_seconds=1), ScriptedLM(respond))
    report = result.consistency
    assert (votes(result), failures(result), result.hallucination) == ([3], ["out of time"] * 2, True)
    assert (report.stopped, report.cost.requests, report.cost.estimated) == ("max_seconds", 5, True)


@pytest.mark.parametrize("engine", ["litellm", "lm15"])
def test_running_out_of_time_hangs_up(call, server, engine):
    lm = server.lm(engine=engine)
    call(exactly(1), lm)
    server.seconds = 60
    with pytest.raises(TimeoutError, match="max_seconds=1"):
        call(exactly(3, max_seconds=1), lm)
    assert server.disconnected.wait(10)


@pytest.mark.parametrize(
    "make",
    [chain, lambda: exactly(2), lambda: program(lambda self, question: self.p(question=question), p=chain())],
)
def test_cancelling_a_call_hangs_up(server, make):
    async def main():
        with dspy.context(lm=server.lm()):
            task = asyncio.create_task(exactly(3, make()).acall(question="q"))
        await asyncio.to_thread(server.arrived.wait, 60)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    server.seconds = 60
    asyncio.run(main())
    assert server.disconnected.wait(10)


def test_cancelling_a_call_cancels_an_async_engines_requests_and_frees_their_slots():
    class Stalling:
        async def complete(self, request):
            started.append(1)
            try:
                await asyncio.sleep(60)
            finally:
                stopped.append(1)

    async def main():
        with dspy.context(lm=dspy.LM("x/y", engine=None, async_engine=Stalling(), cache=False)):
            task = asyncio.create_task(module.acall(question="q"))
        while len(started) < 2:
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.wait([task])
        assert len(started) == len(stopped) == 2

    started, stopped, module = [], [], exactly(5, max_concurrency=2)
    asyncio.run(main())
    assert votes(ask(module, answering("A"))) == [5]


@pytest.mark.parametrize("stage", [chain, lambda: exactly(2)])
def test_a_samples_parallel_calls_share_its_tokens(stage):
    def forward(self, question):
        parts = in_parallel(self.solve, "xyz")
        return dspy.Prediction(answer=[part.answer for part in parts])

    module = exactly(3, program(forward, solve=stage()), max_total_tokens=10**6)
    result = ask(module, ScriptedLM([Reply(says("A"), seconds=0.02)], batches=True))
    assert (result.answer, votes(result)) == (["A"] * 3, [3])


def test_a_long_prompt_gets_as_many_samples_as_fit():
    result = ask(SelfConsistent(chain(), max_total_tokens=20_000), answering("A"), question="word " * 7000)
    assert (votes(result), failures(result), result.consistency.stopped) == ([2], [], "max_total_tokens")


def test_time_runs_out_for_a_program_that_blocks_the_loop():
    class Blocking(dspy.Module):
        async def aforward(self, question):
            return chain()(question=question)

    lm = ScriptedLM([Reply(says("A"), seconds=30)])
    with dspy.context(lm=lm), pytest.raises(TimeoutError, match="max_seconds"):
        asyncio.run(exactly(3, Blocking(), max_seconds=0.5).acall(question="q"))
    assert len(lm.requests) == 1


def test_an_abandoned_request_keeps_its_slot_until_it_ends(call):
    released = threading.Event()
    lm, module = (
        ScriptedLM(lambda _: released.wait(30) and says("A"), batches=True),
        exactly(1, max_concurrency=1, max_seconds=0.3),
    )
    for _ in range(3):
        with pytest.raises(TimeoutError):
            call(module, lm)
    assert len(lm.requests) == 1
    released.set()


def test_a_backoff_with_no_time_left_does_not_wait():
    assert next(Scope(None, 0).sleep(60)).seconds == 0
