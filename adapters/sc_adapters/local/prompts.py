"""Turn a request's messages into the tokens that the model reads."""

import re

from dspy.lm15 import ContextLengthError, Request, UnsupportedFeatureError
from jinja2 import TemplateError

from sc_adapters.local.loading import Model

# No token is this long on average, so longer text is refused without being tokenized.
_CHARACTERS_A_TOKEN = 64


def reply_prefix(request: Request) -> str:
    """The text of a trailing assistant message, which the model continues."""
    last = request.messages[-1]
    return (last.text or "") if last.role == "assistant" else ""


def encode(model: Model, request: Request, opening: str) -> list[int]:
    """The conversation, the reply's prefix, and then `opening`."""
    turns = request.messages[:-1] if request.messages[-1].role == "assistant" else request.messages
    if request.tools or not isinstance(request.system, str | None) or any(t.text is None for t in turns):
        raise UnsupportedFeatureError(
            "The in-process model reads text only: no media and no provider's tools."
        )
    messages = [("system", request.system)] if request.system else []
    messages += [(turn.role, turn.text or "") for turn in turns]
    prefix = reply_prefix(request)
    if len(prefix) + sum(len(text) for _, text in messages) > _CHARACTERS_A_TOKEN * model.context_length:
        raise _too_long(model)
    text = _render(model, [(role, _inert(model, text)) for role, text in messages])
    tokens: list[int] = model.tokenizer.encode(
        text + _inert(model, prefix) + opening,
        add_special_tokens=not model.tokenizer.chat_template,
        verbose=False,
    )
    if len(tokens) >= model.context_length:
        raise _too_long(model)
    return tokens


def _render(model: Model, messages: list[tuple[str, str]]) -> str:
    if not model.tokenizer.chat_template:
        return "".join(f"{text}\n\n" for _, text in messages)
    chat = [{"role": role, "content": text} for role, text in messages]
    try:
        return str(
            model.tokenizer.apply_chat_template(
                chat, add_generation_prompt=True, tokenize=False, enable_thinking=False
            )
        )
    except TemplateError:
        if messages[0][0] != "system":
            raise
        # Some models were trained with no system role, and their templates refuse one.
        (_, system), (role, first), *rest = messages
        return _render(model, [(role, f"{system}\n\n{first}"), *rest])


def _inert(model: Model, text: str) -> str:
    """Break up control tokens with a zero-width space, so that text can't end its own turn."""
    controls = [token.content for token in model.tokenizer.added_tokens_decoder.values() if token.special]
    present = "|".join(re.escape(control) for control in controls if control in text)
    return re.sub(present, lambda found: f"{found[0][0]}\u200b{found[0][1:]}", text) if present else text


def _too_long(model: Model) -> ContextLengthError:
    return ContextLengthError(f"The prompt doesn't fit the model's {model.context_length} tokens.")
