"""An OpenAI-style chat server that replays recorded samples, and takes as long as writing them would.

Each run has an address of its own, with its own slots and its own place in each question's samples.
"""

import asyncio
import json
import socket
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from aiohttp import web

from benchmarks.peer_questions import Question, Recorded
from sc_modules.core.text import estimate_tokens

_PROMPT_COST = 0.05
"""The time to read a token, over the time to write one."""
_TEXTLESS = ("<reasoning>\n\n</reasoning>", "\nAnswer: ")
_LOGPROB = json.dumps({"token": " the", "logprob": -0.25, "bytes": list(b" the"), "top_logprobs": []})


class Lane:
    """One run's server. As in vLLM, a request's `n` choices queue for a slot each, and prompts are cached."""

    def __init__(self, slots: int) -> None:
        self.used = Counter[str]()
        self._slots = asyncio.Semaphore(slots)
        self._drawn = Counter[str]()
        self._prompt_read_at: dict[str, float] = {}

    async def complete(self, question: Question, body: dict[str, Any]) -> str:
        last = body["messages"][-1]
        prefix = _text(last) if last["role"] == "assistant" else ""
        prompt = "\n".join(map(_text, body["messages"])).removesuffix(prefix)
        read = estimate_tokens(prompt + prefix)
        self.used.update(requests=1, input_tokens=read)
        replies = [self._reply(question, prompt, prefix) for _ in range(body.get("n", 1))]
        await asyncio.gather(*(self._write(question, read, tokens) for _, tokens in replies))
        written = sum(tokens for _, tokens in replies)
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        choices = ", ".join(_choice(at, *reply, body.get("logprobs")) for at, reply in enumerate(replies))
        fields = {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "usage": usage}
        return _extended(fields, "choices", f"[{choices}]")

    def _reply(self, question: Question, prompt: str, prefix: str) -> tuple[str, int]:
        if prefix:
            # No other ending was recorded, so a backtrack pays for the same one again.
            texts = ((_formatted(sample, prompt), sample.tokens) for sample in question.samples)
            text, tokens = next(reply for reply in texts if reply[0].startswith(prefix))
            return text[len(prefix) :], max(1, round(tokens * (1 - len(prefix) / len(text))))
        sample = question.samples[self._drawn[question.text] % len(question.samples)]
        self._drawn[question.text] += 1
        return _formatted(sample, prompt), sample.tokens

    async def _write(self, question: Question, read: int, tokens: int) -> None:
        """Cancelled if the client disconnects, which frees the slot."""
        async with self._slots:
            began, pace = time.monotonic(), question.token_seconds
            read_at = self._prompt_read_at.setdefault(question.text, began + read * pace * _PROMPT_COST)
            start = max(began, read_at)
            try:
                await asyncio.sleep(start - began + tokens * pace)
                self.used.update(late_seconds=time.monotonic() - start - tokens * pace)
            finally:
                now = time.monotonic()
                written = max(0, min(tokens, (now - start) / pace))
                self.used.update(samples=1, output_tokens=written, slot_seconds=now - began)


def _text(message: dict[str, Any]) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _formatted(sample: Recorded, prompt: str) -> str:
    if "<answer>" in prompt:
        return f"<reasoning>\n{sample.text}\n</reasoning>\n\n<answer>\n{sample.answer}\n</answer>"
    if '"Answer: ' in prompt:
        return f"{sample.text}\nAnswer: {sample.answer}"
    raise web.HTTPBadRequest(text="The prompt asks for neither DSPy's XML nor a last line of 'Answer: '.")


def _choice(index: int, text: str, tokens: int, has_logprobs: bool | None) -> str:
    """The log-probabilities are a constant: they say nothing, but cost as much to read as real ones."""
    message = {"role": "assistant", "content": text}
    if text.startswith(_TEXTLESS):
        # Blank thinking, so that a client can tell a long sample from a short one, but has no steps to check.
        message["reasoning_content"] = " " * tokens
    fields = {"index": index, "message": message, "finish_reason": "stop"}
    scores = f'{{"content": [{", ".join([_LOGPROB] * tokens)}]}}' if has_logprobs else "null"
    return _extended(fields, "logprobs", scores)


def _extended(fields: dict[str, Any], name: str, encoded: str) -> str:
    """Encoding thousands of tokens afresh would make the server's own CPU time count."""
    return f'{json.dumps(fields)[:-1]}, "{name}": {encoded}}}'


def serve(listener: socket.socket, questions: Sequence[Question], slots: int) -> None:
    """Answers at /RUN/v1/chat/completions, and gives a run's totals at /RUN/used."""
    lanes = defaultdict[str, Lane](lambda: Lane(slots))
    longest_first = sorted(questions, key=lambda question: -len(question.text))

    async def complete(request: web.Request) -> web.Response:
        body = await request.json()
        asked = "".join(_text(message) for message in body["messages"] if message["role"] == "user")
        question = next(question for question in longest_first if question.text in asked)
        return web.json_response(text=await lanes[request.match_info["run"]].complete(question, body))

    async def used(request: web.Request) -> web.Response:
        return web.json_response(lanes[request.match_info["run"]].used)

    app = web.Application()
    app.add_routes([web.post("/{run}/v1/chat/completions", complete), web.get("/{run}/used", used)])
    web.run_app(app, sock=listener, backlog=4096, handler_cancellation=True, print=None, access_log=None)
