"""Keep a question on the replica that has its prompt cached, and move it when that replica fails."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import dspy

from sc_modules.sampling.faults import UnreachableError, is_transient


@dataclass
class Affinity:
    """One question's. It ends with the outermost call, so no table of questions can grow."""

    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    """For a gateway that does the routing."""
    replicas: dict[object, str] = field(default_factory=dict)
    """The one in use, for each set of replicas."""


class Standing(IntEnum):
    """The best comes first."""

    UNTRIED = 0
    FAILED = 1
    STALLED = 2
    UNREACHABLE = 3


class Route:
    """The replicas that one request has tried. With a single server, there are none."""

    def __init__(self, affinity: Affinity) -> None:
        self.affinity = affinity
        self.open: Sequence[str] = ()
        """Those that the Router allows now."""
        self.standings = defaultdict[str, Standing](lambda: Standing.UNTRIED)
        self.current: str | None = None
        self._failures = Counter[str]()

    @property
    def best(self) -> list[str]:
        """Those that the next try may go to."""
        ranks = {name: (self.standings[name], self._failures[name]) for name in self.open}
        return [name for name, rank in ranks.items() if rank == min(ranks.values())]

    def leave(self, error: dspy.LMError) -> Standing | None:
        """Hold the error against the current replica, and give the best standing that is left.

        None if another replica would do no better, as with a prompt that is too long.
        """
        is_unreachable = isinstance(error, UnreachableError)
        if self.current is None or not (is_unreachable or is_transient(error)):
            return None
        stalled = Standing.STALLED if isinstance(error, dspy.LMTimeoutError) else Standing.FAILED
        self.standings[self.current] = Standing.UNREACHABLE if is_unreachable else stalled
        self._failures[self.current] += 1
        return min(self.standings[name] for name in (self.current, *self.open))
