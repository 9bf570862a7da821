"""Show how far sampling has come: one line that changes on a terminal, and ten lines in a log."""

import sys
import time
from dataclasses import dataclass, field


@dataclass
class Progress:
    label: str
    total: int
    is_shown: bool
    done: int = 0
    """Starts at the number that the checkpoint already holds."""
    _sampled: int = 0
    _started: float = field(default_factory=time.monotonic)

    def advance(self) -> None:
        self.done, self._sampled = self.done + 1, self._sampled + 1
        left = (time.monotonic() - self._started) / self._sampled * (self.total - self.done)
        line = f"{self.label}: {self.done} of {self.total} examples" + (
            f", about {left:.0f} s left" * (left > 1)
        )
        if sys.stderr.isatty():
            self.say(f"\r{line:79}", end="\n" if self.done == self.total else "")
        elif 10 * self.done // self.total > 10 * (self.done - 1) // self.total:
            self.say(line)

    def say(self, text: str, end: str = "\n") -> None:
        if self.is_shown:
            print(text, end=end, file=sys.stderr, flush=True)
