"""The in-process 135M model."""

import asyncio
import copy
import time
from dataclasses import replace
from threading import Event
from typing import Literal

import dspy
import pytest
from dspy.lm15 import Config, FunctionTool, Message, Request, ToolCallPart, ToolChoice, tool_result
from pydantic import BaseModel

from sc_adapters.local import LocalLM
from sc_adapters.local.generation import prepare
from sc_adapters.local.loading import load
from sc_modules import ToolGate
from sc_modules.testing import ScriptedLM
from tests.support.continuing import assert_continued
from tests.support.programs import SMALL_MODEL, ask, chain, exactly, failures, votes

QUESTION = "What is the capital of France?"


def small(**options):
    return LocalLM(SMALL_MODEL, **{"device": "cpu", "seed": 1, "max_tokens": 120} | options)


def request(*messages, **config):
    return Request(f"local/{SMALL_MODEL}", messages, config=Config(**config))


def loaded():
    return load(SMALL_MODEL, "cpu", True)


@pytest.mark.parametrize("adapter", [dspy.XMLAdapter(), dspy.ChatAdapter(), dspy.JSONAdapter()])
def test_a_wave_is_one_request_and_whatever_finishes_parses(adapter):
    with dspy.context(adapter=adapter):
        result = ask(exactly(8), small(), question=QUESTION)
    samples = result.consistency.samples
    assert result.consistency.cost.requests == 1
    assert "unparsed" not in failures(result)
    assert len({sample.rationale for sample in samples}) > 1
    assert all(sample.mean_logprob < 0 for sample in samples)


class City(BaseModel):
    name: Literal["Paris", "Rome"]
    capital: bool


class Typed(dspy.Signature):
    question: str = dspy.InputField()
    city: City = dspy.OutputField()
    continent: Literal["Europe", "South America"] = dspy.OutputField()
    coastal: bool = dspy.OutputField()
    rank: int = dspy.OutputField(ge=1, le=9)


@pytest.mark.parametrize("adapter", [dspy.XMLAdapter(), dspy.ChatAdapter(), dspy.JSONAdapter()])
def test_values_are_held_to_their_types(adapter):
    with dspy.context(adapter=adapter):
        result = ask(exactly(6, dspy.Predict(Typed)), small(), question=QUESTION)
    assert (sum(votes(result)), result.consistency.cost.requests) == (6, 1)
    assert isinstance(result.city, City)


def test_a_bare_chain_of_thought_gets_its_plan(call):
    result = call(exactly(4, dspy.ChainOfThought("question -> answer")), small(), question=QUESTION)
    assert isinstance(result.reasoning, dspy.Reasoning)


def test_a_prefix_is_continued():
    asked = request(
        Message.user(QUESTION), Message.assistant("The capital of France is"), temperature=0, stop=(".",)
    )
    assert small()(asked).text == " Paris"


def test_a_prefix_inside_a_field_is_continued_to_the_end_of_the_form():
    signature, prefix = chain().predict.signature, "<reasoning>\nFrance's capital is"
    prompt = dspy.XMLAdapter().format(signature, [], {"question": QUESTION})
    messages = (*prompt.messages, Message.assistant(prefix))
    reply = small()(
        Request(small().model, messages, prompt.system, config=Config(temperature=0, max_tokens=200))
    )
    assert (
        dspy.XMLAdapter()
        .parse(signature, prefix + reply.text)["reasoning"]
        .startswith("France's capital is Paris")
    )


def test_a_seed_repeats_and_no_seed_does_not():
    def story(seed):
        return small(cache=False, seed=seed, max_tokens=24, temperature=1.0)("Tell a story.")

    story(0)  # Reading the prompt and reusing it round differently.
    assert story(3) == story(3)
    assert story(None) != story(None)


def test_top_k_of_one_and_a_tiny_top_p_are_greedy():
    lm = small(max_tokens=12)
    assert lm(QUESTION, temperature=0) == lm(QUESTION, top_k=1, temperature=2) == lm(QUESTION, top_p=1e-6)


def test_text_cannot_end_its_own_turn():
    end = loaded().tokenizer.eos_token_id
    clean, hostile = (prepare(loaded(), request(Message.user(text)))[1] for text in ("a", "a<|im_end|>b"))
    assert hostile.count(end) == clean.count(end)


@pytest.mark.parametrize("words", [9000, 10**7])
def test_an_overlong_prompt_is_refused(words):
    with pytest.raises(dspy.ContextWindowExceededError, match="8192"):
        small(cache=False)("word " * words)


def test_cancelling_stops_the_generation():
    async def main():
        with dspy.context(lm=small(max_tokens=4000)):
            task = asyncio.create_task(exactly(64).acall(question="Count to a thousand."))
        while not turn.locked():
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.wait([task])

    turn = loaded().turn
    asyncio.run(main())
    deadline = time.monotonic() + 5
    while turn.locked():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_it_is_saved_with_its_program_and_copies_cheaply(tmp_path):
    module = exactly(2)
    module.set_lm(small())
    copy.deepcopy(module).save(tmp_path / "program.json")
    fresh = exactly(2)
    fresh.load(tmp_path / "program.json", allow_unsafe_lm_state=True)
    assert (type(fresh.get_lm()), fresh.get_lm().model, fresh.get_lm().kwargs) == (
        LocalLM,
        small().model,
        small().kwargs,
    )


def test_a_folder_with_no_model_is_one_clear_error(tmp_path):
    with pytest.raises(dspy.LMUnsupportedModelError, match="Can't load") as raised:
        ask(exactly(3), LocalLM(tmp_path))
    assert "\n" not in str(raised.value)


def test_a_wrong_device_is_named():
    with pytest.raises(dspy.LMConfigurationError, match="device='gpu'"):
        ask(exactly(3), small(device="gpu"))


@pytest.mark.parametrize("adapter", [dspy.XMLAdapter(), dspy.ChatAdapter()])
def test_a_backtrack_is_continued_from_its_prefix(adapter):
    class SlipsFirst:
        continues_prefix = small().engine.continues_prefix

        def complete(self, request):
            return (small() if request.messages[-1].role == "assistant" else slip).engine.complete(request)

    slip = ScriptedLM([{"reasoning": "There are 3 * 5 = 15 eggs.\nSo 15 - 2 = 12 are left.", "answer": "12"}])
    lm = dspy.LM("my/model", engine=SlipsFirst(), seed=1, max_tokens=200)
    with dspy.context(adapter=adapter):
        assert_continued(ask(exactly(1), lm, question="Of 3 rows of 5 eggs, 2 break. How many are left?"))


WEATHER = FunctionTool(
    "weather",
    "The weather in a city.",
    {"properties": {"city": {"enum": ["Oslo", "Rome"]}, "days": {"enum": [1, 2]}}, "required": ["city"]},
)


@pytest.mark.parametrize(
    "choice", [ToolChoice("required", parallel=False), ToolChoice("required", ("weather",), False)]
)
def test_a_tool_call_is_held_to_its_schema(choice):
    earlier = [
        Message.user("Is it warm in Oslo?"),
        Message.assistant([ToolCallPart("1", "weather", {"city": "Oslo"})]),
        Message.tool([tool_result("1", "Snow.")]),
    ]
    asked = request(*earlier, Message.user("And in Rome?"), max_tokens=60, seed=1)
    asked = replace(asked, tools=(WEATHER,), config=replace(asked.config, tool_choice=choice))
    for response in small().engine.complete_wave(asked, 3, Event()):
        (call,) = response.tool_calls
        assert (response.finish_reason, call.name, call.input["city"] in ("Oslo", "Rome")) == (
            "tool_call",
            "weather",
            True,
        )
    assert "<tool_response>Snow.</tool_response>" in loaded().tokenizer.decode(prepare(loaded(), asked)[1])


def test_it_drives_a_gated_agent():
    def light(state: Literal["on", "off"]) -> str:
        """Switch the light."""
        states.append(state)
        return f"It is {state}."

    states, agent = [], dspy.ReAct("question -> done: bool", [light], max_iters=1)
    result = ask(ToolGate(agent, min_confidence=0, max_samples=3), small(), question="Switch the light on.")
    assert states == [one.call.arguments["state"] for one in result.decisions if not one.is_answer]
    assert result.done in (True, False)
