"""Stop when one answer is far enough ahead."""

from dataclasses import dataclass

from sc_modules.core.voting import Tally


@dataclass(frozen=True)
class Lead:
    """Stop at a lead of `margin` votes. A wave is the fewest samples that could get there, so none is wasted.

    Failed samples count as one rival, since they lower the confidence as a rival does.
    """

    margin: int = 3

    def __post_init__(self) -> None:
        if self.margin < 1:
            raise ValueError(f"margin must be at least 1, not {self.margin}.")

    def more(self, tally: Tally) -> int:
        leader, rival = tally.top_counts
        lead = leader - max(len(tally.samples) - tally.votes, rival)
        return max(0, self.margin - max(0, lead))
