"""Count what a call spends."""

import re
from dataclasses import dataclass, replace

from dspy.lm15 import Message, Request

from sc_modules.core.report import Cost
from sc_modules.sampling.affinity import Affinity

# Tokenizers make longer pieces than these from most text, so the estimate errs high.
_PIECE = re.compile(r" ?[A-Za-z]{1,4}| ?[^\sA-Za-z]|\s+")
_TOKENS_A_MESSAGE = 8
_TOKENS_A_MEDIA_PART = 2000
_MEDIA = frozenset({"image", "audio", "video", "document", "binary"})


@dataclass
class Charge:
    """One request. Until it is settled, its prompt is taken to have been paid for."""

    unsettled: Request | None
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False

    def settle(self, input_tokens: int = 0, output_tokens: int = 0, estimated: bool = False) -> None:
        self.input_tokens, self.output_tokens, self.estimated = input_tokens, output_tokens, estimated
        self.unsettled = None


class Meter:
    """Whatever it counts, the meters of the enclosing calls count too."""

    def __init__(self, parent: "Meter | None") -> None:
        self._lineage: list[Meter] = [self, *(parent._lineage if parent else ())]
        self.affinity: Affinity = parent.affinity if parent else Affinity()
        self._charges: list[Charge] = []
        self._cache_hits: list[tuple[int, int]] = []

    def charge(self, request: Request) -> Charge:
        charge = Charge(request)
        for meter in self._lineage:
            meter._charges.append(charge)
        return charge

    def note_cached(self, replies: int, tokens: int) -> None:
        for meter in self._lineage:
            meter._cache_hits.append((replies, tokens))

    def cost(self, waves: int, seconds: float) -> Cost:
        charges = [replace(charge) for charge in self._charges]
        return Cost(
            requests=len(charges),
            input_tokens=sum(
                estimate_prompt(c.unsettled) if c.unsettled else c.input_tokens for c in charges
            ),
            output_tokens=sum(charge.output_tokens for charge in charges),
            estimated=any(charge.estimated or charge.unsettled for charge in charges),
            cached_replies=sum(replies for replies, _ in self._cache_hits),
            cached_tokens=sum(tokens for _, tokens in self._cache_hits),
            waves=waves,
            seconds=seconds,
        )


def estimate_prompt(request: Request) -> int:
    extras = (request.system, request.tools, request.config.response_format)
    tokens = sum(_estimate(str(extra)) + _TOKENS_A_MESSAGE for extra in extras if extra)
    return tokens + sum(estimate_message(message) + _TOKENS_A_MESSAGE for message in request.messages)


def estimate_message(message: Message) -> int:
    return sum(
        _TOKENS_A_MEDIA_PART if part.type in _MEDIA else _estimate(str(getattr(part, "text", part)))
        for part in message.parts
    )


def _estimate(text: str) -> int:
    return _PIECE.subn("", text)[1] + (len(text.encode(errors="replace")) - len(text)) // 2
