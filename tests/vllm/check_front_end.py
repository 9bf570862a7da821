"""Our requests through vLLM's own validation, chat template and response builder. Run: make vllm-check.

The front end doesn't generate, so a shim supplies the tokens between its render and derender endpoints.
"""

import os

import dspy
import httpx
import pytest
from transformers import AutoTokenizer

from sc_modules import SelfConsistent
from tests.support.chat_server import ChatServer, choice
from tests.support.llama_server import serving
from tests.support.programs import SMALL_MODEL, ask, chain, exactly, failures, votes

MODEL = f"hosted_vllm/{SMALL_MODEL}"


@pytest.fixture(scope="module")
def front_end(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {
            "VLLM_NO_USAGE_STATS": "1",
            "CUDA_VISIBLE_DEVICES": "",
            "VLLM_TARGET_DEVICE": "cpu",
        }.items():
            patch.setenv(name, value)
        command = [os.environ["VLLM"], "launch", "render", SMALL_MODEL]
        with serving(command, tmp_path_factory.mktemp("vllm") / "server.log", seconds=280) as url:
            yield f"{url}/v1/chat/completions"


class Shim(ChatServer):
    def __init__(self, front_end):
        super().__init__(self.relay)
        self.front_end, self.tokenizer = front_end, AutoTokenizer.from_pretrained(SMALL_MODEL)
        self.sampling, self.prompts = [], []
        self.write = lambda index: (choice()["message"]["content"], "stop")

    def relay(self, body):
        rendered = httpx.post(f"{self.front_end}/render", json=body, timeout=60)
        if rendered.is_error:
            return rendered.status_code, rendered.json()
        prompt, sampling = rendered.json()["token_ids"], rendered.json()["sampling_params"]
        self.sampling.append(sampling)
        self.prompts.append(self.tokenizer.decode(prompt))
        choices = []
        for index in range(sampling.get("n", 1)):
            text, reason = self.write(index)
            tokens = self.tokenizer.encode(text)
            scores = [{"token_id": token, "logprob": -0.25} for token in tokens]
            logprobs = None if sampling.get("logprobs") is None else {"content": scores}
            choices.append(
                {"index": index, "token_ids": tokens, "finish_reason": reason, "logprobs": logprobs}
            )
        generated = {
            "generate_response": {"choices": choices},
            "prompt_tokens": len(prompt),
            "chat_request": body,
        }
        reply = httpx.post(
            f"{self.front_end}/derender", json={"model": body["model"], **generated}, timeout=60
        )
        return reply.status_code, reply.json()


@pytest.fixture
def vllm(front_end):
    with Shim(front_end) as shim:
        yield shim


@pytest.mark.parametrize("engine", ["litellm", "auto"])
def test_a_wave_is_one_valid_request(call, vllm, engine):
    report = call(exactly(16), vllm.lm(MODEL, engine=engine), question="What is 2 + 2?").consistency
    assert [(one["n"], one["temperature"]) for one in vllm.sampling] == [(16, 0.7)]
    assert "<question>\nWhat is 2 + 2?\n</question>" in vllm.prompts[0]
    assert (report.cost.requests, report.cost.input_tokens) == (
        1,
        len(vllm.tokenizer.encode(vllm.prompts[0])),
    )
    assert {sample.mean_logprob for sample in report.samples} == {-0.25}


def test_vllm_rejects_greedy_waves_so_ours_are_never_greedy(vllm):
    greedy = {"model": SMALL_MODEL, "messages": [{"role": "user", "content": "q"}], "n": 2, "temperature": 0}
    assert vllm.relay(greedy)[0] == 400
    assert votes(ask(exactly(4), vllm.lm(MODEL, temperature=0, top_k=1, extra_body={"top_p": 0.01}))) == [4]
    (sampling,) = vllm.sampling
    assert (sampling["temperature"], sampling.get("top_k", 0), sampling.get("top_p", 1)) == (0.7, 0, 1)


def test_no_two_choices_share_a_seed(vllm):
    vllm.write = lambda index: (choice(f"{len(vllm.sampling)}-{index}")["message"]["content"], "stop")
    ask(SelfConsistent(chain(), stop="consol"), vllm.lm(MODEL, seed=1))
    seeds = [one["seed"] + index for one in vllm.sampling for index in range(one.get("n", 1))]
    assert len(set(seeds)) == 16


@pytest.mark.parametrize(("reason", "kind"), [("length", "cut off"), ("abort", "error")])
def test_one_bad_choice_fails_alone(vllm, reason, kind):
    vllm.write = lambda index: (choice()["message"]["content"], "stop" if index else reason)
    result = ask(exactly(4), vllm.lm(MODEL))
    assert (votes(result), failures(result)) == ([3], [kind])


def test_the_json_adapters_format_is_enforced(vllm):
    vllm.write = lambda index: ('{"reasoning": "r", "answer": "4"}', "stop")
    with dspy.context(adapter=dspy.JSONAdapter()):
        assert votes(ask(exactly(3), vllm.lm(MODEL))) == [3]
    assert vllm.sampling[0]["structured_outputs"]


def test_a_token_cap_larger_than_the_context_is_accepted(vllm):
    assert votes(ask(exactly(3, max_total_tokens=100_000), vllm.lm(MODEL))) == [3]


@pytest.mark.parametrize("engine", ["litellm", "auto"])
def test_a_backtracks_prefix_reaches_the_prompt_unclosed(vllm, engine):
    kept, ending = (
        "<reasoning>\nThere are 23 rows.\n",
        "23 * 47 = 1081\n</reasoning>\n\n<answer>\n1081\n</answer>",
    )
    texts = iter([kept + ending.replace("1081", "1071"), ending])
    vllm.write = lambda index: (next(texts), "stop")
    result = ask(exactly(1), vllm.lm(MODEL, engine=engine))
    assert vllm.prompts[1].endswith(f"assistant\n{kept}")
    assert (result.reasoning, result.answer) == ("There are 23 rows.\n23 * 47 = 1081", "1081")


def test_a_wrong_name_and_an_overlong_prompt_are_clear_errors(vllm):
    with pytest.raises(dspy.LMUnsupportedModelError, match="does not exist"):
        ask(SelfConsistent(chain()), vllm.lm("hosted_vllm/nonesuch"))
    with pytest.raises(dspy.ContextWindowExceededError):
        ask(SelfConsistent(chain()), vllm.lm(MODEL), question="word " * 9000)
    assert len(vllm.bodies) == 2
