"""Run a program again up to a step of one reply, and have the model write the rest afresh."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any
from weakref import WeakSet

import dspy
from dspy.lm15 import Message, Request, Response, TextPart, ThinkingPart

from sc_modules.sampling.routed_lm import RoutedEngine
from sc_modules.sampling.turns import Turn
from sc_modules.sampling.waiting import Steps

# vLLM needs both flags. llama.cpp, which LiteLLM reaches by the same names, continues without being told.
_SERVERS = ("hosted_vllm/", "llamafile/")
_FLAGS = {"continue_final_message": True, "add_generation_prompt": False}
_OPENING_TAG = re.compile(r"<\w+>|\[\[ ## \w+ ## \]\]")
_INSTRUCTION = (
    "\n\nYou have already worked out the steps below. Reply in the format asked for above, "
    "and carry on from these steps without repeating them.\n\n"
)

_refusing: WeakSet[dspy.BaseLM] = WeakSet()


@dataclass
class Resumption:
    earlier: list[Turn]
    """The turns before the cut, which are given again without a request."""
    target: Turn
    field: str | None
    """The output that holds the steps. None for native thinking."""
    whole: Sequence[str]
    """That output as it was written: its text, or the items of its list."""
    kept: Sequence[str]
    """The same, up to the cut."""

    def __post_init__(self) -> None:
        self._reached = False
        self._partial: Response | None = None
        self._lock = Lock()

    def kept_share(self, turns: Sequence[Turn]) -> float:
        """Of all that the run wrote, in characters: its tokens aren't located in the text."""
        kept = sum(len(turn.text) + len(turn.thinking) for turn in self.earlier) + sum(map(len, self.kept))
        return kept / max(1, sum(len(turn.text) + len(turn.thinking) for turn in turns))

    def answer(
        self, lm: dspy.BaseLM, request: Request, ask: Callable[[Request], Steps[Response]]
    ) -> Steps[Response]:
        with self._lock:
            for at, turn in enumerate(self.earlier):
                if turn.request == request:
                    return self.earlier.pop(at).response
            is_target = not self._reached and request == self.target.request
            self._reached |= is_target
        if not (is_target and any(self.kept)):
            return (yield from ask(request))
        if prefix := self._prefix(lm, request):
            try:
                response = yield from ask(_with_prefix(lm, request, prefix))
                return _whole_reply(Turn(lm, request, response), prefix)
            except dspy.ContextWindowExceededError:
                raise
            except (dspy.LMInvalidRequestError, dspy.LMUnsupportedFeatureError):
                _refusing.add(lm)
        response = yield from ask(self._with_kept_steps(request))
        if self.field is None:
            thinking = ThinkingPart(_joined(self.kept[0], Turn(lm, request, response).thinking))
            rest = [part for part in response.message.parts if not isinstance(part, ThinkingPart)]
            return replace(response, message=replace(response.message, parts=(thinking, *rest)))
        self._partial = response
        return response

    def restore(self, outputs: dict[str, Any], turn: Turn) -> None:
        """Put the kept steps back before those of a model that was asked for the rest alone."""
        if turn.response is not self._partial or self.field is None:
            return
        written = outputs[self.field]
        if isinstance(written, list | tuple):
            repeated = list(written[: len(self.kept)]) == list(self.kept)
            outputs[self.field] = written if repeated else type(written)([*self.kept, *written])
        else:
            whole = _joined(self.kept[0], str(written or ""))
            outputs[self.field] = (
                dspy.Reasoning(content=whole) if isinstance(written, dspy.Reasoning) else whole
            )

    def _prefix(self, lm: dspy.BaseLM, request: Request) -> str | None:
        """The reply's own text up to the cut, if the model can continue it."""
        can = getattr(lm.engine, "continues_prefix", _is_server(lm)) and lm not in _refusing
        # A grammar, or a chat template's thinking block, would start over after the prefix.
        if not can or request.config.response_format or self.target.thinking:
            return None
        text, end = self.target.text, 0
        for written, kept in zip(self.whole, self.kept, strict=False):
            if (start := text.find(written, end)) < 0:
                return None
            end = start + len(kept)
        # A space belongs to the token after it.
        return text[:end].rstrip(" ")

    def _with_kept_steps(self, request: Request) -> Request:
        note = TextPart(_INSTRUCTION + "\n".join(self.kept).strip())
        *before, last = request.messages
        if last.role != "user":
            return replace(request, messages=(*before, last, Message.user([note])))
        *parts, final = last.parts
        ending = [TextPart(final.text + note.text)] if isinstance(final, TextPart) else [final, note]
        return replace(request, messages=(*before, replace(last, parts=(*parts, *ending))))


def _is_server(lm: dspy.BaseLM) -> bool:
    """DSPy's own client, "lm15", won't send the flags."""
    if isinstance(lm.engine, RoutedEngine):
        return all(one["model"].startswith(_SERVERS) for one in lm.engine.replicas.deployments.values())
    return lm.engine in ("auto", "litellm") and lm.model.startswith(_SERVERS) and lm.model_type != "text"


def _with_prefix(lm: dspy.BaseLM, request: Request, prefix: str) -> Request:
    config = request.config
    if _is_server(lm):
        config = replace(config, extensions={**(config.extensions or {}), **_FLAGS})
    return replace(request, messages=(*request.messages, Message.assistant(prefix)), config=config)


def _whole_reply(turn: Turn, prefix: str) -> Response:
    """llama.cpp repeats the prefix, and a server that ignores it starts again from the same opening tag."""
    text, response = turn.text, turn.response
    tag = _OPENING_TAG.match(prefix.lstrip())
    if text.lstrip().startswith(tag[0] if tag else prefix.strip()):
        return response
    return replace(response, message=Message.assistant(prefix + text))


def _joined(kept: str, rest: str) -> str:
    is_repeated = " ".join(rest.split()).startswith(" ".join(kept.split()))
    return rest if is_repeated else kept + rest.lstrip()
