"""How a batch stands, and what this run of it has cost."""

from typing import Literal

from pydantic import BaseModel

from sc_adapters.batch.tasks import BadRowError
from sc_modules.core.text import counted, one_line


class Summary(BaseModel):
    """Rows are counted over the whole output, and cost over this run."""

    version: Literal[1] = 1
    out: str
    rows: int
    answered: int = 0
    flagged: int = 0
    """Of those answered."""
    failed: int = 0
    remaining: int = 0
    """Rows that have no line yet."""
    resumed: int = 0
    """Rows that earlier runs had answered."""
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    """Whether some tokens were estimated, because the provider didn't count them."""
    dollars: float | None = None
    """None if DSPy knows no price."""
    unpriced_requests: int = 0
    seconds: float = 0.0
    errors: dict[str, int] = {}
    """For each kind of error in this run, its first message and how many rows it failed."""
    notes: tuple[str, ...] = ()

    @property
    def spent(self) -> str:
        about, at_least = "about " * self.estimated, "at least " * bool(self.unpriced_requests)
        money = f", {at_least}${self.dollars:,.{2 if self.dollars >= 1 else 4}f}" if self.dollars else ""
        return f"{about}{self.input_tokens:,} + {self.output_tokens:,} tokens{money}"

    def __str__(self) -> str:
        earlier = f" ({self.resumed} in earlier runs)" if self.resumed else ""
        left = f", {self.remaining} not begun" if self.remaining else ""
        cost = f"{counted(self.requests, 'request')}, {self.spent}, " if self.requests else ""
        unfit = sum(rows for error, rows in self.errors.items() if error.startswith(BadRowError.__name__))
        lines = [
            f"{self.out}: {self.answered} of {counted(self.rows, 'row')} answered{earlier}, "
            f"{self.flagged} of them flagged. {self.failed} failed{left}.",
            f"This run: {cost}{self.seconds:.1f} s.",
            *(f"{counted(rows, 'row')} failed like this: {error}" for error, rows in self.errors.items()),
            *self.notes,
            *(["Run it again to do the rest."] if self.failed > unfit or self.remaining else []),
            *(["A bad row fails on every run. Mend it in a file of its own."] if unfit else []),
        ]
        return "\n".join(one_line(line, 600) for line in lines)
