"""What a sample asked and was told, kept so that another run can take up from any point."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import dspy
from dspy.lm15 import Request, Response, TextPart, ThinkingPart

# A server with no reasoning parser leaves the thinking in the text.
_INLINE_THINKING = re.compile(r"\s*<think>(.*?)</think>", re.DOTALL)


class Turn(NamedTuple):
    lm: dspy.BaseLM
    request: Request
    response: Response

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.response.message.parts_of(TextPart))

    @property
    def thinking(self) -> str:
        inline = _INLINE_THINKING.match(self.text)
        parts = self.response.message.parts_of(ThinkingPart)
        return "".join(part.text for part in parts) or (inline[1] if inline else "")


class Predicted(NamedTuple):
    """One predictor call's outputs, and the reply in which the model wrote them."""

    outputs: Mapping[str, Any]
    turn: Turn

    @classmethod
    def of(cls, outputs: Mapping[str, Any], turns: Sequence[Turn]) -> "Predicted":
        # Earlier turns didn't parse, and another model's only extracted the fields.
        return cls(outputs, next(turn for turn in reversed(turns) if turn.lm is turns[0].lm))
