"""One reply in the making: we write the form, and the model fills its blanks."""

from collections.abc import Sequence

import torch
from dspy.lm15 import FinishReason, TokenLogprob
from llguidance import LLMatcher
from torch import Tensor

from sc_adapters.local.forms import Blank
from sc_adapters.local.loading import Model


class Draft:
    """The first blank's opening is already in the prompt."""

    def __init__(self, model: Model, form: Sequence[Blank], max_tokens: int, stops: Sequence[str]) -> None:
        self.text = form[0].opening
        self.tokens = 0
        self.logprobs: list[TokenLogprob] = []
        self.unread: list[int] = []
        """Tokens that the network must read before it writes again."""
        self.finish_reason: FinishReason | None = None
        self._model = model
        self._blanks = list(form)
        self._max_tokens = max_tokens
        self._stops = stops
        self._open_blank()

    def restrict(self, logits: Tensor) -> Tensor:
        """Rule out the tokens that would break the blank's grammar, or leave it empty."""
        if self._matcher is not None:
            allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
            return logits.masked_fill(allowed[: len(logits)] == 0, -torch.inf)
        vocabulary = self._model.vocabulary
        if self._blanks[0].required and not vocabulary.decode_str(self._value).strip():
            exits = [*self._model.end_tokens, vocabulary.tokenize_str("</")[0]]
            return logits.index_fill(0, torch.tensor(exits), -torch.inf)
        return logits

    def write(self, token: int, logprob: float) -> None:
        vocabulary = self._model.vocabulary
        self.tokens += 1
        self.logprobs.append(TokenLogprob(vocabulary.decode_str([token]), logprob, token_id=token))
        # A model that tries to end its reply early has only ended this blank.
        ended = token in self._model.end_tokens or vocabulary.is_special_token(token)
        if not ended:
            self._value.append(token)
            self.unread.append(token)
        written = vocabulary.decode_str(self._value)
        end = self._end_of(written, token)
        if stops := [written.index(stop) for stop in self._stops if stop in written]:
            self._finish(written[: min(stops)], "stop")
        elif ended or end is not None:
            self._close_blank(written, len(written) if end is None else end)
        if self.finish_reason is None and self.tokens >= self._max_tokens:
            self.tokens = self._max_tokens
            self._finish(vocabulary.decode_str(self._value), "length")

    def _end_of(self, written: str, token: int) -> int | None:
        if self._matcher is None:
            return self._blanks[0].end_of(written)
        self._matcher.consume_token(token)
        return len(written) if self._matcher.is_stopped() else None

    def _open_blank(self) -> None:
        grammar = self._blanks[0].grammar
        self.value_start = len(self.text)
        self._value: list[int] = []
        self._matcher = LLMatcher(self._model.vocabulary, grammar, log_level=0) if grammar else None

    def _close_blank(self, written: str, end: int) -> None:
        blank = self._blanks.pop(0)
        value = written[:end].rstrip()
        if not self._blanks:
            self._finish(value + blank.closing, "stop")
            return
        bridge = blank.closing + self._blanks[0].opening
        self.text += value + bridge
        # The network has read what it wrote past the value, which is usually the start of the bridge.
        overrun = written[len(value) :]
        if overrun.strip():
            bridge, overrun = bridge.lstrip(), overrun.lstrip()
        forced = self._model.vocabulary.tokenize_str(bridge.removeprefix(overrun))
        self.unread += forced
        self.tokens += len(forced)
        self._open_blank()

    def _finish(self, text: str, reason: FinishReason) -> None:
        self.text += text
        self.finish_reason = reason
