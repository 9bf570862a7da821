"""A chat model whose replies depend on the agent's turn, and an agent that uses it."""

import asyncio
from itertools import cycle
from threading import Lock
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool

from sc_adapters.langchain import ToolGateMiddleware
from tests.support.agents import Bank

ASK = {"messages": [("user", "Pay Ann.")]}
THREAD = {"configurable": {"thread_id": "1"}}
_USAGE = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}


class Scripted(BaseChatModel):
    """`script` takes the messages, and gives a text, a call, a list of calls, a message or an error."""

    script: Any
    requests: Any
    temperature: float | None = None
    seed: int | None = None
    top_k: int | None = None
    _llm_type = property(lambda self: "scripted")

    def bind_tools(self, tools, **settings):
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(self, messages, stop=None, run_manager=None, **settings):
        self.requests.append(
            {"temperature": self.temperature, "seed": self.seed, "top_k": self.top_k} | settings
        )
        return _result(self.script(messages))

    async def _agenerate(self, messages, stop=None, run_manager=None, **settings):
        if asyncio.iscoroutinefunction(self.script):
            return _result(await self.script(messages))
        return self._generate(messages, **settings)

    def _stream(self, messages, stop=None, run_manager=None, **settings):
        reply = self._generate(messages, **settings).generations[0].message
        yield ChatGenerationChunk(message=AIMessageChunk(reply.content, tool_calls=reply.tool_calls))


def _result(line):
    if isinstance(line, Exception):
        raise line
    if isinstance(line, tuple | list):
        calls = enumerate([line] if isinstance(line, tuple) else line)
        line = AIMessage(
            "", tool_calls=[{"name": n, "args": args, "id": f"c{at}"} for at, (n, args) in calls]
        )
    reply = AIMessage(line) if isinstance(line, str) else line.model_copy(deep=True)
    reply.usage_metadata = _USAGE
    return ChatResult(generations=[ChatGeneration(message=reply)])


def scripted(script, **fields):
    return Scripted(script=script, requests=[], **fields)


def by_turn(*turns, **fields):
    """Each turn is a list of replies, given in rotation. After the last, the model says "done"."""
    replies, lock = [cycle(turn) for turn in turns], Lock()

    def script(messages):
        turn = sum(message.type == "ai" for message in messages)
        with lock:
            return next(replies[turn]) if turn < len(replies) else "done"

    return scripted(script, **fields)


def gated(model, *, outer=(), inner=(), more_tools=(), checkpointer=None, response_format=None, **options):
    bank = Bank()
    agent = create_agent(
        model,
        [bank.pay, bank.search, *more_tools],
        middleware=[*outer, ToolGateMiddleware(**options), *inner],
        checkpointer=checkpointer,
        response_format=response_format,
    )
    return agent, bank


def outcomes(state):
    return [one["outcome"] for one in state["decisions"] if not one["is_answer"]]


def results(state):
    return [message for message in state["messages"] if message.type == "tool"]
