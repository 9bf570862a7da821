"""Record a model's replies once, and replay them through `SelfConsistent` any number of times.

A recording is gzipped JSON Lines, with one reply a line: `version`, the question's `id`, the `prefix` that
it continues ("" for an independent sample), `text`, `finish_reason`, `input_tokens`, `output_tokens`, the
tokens' `logprobs` and, if it made any, its tool `calls`.
"""

import gzip
import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock
from typing import Any

import dspy
from dspy.lm15 import Message, Request, Response, TextPart, TokenLogprob, ToolCallPart, Usage

from benchmarks.tasks import rows_of
from sc_adapters.local import LocalLM

VERSION = 1


class Recording:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.replies: defaultdict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
        for reply in rows_of(path) if path.exists() else ():
            if reply["version"] != VERSION:
                raise ValueError(f"{path} is in format {reply['version']}, and only {VERSION} can be read.")
            self.replies[reply["id"], reply["prefix"]].append(reply)

    def add(self, question_id: str, prefix: str, responses: list[Response]) -> None:
        replies = [
            {
                "version": VERSION,
                "id": question_id,
                "prefix": prefix,
                "text": "".join(part.text for part in response.message.parts_of(TextPart)),
                "finish_reason": response.finish_reason,
                "input_tokens": responses[0].usage.input_tokens,
                "output_tokens": response.usage.output_tokens,
                "logprobs": [round(token.logprob, 3) for token in response.logprobs or ()],
            }
            | ({"calls": [[c.name, c.input] for c in response.tool_calls]} if response.tool_calls else {})
            for response in responses
        ]
        self.replies[question_id, prefix] += replies
        with self._path.open("ab") as file:
            file.write(gzip.compress("".join(json.dumps(one) + "\n" for one in replies).encode(), mtime=0))

    def model(self, question_id: str, live: LocalLM | None) -> dspy.LM:
        """Gives the question's replies from the first. `live` makes those that are missing."""
        engine = _Replay(self, question_id, live)
        return dspy.LM("recorded/model", "chat", engine=engine, cache=False, **(live.kwargs if live else {}))


class NotRecordedError(BaseException):
    """No `Exception`, which a vote would take for a failed sample."""


@dataclass
class _Replay:
    recording: Recording
    question_id: str
    live: LocalLM | None
    used: Counter[str] = field(default_factory=Counter)
    turn: Lock = field(default_factory=Lock)

    supported_params = frozenset({"logprobs", "max_tokens", "temperature"})
    continues_prefix = supports_function_calling = True

    def complete(self, request: Request) -> Response:
        return self.complete_wave(request, 1, Event())[0]

    def complete_wave(self, request: Request, n: int, cancelled: Event) -> list[Response]:
        last = request.messages[-1]
        prefix = (last.text or "") if last.role == "assistant" else ""
        with self.turn:
            replies = self.recording.replies[self.question_id, prefix]
            self.used[prefix] += n
            if (missing := self.used[prefix] - len(replies)) > 0:
                if not self.live:
                    raise NotRecordedError(self.question_id)
                made = self.live.engine.complete_wave(request, missing, cancelled)
                self.recording.add(self.question_id, prefix, made)
            wave = replies[self.used[prefix] - n : self.used[prefix]]
        return [_response(reply, pays_for_prompt=at == 0) for at, reply in enumerate(wave)]


def _response(reply: dict[str, Any], pays_for_prompt: bool) -> Response:
    calls = [ToolCallPart(f"call_{at}", *call) for at, call in enumerate(reply.get("calls", ()))]
    return Response(
        id=None,
        model="recorded/model",
        message=Message.assistant([TextPart(reply["text"]), *calls]),
        finish_reason=reply["finish_reason"],
        usage=Usage(
            input_tokens=reply["input_tokens"] * pays_for_prompt, output_tokens=reply["output_tokens"]
        ),
        logprobs=tuple(TokenLogprob("", logprob) for logprob in reply["logprobs"]),
    )
