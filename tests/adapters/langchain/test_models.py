"""ChatOpenAI and ChatDSPy, against a server."""

import asyncio
import json
from itertools import cycle

import pytest
from langchain.agents.structured_output import ProviderStrategy
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.exceptions import ModelAuthenticationError
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

from sc_adapters.langchain import ChatDSPy, SelfConsistentRunnable
from sc_modules.testing import ScriptedLM, calling
from tests.adapters.langchain.scripted import ASK, gated, outcomes
from tests.support.agents import pay
from tests.support.chat_server import ChatServer, completion, error


class Receipt(BaseModel):
    amount: int


def saying(text, finish_reason="stop", **more):
    return {"message": {"role": "assistant", "content": text, **more}, "finish_reason": finish_reason}


def paying(amount, arguments=None):
    function = {"name": "pay", "arguments": arguments or json.dumps({"to": "Ann", "amount": amount})}
    return saying(None, "tool_calls", tool_calls=[{"id": "c", "type": "function", "function": function}])


def bank_model(*choices, last="done", most=128):
    first = cycle(choices)

    def respond(body):
        is_over = body["messages"][-1]["role"] == "tool"
        return completion(
            [saying(last) if is_over else next(first) for _ in range(min(most, body.get("n", 1)))]
        )

    return respond


def openai(server, **options):
    return ChatOpenAI(model="m", base_url=server.url, api_key="none", max_retries=0, **options)


def through_dspy(server, **options):
    return ChatDSPy(server.lm(cache=True, num_retries=0, **options))


either_model = pytest.mark.parametrize("model_at", [openai, through_dspy])


@either_model
def test_an_agreeing_turn_is_one_varied_request(run, model_at):
    with ChatServer(bank_model(paying(20))) as server:
        agent, bank = gated(
            model_at(server, temperature=0, seed=1, top_p=0.1, extra_body={"top_k": 1, "a": 2})
        )
        state = run(agent, ASK, {"callbacks": [usage := UsageMetadataCallbackHandler()]})
    assert (bank.paid, state["hallucination"]) == ([("Ann", 20)], False)
    counted = usage.usage_metadata[state["messages"][1].response_metadata["model_name"]]
    assert (counted["input_tokens"], counted["output_tokens"]) == (200, 120)
    assert [(body["n"], body["temperature"], body["a"]) for body in server.bodies] == [(6, 0.7, 2)] * 2
    assert not any(body["seed"] == 1 or {"top_p", "top_k"} & body.keys() for body in server.bodies)
    cost = state["consistency"]["cost"]
    assert (cost["requests"], cost["input_tokens"], cost["output_tokens"]) == (2, 200, 120)
    assert state["messages"][1].usage_metadata["output_tokens"] == 10


@either_model
@pytest.mark.parametrize(
    "rival",
    [paying(200), paying(20, "[1"), paying(20) | {"finish_reason": "length"}, saying(None, refusal="No.")],
)
def test_each_choice_is_a_sample_of_its_own(model_at, rival):
    with ChatServer(bank_model(paying(20), paying(20), rival)) as server:
        agent, bank = gated(model_at(server), max_samples=6)
        state = agent.invoke(ASK)
    assert (bank.paid, outcomes(state), state["decisions"][0]["votes"]) == ([], ["blocked"], 4)


@either_model
@pytest.mark.parametrize("quirk", ["ignores n", "n", "temperature"])
def test_a_setting_that_the_server_refuses_is_dropped_and_remembered(model_at, quirk):
    answer = bank_model(paying(20), most=1 if quirk == "ignores n" else 128)

    def respond(body):
        return error(400, f"Unsupported parameter: '{quirk}'") if body.get(quirk, 1) != 1 else answer(body)

    with ChatServer(respond) as server:
        agent, bank = gated(model_at(server), check_steps=False)
        state = agent.invoke(ASK)
    assert (bank.paid, state["decisions"][0]["votes"]) == ([("Ann", 20)], 6)
    assert state["consistency"]["cost"]["requests"] == len(server.bodies)
    last_turn = [body for body in server.bodies if body["messages"][-1]["role"] == "tool"]
    assert len(last_turn) == (1 if quirk == "temperature" else 6)


def test_a_wrong_key_is_raised_after_one_request(run):
    with ChatServer(lambda body: error(401, "Bad key.")) as server, pytest.raises(ModelAuthenticationError):
        run(gated(openai(server))[0], ASK)
    assert len(server.bodies) == 1


@either_model
def test_a_providers_structured_output(model_at):
    with ChatServer(bank_model(paying(20), last='{"amount": 20}')) as server:
        state = gated(model_at(server), response_format=ProviderStrategy(Receipt))[0].invoke(ASK)
    assert (state["structured_response"], state["hallucination"]) == (Receipt(amount=20), False)


def test_a_streaming_model_with_structured_output():
    with ChatServer(bank_model(saying('{"amount": 1081}'))) as server:
        plain = SelfConsistentRunnable(openai(server, streaming=True)).invoke("?")
        typed = SelfConsistentRunnable(openai(server).with_structured_output(Receipt)).invoke("?")
    assert (plain["hallucination"], typed["hallucination"], typed["output"].amount) == (False, False, 1081)


@either_model
def test_cancelling_closes_the_request(model_at):
    async def cancel():
        task = asyncio.ensure_future(gated(model_at(server))[0].ainvoke(ASK))
        await asyncio.to_thread(server.arrived.wait, 60)
        task.cancel()
        return await asyncio.to_thread(server.disconnected.wait, 30)

    with ChatServer(seconds=60) as server:
        assert asyncio.run(cancel())


@pytest.mark.parametrize(("batches", "requests"), [(True, 2), (False, 12)])
def test_a_custom_engine_drives_an_agent(run, batches, requests):
    def reply(request):
        return "done" if request.messages[-1].role == "tool" else calling(pay())

    lm = ScriptedLM(reply, native_tools=True, batches=batches, temperature=0, max_tokens=50)
    agent, bank = gated(ChatDSPy(lm))
    assert (run(agent, ASK)["hallucination"], bank.paid, len(lm.requests)) == (False, [("Ann", 20)], requests)
    assert {(one.config.temperature, one.config.max_tokens) for one in lm.requests} == {(0.7, 50)}


def test_outside_a_vote_it_is_an_ordinary_chat_model(run):
    lm = ScriptedLM(["Hello."], temperature=0)
    assert run(ChatDSPy(lm), [("system", "Be brief."), ("user", "Hi.")]).text == "Hello."
    assert (lm.requests[0].system, lm.requests[0].config.temperature) == ("Be brief.", 0)
