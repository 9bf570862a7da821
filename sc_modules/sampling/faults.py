"""Which model errors to retry, and how to show them without a key."""

import os
import random
import re
import socket
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Any

import dspy

_SECRET_NAME = re.compile(r"key|token|secret|password|authorization", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"(?<=://)[^/\s]+@")
_KEY_LIKE = re.compile(r"\bsk-[\w-]{16,}|(?<=Bearer )[\w.~+/-]{16,}")
_NO_KEY = re.compile(
    r"missing (?:\w+ )?(?:credentials|api.key)|api_key client option must be set", re.IGNORECASE
)
_SHORTEST_SECRET = 6
_LONGEST_BACKOFF = 60.0


def explained(error: dspy.LMError, connection: Mapping[str, Any]) -> dspy.LMError:
    """The error with its cause named and its secrets removed. A chain that holds one is dropped."""
    if any(isinstance(cause, ConnectionRefusedError | socket.gaierror) for cause in _chain(error)):
        address = connection.get("api_base") or connection.get("base_url") or "the provider"
        error = UnreachableError(
            f"Can't connect to {address}. Check the address, and that the server is running.",
            model=error.model,
        )
    elif isinstance(error, dspy.LMServerError) and _NO_KEY.search(error.message):
        # LiteLLM reports some missing keys as a fault of the server.
        error = dspy.LMNotConfiguredError(error.message, model=error.model)
    elif error.status == HTTPStatus.OK:
        # Its message quotes the reply, which would pass for a refusal of the log-probabilities in it.
        error = dspy.LMServerError("The server's reply was cut short or malformed.", model=error.model)
    elif any(type(cause) is Exception and getattr(cause, "status_code", 0) == 422 for cause in _chain(error)):
        # LiteLLM's stand-in for the status of an error that a gateway sent with a 200, after it had begun.
        error = dspy.LMServerError(error.message, model=error.model)
    secrets = sorted({*_secrets(connection), *_secrets(os.environ)}, key=len, reverse=True)

    def scrub(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "***")
        return _KEY_LIKE.sub("***", _URL_PASSWORD.sub("***@", text))

    texts = [str(cause) for cause in _chain(error)]
    if any(scrub(text) != text for text in texts):
        error.message, error.args = scrub(error.message), (scrub(str(error)),)
        error.__cause__ = error.__context__ = None
    error.__suppress_context__ = True
    return error


def without_password(address: str) -> str:
    return _URL_PASSWORD.sub("", address)


class UnreachableError(dspy.LMTransportError):
    """Nothing listens at the address, which waiting seldom mends."""


def is_transient(error: dspy.LMError) -> bool:
    return dspy.is_retryable_lm_error(error) and not isinstance(error, UnreachableError)


def backoff(error: dspy.LMError, retries: int) -> float:
    """The provider's Retry-After, or 1, 2, 4... seconds, jittered so that samples don't return together."""
    asked = error.retry_after
    return min(_LONGEST_BACKOFF, 2.0 ** min(retries, 6) * random.uniform(0.5, 1) if asked is None else asked)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _secrets(settings: Mapping[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _secrets(value)
        elif isinstance(value, str) and _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET:
            # A key read from a file may end in a new line, which an error shows escaped.
            yield value.removeprefix("Bearer ").strip() or value
