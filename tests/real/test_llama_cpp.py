"""A real llama.cpp server, through LiteLLM. LLAMA_SERVER names the program, unless it is on the PATH."""

import json
import os
import shutil
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import dspy
import pytest

from sc_adapters.cli import main
from sc_modules import ByKey, Exact, UnusableReplyError
from sc_modules.sampling.routed_lm import RoutedLM
from tests.support.continuing import STORY, SecondStepIsWrong, WholeReply, assert_continued
from tests.support.llama_server import SLOTS, llama_server
from tests.support.programs import ask, exactly, program, votes

PROGRAM = os.environ.get("LLAMA_SERVER") or shutil.which("llama-server")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="llama-server isn't installed; .ci/run installs it")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("llama")


@pytest.fixture(scope="module")
def url(folder):
    with llama_server(PROGRAM, folder) as address:
        yield address


def slots(url):
    with urllib.request.urlopen(f"{url}/slots") as reply:
        return json.load(reply)


def busy(url):
    return any(slot["is_processing"] for slot in slots(url))


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def model(url, **options):
    return dspy.LM(
        "hosted_vllm/smol", api_base=f"{url}/v1", engine="litellm", **{"max_tokens": 150} | options
    )


def completing(**options):
    """The 135M model can't follow DSPy's format, so this asks it in plain words."""
    return program(lambda self, question: {"answer": dspy.settings.lm(question, **options)[0]})


def test_the_model_answers_with_log_probabilities_in_one_request(call, url):
    module = exactly(SLOTS, completing(stop=[".", ","]), compare=ByKey(lambda answer: "Paris" in answer))
    result = call(module, model(url, seed=1), question="What is the capital of France?")
    assert "Paris" in result.answer
    assert result.consistency.cost.requests == 1
    assert all(sample.mean_logprob < 0 for sample in result.consistency.samples if not sample.failure)


def test_more_samples_than_slots_are_all_independent_despite_greedy_settings(url):
    lm = model(url, temperature=0, seed=1, top_k=1)
    module = exactly(3 * SLOTS, completing(stop=[".", "!", "\n"]), temperature=1.0, compare=Exact())
    result = ask(module, lm, question="Write a sentence about a strange animal.")
    assert sum(votes(result)) >= 10
    assert max(votes(result)) <= 2


def test_a_typed_predictor_is_voted_on(url):
    class Sentiment(dspy.Signature):
        question: str = dspy.InputField()
        happy: bool = dspy.OutputField()

    schema = {"type": "object", "properties": {"happy": {"type": "boolean"}}, "required": ["happy"]}
    lm = model(url, seed=1, extra_body={"response_format": {"type": "json_object", "schema": schema}})
    with dspy.context(adapter=dspy.JSONAdapter()):
        result = ask(exactly(SLOTS, dspy.Predict(Sentiment)), lm, question="I love it!")
    assert isinstance(result.happy, bool)
    assert sum(votes(result)) >= SLOTS - 1


def test_cut_off_replies_do_not_vote(url):
    with pytest.raises(UnusableReplyError, match="cut off"):
        ask(exactly(SLOTS), model(url, max_tokens=3, extra_body={"ignore_eos": True}))


def test_the_server_stops_generating_when_time_runs_out(url):
    """Judged by tokens and not by seconds. A busy machine gets more time, until generation has begun."""
    lm, written = model(url, max_tokens=1800, extra_body={"ignore_eos": True}, cache=False), []
    for seconds in (1, 2, 4, 8, 16, 32, 64):
        earlier = {None, *(slot.get("id_task") for slot in slots(url))}
        with pytest.raises(TimeoutError):
            ask(exactly(2, completing(), max_seconds=seconds), lm)
        eventually(lambda: not busy(url))
        written = [
            slot["next_token"][0]["n_decoded"] for slot in slots(url) if slot.get("id_task") not in earlier
        ]
        if any(written):
            break
    assert 0 < max(written) < 1800


def test_the_command_line_reaches_it(url, capsys):
    arguments = ["--model", "hosted_vllm/smol", "--api-base", f"{url}/v1", "--max-reply-tokens", "1"]
    assert main(["ask", "What is 2 + 2?", "--max-samples", "3", *arguments]) == 2
    assert "cut off" in capsys.readouterr().err


def assert_backtracks(lm):
    """A seed doesn't fix the server's text. About one reply in four has a second step."""
    tries = []
    for seed in range(1, 41):
        try:
            with dspy.context(adapter=WholeReply()):
                module = exactly(1, verifiers=SecondStepIsWrong())
                result = ask(module, lm.copy(seed=seed, max_tokens=120), question=STORY)
        except UnusableReplyError as error:
            tries.append(error.kind)
            continue
        cuts = result.consistency.backtracks
        tries.append([(cut.outcome, cut.continuation.failure) for cut in cuts])
        if any(
            cut.outcome != "failed" and cut.continuation.rationale != cut.original.rationale for cut in cuts
        ):
            return assert_continued(result)
    return pytest.fail(f"The model never wrote a second sentence that it could finish: {tries}")


def test_a_backtrack_is_continued_by_the_server(url):
    assert_backtracks(model(url))


def test_two_replicas_lose_no_vote_when_one_is_killed_and_share_again_when_it_is_back(url, folder):
    module = exactly(2, completing(stop=[".", ","]), compare=Exact())

    def requests():
        report = ask(module, lm, question="What is the capital of France?").consistency
        assert [sample.failure for sample in report.samples] == [None, None]
        assert all(sample.mean_logprob < 0 for sample in report.samples)
        return report.cost.requests

    with ExitStack() as alive, ThreadPoolExecutor(1) as pool:
        other = alive.enter_context(llama_server(PROGRAM, folder, "other"))
        lm = RoutedLM("hosted_vllm/smol", [f"{url}/v1", f"{other}/v1"], seed=1, cache=False, num_retries=0)
        for _ in range(40):
            asked = pool.submit(requests)
            eventually(lambda: asked.done() or busy(other))  # noqa: B023
            if not asked.done():
                break
            assert asked.result() <= 2
        else:
            pytest.fail("No question went to the second replica.")
        alive.close()
        # On a busy machine the two samples may be sent apart. Each then tries a replica at most once.
        assert asked.result() <= 4
    assert max(requests(), requests()) <= 4

    assert_backtracks(lm)

    with llama_server(PROGRAM, folder, "other", urlsplit(other).port):
        eventually(lambda: requests() and any("id_task" in slot for slot in slots(other)))
