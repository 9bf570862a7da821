"""Against a server that misbehaves: no lost vote, no hang, and nothing left behind."""

import asyncio
import gc
import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import dspy
import httpx
import litellm
import pytest
from dspy.clients.cache import Cache

from sc_modules import SelfConsistent
from sc_modules.sampling import experience, faults, retention, tries
from sc_modules.sampling.affinity import Affinity, Route
from sc_modules.sampling.routed_lm import RoutedLM
from tests.support.chat_server import agreeing, error
from tests.support.faulty_server import FAILURES, SHORTFALLS, STALLS, FaultyServer, question, seeded
from tests.support.programs import answering, ask, chain, exactly, votes

TIMEOUT = dspy.LMTimeoutError("stalled")

pytestmark = pytest.mark.filterwarnings("ignore:.*`ReadOnly` qualifier")


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(faults, "backoff", lambda *args: 0)


@pytest.fixture
def impatient(monkeypatch):
    """The default limits, with a minute scaled down to a moment."""
    monkeypatch.setattr(tries.Pace, "overdue", 0.5)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("engine", "kinds"),
    [("litellm", FAILURES + SHORTFALLS), ("lm15", ("cut JSON", "empty body", "no choices", "null choices"))],
)
def test_no_fault_costs_a_vote_or_a_later_requests_features(engine, kinds):
    with FaultyServer(
        lambda row, attempt: kinds[row] if row < len(kinds) and not attempt else None
    ) as server:
        lm = server.lm(engine=engine)
        for row, kind in enumerate(kinds):
            result = ask(exactly(2), lm, question=question(row))
            assert (votes(result), result.consistency.cost.requests) == ([2], server.attempts[row]), kind
        report = ask(exactly(8), lm, question=question(99)).consistency
    assert {sample.mean_logprob for sample in report.samples} == {-0.5}
    assert report.cost.requests == (1 if engine == "litellm" else 8)


@pytest.mark.parametrize("stall", STALLS)
def test_a_stall_is_given_up_by_default_and_its_connection_closed(impatient, stall):
    with FaultyServer(lambda row, attempt: None if attempt else stall) as server:
        assert votes(ask(exactly(2), server.lm(), question=question(1))) == [2]
        eventually(lambda: not server.stalled)


def test_a_server_that_always_stalls_is_tried_twice(monkeypatch):
    monkeypatch.setattr(tries, "LONGEST_WAIT", 0.3)
    with FaultyServer(lambda row, attempt: "trickle") as server:
        with pytest.raises(dspy.LMTimeoutError, match="set its `timeout`"):
            ask(SelfConsistent(chain()), server.lm(), question=question(1))
        assert server.attempts[1] <= 2


@pytest.mark.parametrize(
    ("replies", "retries", "timeout", "limits"),
    [
        ([], 3, None, [600, 600]),
        ([1] * 9, 3, None, [600, 600]),
        ([1] * 10, 3, None, [60, 600]),
        ([1] * 10 + [25], 3, None, [250, 600]),
        ([1] * 10 + [90], 3, None, [600, 600]),
        ([1] * 10, 0, None, [600]),
        ([1] * 10, 2, 3600, [7200] * 3),
        ([1] * 10, 1, httpx.Timeout(None), [None] * 2),
    ],
)
def test_the_limits_on_a_request_that_keeps_stalling(replies, retries, timeout, limits):
    pace, attempts = tries.Pace(), tries.Tries(Route(Affinity()), retries, timeout)
    for seconds in replies:
        pace.note(seconds)
    seen = [attempts.seconds(pace)]
    while attempts.pause_after(TIMEOUT) is not None:
        seen.append(attempts.seconds(pace))
    assert seen == limits


def test_a_longer_timeout_that_is_set_in_litellm_holds(server, monkeypatch):
    monkeypatch.setattr(tries, "LONGEST_WAIT", 1e-6)
    models = [{"model_name": "g", "litellm_params": {"model": "hosted_vllm/m", "api_base": server.url}}]
    assert votes(ask(exactly(2), RoutedLM("g", litellm.Router(models, timeout=900), cache=False))) == [2]
    monkeypatch.setattr(litellm, "request_timeout", 900)
    assert votes(ask(exactly(2), server.lm())) == [2]


def test_a_feature_lost_to_a_stray_refusal_is_tried_again_later(server, monkeypatch):
    monkeypatch.setattr(experience, "REMEMBERED_SECONDS", 0)
    server.respond = lambda body: agreeing(body) if server.bodies[1:] else error(400, "Bad request")
    lm = server.lm()
    for _ in range(2):
        ask(exactly(2), lm)
    assert [body.get("logprobs") for body in server.bodies] == [True, None, True]


def test_a_self_hosted_models_price_and_callbacks_still_work(server, monkeypatch):
    lm, heard = server.lm("hosted_vllm/priced"), threading.Event()
    for _ in range(2):
        ask(exactly(2), lm)

    async def hear(*details):
        heard.set()

    with monkeypatch.context() as patch:
        patch.setattr(litellm, "_async_success_callback", [hear])
        ask(exactly(2), lm)
        assert heard.wait(60)
    prices = {"input_cost_per_token": 0.01, "output_cost_per_token": 0.1, "litellm_provider": "hosted_vllm"}
    litellm.register_model({lm.model: prices})
    for _ in range(2):
        ask(exactly(2), lm)
    assert [entry["cost"] or 0 for entry in lm.history] == pytest.approx([0, 0, 0, 3, 3])


def test_a_rule_that_bars_a_prompt_holds_after_the_first_reply(server, monkeypatch):
    monkeypatch.setattr(litellm, "pre_call_rules", [lambda prompt: "secret" not in prompt])
    lm = server.lm(num_retries=0)
    ask(exactly(2), lm)
    with pytest.raises(dspy.LMError):
        ask(exactly(2), lm, question="What is the secret?")
    assert len(server.bodies) == 1


def test_a_callback_that_one_model_names_hears_every_request(server, monkeypatch):
    named, usual = [], litellm.utils.function_setup

    def setup(*details, success_callback, **options):
        named.extend(success_callback)
        return usual(*details, **options)

    monkeypatch.setattr(litellm.utils, "function_setup", setup)
    for _ in range(2):
        ask(exactly(2), server.lm(success_callback=["mine"], num_retries=0))
    assert named == ["mine", "mine"]


def test_calls_dont_queue_for_a_cache_that_is_not_on_disk(monkeypatch):
    both = threading.Barrier(2, timeout=10)

    class Remote(Cache):
        def get(self, *details, **options):
            both.wait()

    monkeypatch.setitem(vars(dspy), "cache", Remote(False, True, None))
    assert votes(ask(exactly(2), answering("4", cache=True))) == [2]


def test_old_calls_lose_their_text_and_keep_their_usage(monkeypatch):
    monkeypatch.setattr(retention, "KEPT_WHOLE", 2)
    monkeypatch.setattr(retention, "_whole", retention.deque())
    lm = answering("A")
    for _ in range(5):
        ask(exactly(1), lm)
    assert [bool(entry["messages"]) for entry in lm.history] == [False] * 3 + [True] * 2
    assert [entry["usage"] for entry in lm.history] == [lm.history[-1]["usage"]] * 5
    assert len(dspy.settings.trace) == 3
    lm.inspect_history(5, shown := io.StringIO())
    assert "max_history_size" in shown.getvalue()

    lm.history.clear()
    with dspy.context(max_history_size=20_000, trace=[]):
        for _ in range(5):
            ask(exactly(1), lm)
        assert len(dspy.settings.trace) == sum(bool(entry["messages"]) for entry in lm.history) == 5


def open_files(folder):
    found = 0
    for path in Path("/proc/self/fd").glob("*"):
        with suppress(FileNotFoundError):
            found += path.readlink().is_relative_to(folder)
    return found


@pytest.mark.parametrize("replicas", [1, 2])
def test_many_questions_lose_nothing_and_leave_nothing(impatient, monkeypatch, tmp_path, replicas):
    monkeypatch.setitem(vars(dspy), "cache", Cache(True, True, tmp_path))
    module, plan, rows, callers = SelfConsistent(chain()), seeded(1, 0.3, 0.1), range(32), 4

    def affinities():
        gc.collect()
        return sum(type(one) is Affinity for one in gc.get_objects())

    earlier = affinities()
    with FaultyServer(plan) as first, FaultyServer(plan) as second:
        second.attempts = first.attempts
        options = {"cache": True, "num_retries": 8}
        lm = (
            RoutedLM("hosted_vllm/m", [first.url, second.url], **options)
            if replicas > 1
            else first.lm(**options)
        )

        def answer(row):
            with dspy.context(lm=lm, trace=[]):
                asked = {"question": question(row)}
                result = asyncio.run(module.acall(**asked)) if row % 2 else module(**asked)
            return result.answer, result.hallucination, result.consistency.cost.requests

        threads = threading.active_count()
        with ThreadPoolExecutor(callers) as pool:
            answers, flags, requests = zip(*pool.map(answer, rows), strict=True)
        assert (answers, set(flags)) == (tuple(str(row + 7) for row in rows), {False})
        # A request that is given up under load may be counted and never arrive.
        assert all(counted >= first.attempts[row] > 0 for row, counted in enumerate(requests))
        assert len(set(first.served + second.served)) > 12
        assert answer(0) == ("7", False, 0)
        eventually(lambda: not first.stalled and not second.stalled)
        connections = len(first.connections) + len(second.connections)
        assert connections <= 4 * callers * replicas
        assert threading.active_count() - connections <= threads + 10 * callers

    assert len(dspy.cache.memory_cache) == 0
    # Three files a database, for this thread and the cache's own.
    assert open_files(tmp_path) <= 16 * 3 * 2
    # An open connection holds the context of the question that opened it.
    assert affinities() - earlier < len(rows)
