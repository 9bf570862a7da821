"""Make requests independent draws, and leave out what a model won't take."""

import re
import zlib
from dataclasses import dataclass, replace
from typing import Any, Self

import dspy
from dspy.lm15 import Request

DEFAULT_TEMPERATURE = 0.7
# Below these, samples agree because of the setting and not because of the model.
_LOWEST_INHERITED_TEMPERATURE = 0.5
_LOWEST_TOP_P = 0.5
_LOWEST_TOP_K = 10

_MENTIONS = {
    "logprobs": re.compile(r"log_?probs|log.probabilit", re.IGNORECASE),
    "n": re.compile(
        r"(?<![\\/])\bn\b|n_cmpl|candidate_?count|(?:one|multiple)(?: \w+)? (?:choice|candidate)", re.I
    ),
    "temperature": re.compile(r"temperature", re.IGNORECASE),
    "limit": re.compile(r"max_(?:\w+_)?tokens|maxOutputTokens|maximum context length", re.IGNORECASE),
}


@dataclass(frozen=True)
class Features:
    """What we add to a model's requests."""

    width: int = 1
    """The largest `n`."""
    logprobs: bool = False
    alternatives: int = 0
    """How many to ask for with each token. None are wanted, but llama.cpp sends twenty unless told one."""
    temperature: bool = True
    limit: bool = True
    """Whether a request with no `max_tokens` takes one from the token cap."""

    def after(self, error: dspy.LMError, n: int, limited: bool) -> Self | None:
        """Fewer features, if one of them may have caused the error."""
        if isinstance(error, dspy.LMRateLimitError | dspy.LMTransportError | dspy.LMTimeoutError):
            return None
        message = error.message.replace(error.model or "\0", "")
        named = {feature for feature, mention in _MENTIONS.items() if mention.search(message)}
        if self.logprobs and "logprobs" in named:
            return replace(self, logprobs=False)
        if n > 1 and "n" in named:
            return replace(self, width=n // 2)
        if self.temperature and "temperature" in named:
            return replace(self, temperature=False)
        # The model's own limit is then the tighter one.
        if limited and "limit" in named:
            return replace(self, limit=False)
        # A bare 400 names nothing. The temperature stays: without it, a server may decode greedily.
        if type(error) in (dspy.LMInvalidRequestError, dspy.LMUnsupportedFeatureError):
            if self.logprobs:
                return replace(self, logprobs=False)
            if n > 1:
                return replace(self, width=1)
        return None


def vary(
    request: Request, features: Features, temperature: float | None, rollout: object, max_tokens: int | None
) -> Request:
    config = request.config
    own = {
        "temperature": config.temperature,
        "top_p": config.top_p,
        "top_k": config.top_k,
        "seed": config.seed,
    }
    varied = _varied(own, features, temperature, rollout)
    extensions: Any = config.extensions
    if extensions and isinstance(body := extensions.get("extra_body"), dict):
        # A server such as vLLM lets these override the request's own.
        overrides = _varied(
            {name: body[name] for name in own if name in body}, features, temperature, rollout
        )
        body = {
            name: value for name, value in (body | overrides).items() if name not in own or value is not None
        }
        extensions = {**extensions, "extra_body": body}
    logprobs = features.alternatives if features.logprobs and config.logprobs is None else config.logprobs
    config = replace(config, **varied, logprobs=logprobs, max_tokens=max_tokens, extensions=extensions)
    return replace(request, config=config)


def _varied(
    settings: dict[str, Any], features: Features, temperature: float | None, rollout: object
) -> dict[str, Any]:
    varied = dict(settings)
    if "temperature" in settings:
        own = settings["temperature"] or 0
        chosen = temperature or (own if own >= _LOWEST_INHERITED_TEMPERATURE else DEFAULT_TEMPERATURE)
        varied["temperature"] = chosen if features.temperature else None
    if settings.get("top_p") is not None and settings["top_p"] < _LOWEST_TOP_P:
        varied["top_p"] = None
    if 0 < (settings.get("top_k") or 0) < _LOWEST_TOP_K:
        varied["top_k"] = None
    if settings.get("seed") is not None:
        # Scattered, not consecutive: servers give choice i the seed + i.
        varied["seed"] = zlib.crc32(repr((settings["seed"], rollout)).encode()) >> 2
    return varied
