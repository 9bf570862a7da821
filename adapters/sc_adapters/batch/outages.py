"""Tell a fault that would fail every row from the bad luck of a few."""

import dspy

from sc_adapters.batch.asking import CutShortError
from sc_adapters.batch.tasks import BadRowError
from sc_modules.errors import UnsupportedProgramError
from sc_modules.sampling.faults import is_transient

_FAILURES_TO_STOP = 10
_OF_THE_SETUP = (
    *(dspy.LMAuthError, dspy.LMBillingError, dspy.LMConfigurationError, dspy.LMUnsupportedModelError),
    *(dspy.LMTransportError, dspy.LMRateLimitError, UnsupportedProgramError),
)


class Outage:
    """Counts such failures since the last success. Rows under way may still succeed, and end the count."""

    def __init__(self, has_worked: bool) -> None:
        self._has_worked, self._works_now = has_worked, False
        self._failures, self._is_certain = 0, False
        self.error: Exception | None = None

    @property
    def stops_rows(self) -> bool:
        return self._failures >= _FAILURES_TO_STOP

    @property
    def spoiled_the_run(self) -> bool:
        """A short file may run out of rows first."""
        return self.stops_rows or (self._is_certain and not self._works_now)

    def note(self, error: Exception | None, *, is_retry: bool) -> None:
        if error is None:
            self._has_worked = self._works_now = True
            self._failures = 0
            return
        is_certain = isinstance(error, _OF_THE_SETUP)
        is_passing = isinstance(error, CutShortError) or (
            isinstance(error, dspy.LMError) and is_transient(error)
        )
        # Rows that fail on every run come together when retried, and mustn't hold up those behind them.
        is_likely = not self._has_worked or (is_passing and not is_retry)
        if not isinstance(error, BadRowError) and (is_certain or is_likely):
            self._failures += 1
            self._is_certain |= is_certain
            self.error = error
