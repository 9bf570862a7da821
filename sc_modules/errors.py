"""Our own errors. Those of the model and of the program are raised as they are."""

from typing import Literal


class UnsupportedProgramError(ValueError):
    """The program can't be sampled safely or honestly."""


class TokenCapError(RuntimeError):
    """`max_total_tokens` leaves no room for a request."""


class UnusableReplyError(RuntimeError):
    """The model's reply was cut off, refused or malformed."""

    def __init__(self, message: str, kind: Literal["cut off", "refused", "error"] = "error") -> None:
        super().__init__(message)
        self.kind = kind


class MissingEvidenceError(ValueError):
    """A voter or a score lacks its input: log-probabilities, rationales, numbers or a model."""
