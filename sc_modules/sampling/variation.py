"""Make requests independent draws, and leave out what a model won't take."""

import re
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import dspy
from dspy.lm15 import Request

DEFAULT_TEMPERATURE = 0.7
_LOWEST_INHERITED = 0.5
# At these values, samples agree because of the setting and not because of the model.
_NEAR_GREEDY: dict[str, Callable[[Any], bool]] = {
    "top_p": lambda value: value < 0.5,
    "top_k": lambda value: 0 < value < 10,
    "min_p": lambda value: value > 0.3,
    "do_sample": lambda value: not value,
    "use_beam_search": bool,
}
_NESTED = frozenset({"extra_body", "options", "parameters", "generation_config"})

_REFUSED = (
    r"unsupported|(?:not|n't) (?:support|allow|permit|accept)|deprecated|unknown|unrecogni[sz]ed|unexpected|"
    r"cannot both|only (?:be set|the default)"
)
_MENTIONS = {
    "logprobs": re.compile(r"log_?probs|log.probabilit", re.IGNORECASE),
    "n": re.compile(
        r"(?<![\\/])\bn\b|n_cmpl|candidate_?count|(?:one|multiple)(?: \w+)? (?:choice|candidate)", re.I
    ),
    # Only a refusal of the setting itself, and not a value out of range or a prompt about the weather.
    "temperature": re.compile(
        rf"(?:{_REFUSED}).{{0,60}}temperature|temperature.{{0,60}}(?:{_REFUSED})", re.I
    ),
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
        if self.temperature and "temperature" in named and not isinstance(error, dspy.LMServerError):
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
    own = {name: getattr(config, name) for name in ("temperature", "top_p", "top_k", "seed")}
    varied: dict[str, Any] = dict.fromkeys(own) | varied_settings(own, features, temperature, rollout)
    extensions: Any = config.extensions
    if extensions:
        extensions = varied_settings(extensions, features, temperature, rollout)
    logprobs = features.alternatives if features.logprobs and config.logprobs is None else config.logprobs
    config = replace(
        config, **varied, logprobs=logprobs, max_tokens=max_tokens, extensions=extensions or None
    )
    return replace(request, config=config)


def fixing(settings: Mapping[str, Any], nested: bool = False) -> list[str]:
    """Those that would make samples agree, among settings that are added to a request after `vary`."""
    names = []
    for name, value in settings.items():
        if name in _NESTED and isinstance(value, dict):
            names += fixing(value, nested=True)
        elif value is not None and (
            name == "seed"
            or (nested and name == "temperature")
            or _NEAR_GREEDY.get(name, lambda _: False)(value)
        ):
            names.append(name)
    return names


def varied_settings(
    settings: dict[str, Any], features: Features, temperature: float | None, rollout: object
) -> dict[str, Any]:
    """Servers also take these in `extra_body` and the like, where they override the request's own."""
    varied: dict[str, Any] = {
        name: varied_settings(value, features, temperature, rollout)
        if name in _NESTED and isinstance(value, dict)
        else value
        for name, value in settings.items()
        if value is None or not _NEAR_GREEDY.get(name, lambda _: False)(value)
    }
    if "temperature" in settings:
        own = varied.pop("temperature") or 0
        if features.temperature:
            varied["temperature"] = temperature or (own if own >= _LOWEST_INHERITED else DEFAULT_TEMPERATURE)
    if settings.get("seed") is not None:
        # Scattered, not consecutive: servers give choice i the seed + i.
        varied["seed"] = zlib.crc32(repr((settings["seed"], rollout)).encode()) >> 2
    return varied
