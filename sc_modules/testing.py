"""A scripted model, for testing your own agents with no network and no chance."""

import asyncio
import re
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import cycle
from threading import Event, Lock
from typing import Any, Self, TypeAlias

import dspy
from dspy.lm15 import FinishReason, Message, Request, Response, TextPart, TokenLogprob, ToolCallPart, Usage

from sc_modules.core.text import as_text

__all__ = ["Reply", "ScriptedLM", "calling"]

_JSON_PROMPT = "Respond with a JSON object in the following order of fields"
_CHAT_PROMPT = "Respond with the corresponding output fields, starting with the field"
_PLAN_FIELD = re.compile(r"^\d+\. `plan` \(.*A short plan", re.MULTILINE)


@dataclass(frozen=True)
class Reply:
    """A reply with its details spelled out."""

    content: str | Mapping[str, Any]
    """Raw text, or output fields, which are written in the format that the prompt asks for."""
    finish_reason: FinishReason = "stop"
    logprob: float | None = None
    """The log-probability of each of its tokens."""
    seconds: float = 0.0


Line: TypeAlias = str | Mapping[str, Any] | Reply | Exception


def calling(*calls: tuple[str, Mapping[str, Any]], thought: str = "Next.") -> dict[str, Any]:
    """One turn of a `dspy.ReAct`: each call is a tool's name and its arguments."""
    listed = [{"name": name, "args": dict(arguments)} for name, arguments in calls]
    return {"next_thought": thought, "tool_calls": {"tool_calls": listed}}


class ScriptedLM(dspy.LM):
    """Gives the script's replies in turn, starting over at its end. An exception in the script is raised.

    Args:
        script: The replies, or a function from the `dspy.lm15.Request` to one.
        batches: Whether it takes `n`, as vLLM does. An exception then fails the whole request.
        native_tools: Whether it takes tools in the request, and calls them natively.
        **options: Passed to `dspy.LM`. The cache and retries are off unless set here.
    """

    def __init__(
        self,
        script: Iterable[Line] | Callable[[Request], Line],
        *,
        model: str = "scripted/model",
        batches: bool = False,
        native_tools: bool = False,
        **options: Any,
    ) -> None:
        self._script = _WaveScript(script) if batches else _Script(script)
        self._script.supports_function_calling = native_tools
        options = {"cache": False, "num_retries": 0} | options
        super().__init__(
            model, "chat", engine=self._script, async_engine=_AsyncScript(self._script), **options
        )

    @property
    def requests(self) -> list[Request]:
        """Every request that has reached the model."""
        return self._script.requests


class _Script:
    supported_params = frozenset({"logprobs", "temperature"})
    supports_function_calling = False

    def __init__(self, script: Iterable[Line] | Callable[[Request], Line]) -> None:
        if isinstance(script, str | Mapping):
            raise TypeError("The script is a list of replies: put a single reply in a list.")
        if not callable(script) and not (script := list(script)):
            raise ValueError("The script is empty.")
        self.requests: list[Request] = []
        self._lines = script if callable(script) else cycle(script)
        self._lock = Lock()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Optimizers copy programs, and the copies go on with the same script."""
        return self

    def complete(self, request: Request) -> Response:
        return self.answer(request, 1, Event())[0]

    def answer(self, request: Request, n: int, cancelled: Event) -> list[Response]:
        replies = self.take(request, n)
        if cancelled.wait(max(reply.seconds for reply in replies)):
            raise CancelledError
        return _responses(request, replies)

    def take(self, request: Request, n: int) -> list[Reply]:
        source = self._lines
        with self._lock:
            self.requests.append(request)
            lines = [] if callable(source) else [next(source) for _ in range(n)]
        if callable(source):
            lines = [source(request) for _ in range(n)]
        replies = []
        for line in lines:
            if isinstance(line, Exception):
                raise line
            replies.append(line if isinstance(line, Reply) else Reply(line))
        return replies


class _WaveScript(_Script):
    complete_wave = _Script.answer


@dataclass(frozen=True)
class _AsyncScript:
    script: _Script

    async def complete(self, request: Request) -> Response:
        replies = self.script.take(request, 1)
        await asyncio.sleep(replies[0].seconds)
        return _responses(request, replies)[0]


def _responses(request: Request, replies: Sequence[Reply]) -> list[Response]:
    """A word counts as a token, and a reply longer than `max_tokens` is cut off."""
    prompt = " ".join([str(request.system or ""), *(message.text or "" for message in request.messages)])
    responses: list[Response] = []
    for reply in replies:
        content, calls = reply.content, list[ToolCallPart]()
        if request.tools and not isinstance(content, str):
            content, calls = _native_calls(content)
        text = content if isinstance(content, str) else _formatted(content, prompt)
        words = re.findall(r"\s*\S+", text)
        kept = words[: request.config.max_tokens]
        logprob = None if request.config.logprobs is None else reply.logprob
        responses.append(
            Response(
                id=None,
                model=request.model,
                message=Message.assistant([TextPart("".join(kept)), *calls]),
                finish_reason=reply.finish_reason if kept == words else "length",
                usage=Usage(input_tokens=0 if responses else len(prompt.split()), output_tokens=len(kept)),
                logprobs=None if logprob is None else tuple(TokenLogprob(word, logprob) for word in kept),
            )
        )
    return responses


def _native_calls(fields: Mapping[str, Any]) -> tuple[Mapping[str, Any] | str, list[ToolCallPart]]:
    calls = dspy.ToolCalls.model_validate(fields.get("tool_calls")).tool_calls
    parts = [ToolCallPart(f"call_{uuid.uuid4().hex}", call.name, call.args) for call in calls]
    return {
        name: value for name, value in fields.items() if name != "tool_calls" and value != ""
    } or "", parts


def _formatted(fields: Mapping[str, Any], prompt: str) -> str:
    if _PLAN_FIELD.search(prompt):
        # A bare ChainOfThought asks for its `reasoning` under another name.
        fields = {"plan" if name == "reasoning" else name: value for name, value in fields.items()}
    if _JSON_PROMPT in prompt:
        return as_text(fields)
    if _CHAT_PROMPT in prompt:
        sections = [f"[[ ## {name} ## ]]\n{as_text(value)}" for name, value in fields.items()]
        return "\n\n".join([*sections, "[[ ## completed ## ]]"])
    return "\n\n".join(
        f"<{name} />" if value is None else f"<{name}>\n{as_text(value)}\n</{name}>"
        for name, value in fields.items()
    )
