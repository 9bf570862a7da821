"""Each feature's time through each interface, as a multiple of the same call with no wrapper.

python -m benchmarks.interfaces [--local]

The server runs in another process, takes 0.5 s for any request, and gives samples that agree.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextvars import copy_context
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

import dspy
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

from sc_adapters.langchain import SelfConsistentRunnable, ToolGateMiddleware
from sc_adapters.local import LocalLM
from sc_modules import SelfConsistent, ToolGate
from tests.support.chat_server import ChatServer, choice, completion

_SECONDS = 0.5
_LARGE = "Read all this first."
QUESTIONS = {
    "small": "Ann has 12 pens, and gets 3 more at each step. How many has she then?",
    "large": f"{_LARGE} {'The shop on the corner sells paper, ink and string. ' * 1500}How many has Ann?",
}


def respond(body: dict[str, Any]) -> Any:
    whole = json.dumps(body["messages"])
    is_large = _LARGE in whole
    steps = [f"Then she has {12 + 3 * at} + 3 = {15 + 3 * at} pens." for at in range(60 if is_large else 3)]
    answer = 12 + 3 * len(steps)
    tools = [tool["function"]["name"] for tool in body.get("tools", ())]
    if tools and (whole.count('"role": "tool"') < (8 if is_large else 1) or "submit" in tools):
        is_done = whole.count('"role": "tool"') >= (8 if is_large else 1)
        name, given = ("submit", {"answer": "15"}) if is_done else (tools[0], {"to": "Ann", "amount": 20})
        call = {"id": f"call{len(whole)}", "type": "function"}
        call["function"] = {"name": name, "arguments": json.dumps(given)}
        reply = choice(message={"role": "assistant", "tool_calls": [call]}, finish_reason="tool_calls")
    elif "<reasoning>" in whole:
        reply = choice(answer, "\n".join(steps))
    else:
        text = "15" if tools else "\n".join([*steps, f"The answer is {answer}."])
        reply = choice(message={"role": "assistant", "content": text})
    return completion([reply] * body.get("n", 1))


def serve(addresses: Any) -> None:
    server = ChatServer(respond, _SECONDS)
    addresses.put(server.url)
    server.serve_forever()


def payment_tools(count: int) -> list[Callable[..., str]]:
    def tool(number: int) -> Callable[..., str]:
        def pay(to: str, amount: float, memo: str = "") -> str:
            """Send money."""
            return "Sent."

        pay.__name__ = f"pay{number or ''}"
        return pay

    return [tool(number) for number in range(count)]


def seconds(repeats: int, *calls: Callable[[], object]) -> list[float]:
    """Medians, in turn, after one call each to warm up."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(repeats + 1):
        for call, own in zip(calls, times, strict=True):
            began = time.perf_counter()
            call()
            own.append(time.perf_counter() - began)
    return [median(own[1:]) for own in times]


def ratios(url: str, size: str, repeats: int, runner: asyncio.Runner) -> dict[str, list[float]]:
    question, tools = QUESTIONS[size], payment_tools(30 if size == "large" else 2)
    chat, messages = ChatOpenAI(model="gpt-4o", base_url=url), {"messages": [("user", question)]}
    chain = dspy.ChainOfThought("question -> answer", rationale_field_type=str)
    agent, fixed = dspy.ReAct("question -> answer", tools), {"min_samples": 6, "max_samples": 6}
    features = {
        "A vote of 6": (
            (chain, SelfConsistent(chain, **fixed)),
            (chat, SelfConsistentRunnable(chat, **fixed)),
            question,
        ),
        "A gated agent": (
            (agent, ToolGate(agent)),
            (create_agent(chat, tools), create_agent(chat, tools, middleware=[ToolGateMiddleware()])),
            messages,
        ),
    }

    def awaited(start: Callable[[], Any]) -> Callable[[], object]:
        return lambda: runner.run(start(), context=copy_context())

    found = {}
    for feature, (modules, runnables, given) in features.items():
        ways = [
            [partial(one, question=question) for one in modules],
            [awaited(partial(one.acall, question=question)) for one in modules],
            [partial(one.invoke, given) for one in runnables],
            [awaited(partial(one.ainvoke, given)) for one in runnables],
        ]
        found[f"{feature}, {size}"] = [ours / bare for bare, ours in (seconds(repeats, *way) for way in ways)]
    return found


def command(*arguments: str, text: str = "") -> Callable[[], object]:
    program = Path(sys.executable).with_name("selfconsistent")
    return partial(
        subprocess.run, [program, *arguments], input=text.encode(), capture_output=True, check=True
    )


def in_process() -> None:
    turn = dspy.ReAct("question -> answer", payment_tools(2)).react
    inputs = {"history": dspy.History(messages=[]), "turn_budget": "Turn 1 of 20."}
    inputs["tools"] = list(map(dspy.Tool, payment_tools(2)))
    amounts = iter(range(20, 99))
    with dspy.context(lm=LocalLM(cache=False, max_tokens=100)):
        calls = [
            lambda one=one: one(question=f"Pay Ann {next(amounts)} dollars.", **inputs)
            for one in (turn, ToolGate(turn, min_confidence=0))
        ]
        bare, ours = seconds(3, *calls)
    print(f"In process, a gated turn takes {ours:.1f} s and a bare one {bare:.1f} s: {ours / bare:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--local", action="store_true", help="time a turn of the in-process model instead")
    options = parser.parse_args()
    if options.local:
        in_process()
        return
    os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", OPENAI_API_KEY="none")
    processes = get_context("spawn")
    addresses = processes.Queue()
    processes.Process(target=serve, args=(addresses,), daemon=True).start()
    url = addresses.get()
    dspy.configure(lm=dspy.LM("openai/gpt-4o", "chat", api_base=url, engine="litellm", cache=False))
    print("| | DSPy | DSPy, async | LangChain | LangChain, async |\n| --- | --- | --- | --- | --- |")
    with asyncio.Runner() as runner:
        for size, repeats in (("small", options.repeats), ("large", 1)):
            for name, row in ratios(url, size, repeats, runner).items():
                print(f"| {name} |", *(f"{ratio:.2f} |" for ratio in row), flush=True)
    ask = ["ask", "-", "--model", "hosted_vllm/m", "--api-base", url, "--no-cache"]
    print(f"--help: {seconds(options.repeats, command('--help'))[0]:.2f} s")
    for size, question in QUESTIONS.items():
        print(f"ask, {size}: {seconds(1, command(*ask, text=question))[0]:.1f} s")


if __name__ == "__main__":
    main()
