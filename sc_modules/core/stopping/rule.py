"""The seam for stopping rules."""

from typing import Protocol, runtime_checkable

from sc_modules.core.voting import Tally


@runtime_checkable
class StoppingRule(Protocol):
    def more(self, tally: Tally) -> int:
        """The size of the next wave, or 0 to stop. The caps still apply."""
