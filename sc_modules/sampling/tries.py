"""How long one try at a request may take, and whether another follows."""

import sys
from dataclasses import dataclass

import dspy

from sc_modules.sampling import faults
from sc_modules.sampling.affinity import Route, Standing

# Replies aren't streamed, so a stalled server looks like a model that is still thinking.
LONGEST_WAIT = 600.0
SHORTEST_WAIT = 60.0
_TIMES_THE_SLOWEST = 10
_ENOUGH_REPLIES = 10
_MOST_STALLS = 2


@dataclass
class Pace:
    """How slow a model's replies have been."""

    replies: int = 0
    slowest: float = 0.0

    def note(self, seconds: float) -> None:
        self.replies += 1
        self.slowest = max(self.slowest, seconds)

    @property
    def overdue(self) -> float:
        """The seconds after which a reply is more likely lost than long."""
        if self.replies < _ENOUGH_REPLIES:
            return LONGEST_WAIT
        return min(LONGEST_WAIT, max(SHORTEST_WAIT, _TIMES_THE_SLOWEST * self.slowest))


@dataclass
class Tries:
    """Those of one request."""

    route: Route
    retries_left: int
    timeout: object = None
    """The user's own: seconds, or an `httpx.Timeout`."""

    def __post_init__(self) -> None:
        self._retries = self._stalls = 0

    def seconds(self, pace: Pace) -> float | None:
        """The limit on the whole of the next try. HTTP clients limit only the silence between two bytes."""
        if self.timeout is not None:
            return 2 * self.timeout if isinstance(self.timeout, int | float) else None
        # A reply that is merely long always gets a try with the full time.
        return pace.overdue if self.retries_left and not self._stalls else LONGEST_WAIT

    def pause_after(self, error: dspy.LMError) -> float | None:
        """The seconds before the next try, or None if there is to be none."""
        self._stalls += isinstance(error, dspy.LMTimeoutError)
        best = self.route.leave(error)
        if best is Standing.UNTRIED:
            return 0
        has_hope = faults.is_transient(error) if best is None else best is not Standing.UNREACHABLE
        is_stalled = self.timeout is None and self._stalls >= _MOST_STALLS
        if is_stalled or not (has_hope and self.retries_left):
            return None
        self.retries_left -= 1
        self._retries += 1
        return faults.backoff(error, self._retries - 1)


def litellm_timeout() -> float | None:
    """That of `litellm.request_timeout` or REQUEST_TIMEOUT, if the user set it."""
    resolver = sys.modules.get("litellm.litellm_core_utils.request_timeout_resolver")
    return resolver.get_configured_request_timeout() if resolver else None
