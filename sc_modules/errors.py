"""Our own errors. Those of the model and of the program are raised as they are."""

from typing import Any, Literal


class UnsupportedProgramError(ValueError):
    """The program can't be sampled safely or honestly."""


class BlockedCallError(RuntimeError):
    """A gated function wasn't run."""

    def __init__(self, message: str, decision: Any = None) -> None:
        super().__init__(message)
        self.decision = decision


class TokenCapError(RuntimeError):
    """`max_total_tokens` leaves no room for a request."""


class UnusableReplyError(RuntimeError):
    """The model's reply was cut off, refused or malformed."""

    def __init__(self, message: str, kind: Literal["cut off", "refused", "error"] = "error") -> None:
        super().__init__(message)
        self.kind = kind


class MissingEvidenceError(ValueError):
    """A voter or a score lacks its input: log-probabilities, rationales, numbers or a model."""


class CalibrationError(ValueError):
    """The examples are too few for the risk, or don't show that it can be met."""

    def __init__(
        self,
        message: str,
        examples_needed: int | None = None,
        achievable_risk: float | None = None,
        module: Any = None,
    ) -> None:
        super().__init__(message)
        self.examples_needed = examples_needed
        self.achievable_risk = achievable_risk
        self.module = module
        """If samples were drawn, a `SelfConsistent` with the calibrated confidence and no guarantee."""


class MetricError(ValueError):
    """The metric raised, or returned something that is neither right nor wrong."""


class StaleCalibrationWarning(UserWarning):
    """Something has changed since a module was calibrated, so its guarantee is no longer claimed."""
