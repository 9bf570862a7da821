"""Keep a batch's summary up to date, and show it: one line that changes on a terminal, or few in a log."""

import sys
import time
from collections import Counter

from tqdm import tqdm

from sc_adapters.batch.spending import Spending
from sc_adapters.batch.summary import Summary
from sc_modules.core.text import as_text, one_line

_SECONDS_BETWEEN_LOG_LINES = 10


class Progress:
    def __init__(self, summary: Summary, counts: Counter[str | None], is_shown: bool, started: float) -> None:
        """`counts` are the output's own, which change as it is written."""
        self._summary, self._counts, self._started = summary, counts, started
        self._first_of_kind: dict[type, str] = {}
        summary.resumed = self.summary.answered
        pause = 0.2 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOG_LINES
        self._bar = tqdm(
            total=summary.rows,
            initial=summary.resumed,
            unit=" rows",
            disable=not is_shown,
            mininterval=pause,
            miniters=0,
            smoothing=0,
            bar_format="{n_fmt}/{total_fmt} rows, {elapsed} so far, {remaining} left{postfix}",
        )

    @property
    def summary(self) -> Summary:
        summary, counts = self._summary, self._counts
        summary.flagged, summary.failed = counts["flagged"], counts["failed"]
        summary.answered = counts["passed"] + summary.flagged
        summary.remaining = summary.rows - summary.answered - summary.failed
        summary.seconds = time.monotonic() - self._started
        return summary

    def charge(self, spending: Spending) -> None:
        summary, cost = self._summary, spending.cost
        summary.requests += cost.requests
        summary.input_tokens += cost.input_tokens
        summary.output_tokens += cost.output_tokens
        summary.estimated |= cost.estimated
        summary.unpriced_requests += spending.prices.count(None)
        if known := [price for price in spending.prices if price is not None]:
            summary.dollars = (summary.dollars or 0) + sum(known)

    def advance(self, error: Exception | None) -> None:
        summary = self.summary
        if error is not None:
            kind = self._first_of_kind.setdefault(type(error), described(error))
            summary.errors[kind] = summary.errors.get(kind, 0) + 1
        spent = f", {summary.spent}" if summary.requests else ""
        self._bar.set_postfix_str(f"{summary.flagged} flagged, {summary.failed} failed{spent}", refresh=False)
        self._bar.update()

    def close(self) -> None:
        self._bar.close()


def described(error: BaseException) -> str:
    return one_line(as_text(f"{type(error).__name__}: {error}"), 400)
