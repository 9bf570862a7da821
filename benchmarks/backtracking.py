"""Backtracking against plain resampling at equal tokens, with the in-process model on SVAMP.

Every method replays the same recorded replies. With --live, the model writes those that are missing.
"""

import argparse
from collections import Counter
from pathlib import Path

import dspy
import numpy as np

from benchmarks.recordings import Recording
from benchmarks.tasks import is_right, program, svamp
from sc_adapters.local import LocalLM
from sc_modules import Report, SelfConsistent

RECORDING = Path(__file__).parent / "samples" / "svamp_smollm2-1.7b.jsonl.gz"
SIZES = [1, 3, 5]
POOL, REPLY_TOKENS, RESAMPLES = 10, 200, 2000
METHODS = {
    "Checks alone": {"backtrack": False},
    "Backtrack if refuted": {"backtrack": "refuted"},
    "Backtrack if disputed": {"backtrack": "disputed"},
}


class Replayer:
    def __init__(self, rows: list[dict[str, str]], recording: Recording, live: LocalLM | None) -> None:
        self.rows, self._recording, self._live = rows, recording, live

    def reports(self, **options: object) -> list[Report | None]:
        """None where no sample finished."""
        solve = SelfConsistent(program(), **options)
        return [self._report(solve, row) for row in self.rows]

    def table(self, reports: list[Report | None]) -> np.ndarray:
        """For each question: whether it is right, its output tokens and all its tokens."""
        return np.array([self._outcome(report, row) for report, row in zip(reports, self.rows, strict=True)])

    def _report(self, solve: SelfConsistent, row: dict[str, str]) -> Report | None:
        # With no second try in JSON, a reply that doesn't parse shows as a failure.
        adapter = dspy.XMLAdapter(use_json_adapter_fallback=False)
        with dspy.context(lm=self._recording.model(row["id"], self._live), adapter=adapter):
            try:
                return solve(question=row["question"]).consistency
            except (dspy.AdapterParseError, RuntimeError):
                return None

    def _outcome(self, report: Report | None, row: dict[str, str]) -> tuple[float, int, int]:
        if report is None:
            first = self._recording.replies[row["id"], ""][0]
            return 0, first["output_tokens"], first["input_tokens"] + first["output_tokens"]
        cost = report.cost
        return (
            is_right(report.answer, row["gold"]),
            cost.output_tokens,
            cost.input_tokens + cost.output_tokens,
        )


def gain(method: np.ndarray, plain: np.ndarray, column: int) -> str:
    """Points over plain resampling, whose curve is interpolated at the method's mean tokens."""

    def points(questions: np.ndarray) -> float:
        own, curve = method[questions].mean(0), plain[:, questions].mean(1)
        return 100 * (own[0] - np.interp(own[column], curve[:, column], curve[:, 0]))

    size = len(method)
    low, high = np.percentile(
        [*map(points, np.random.default_rng(0).integers(size, size=(RESAMPLES, size)))], [2.5, 97.5]
    )
    beyond = " *" if method[:, column].mean() > plain[-1, :, column].mean() else ""
    return f"{points(np.arange(size)):+.1f} ({low:+.1f} to {high:+.1f}){beyond}"


def compare(replayer: Replayer, sizes: list[int]) -> None:
    plain = np.array(
        [
            replayer.table(replayer.reports(max_samples=k, check_steps=False, voter="majority"))
            for k in range(1, POOL + 1)
        ]
    )
    print(
        "| Method | `max_samples` | Right | Output tokens | All tokens "
        "| Gain at equal output | Gain at equal total | Backtracks |"
    )
    print("| --- " * 8 + "|")
    for size in (*sizes, POOL):
        right, output, total = plain[size - 1].mean(0)
        print(f"| Plain resampling | {size} | {right:.0%} | {output:.0f} | {total:.0f} | | | |")
    for name, options in METHODS.items():
        for size in sizes:
            table = replayer.table(reports := replayer.reports(max_samples=size, **options))
            right, output, total = table.mean(0)
            print(
                f"| {name} | {size} | {right:.0%} | {output:.0f} | {total:.0f} | {gain(table, plain, 1)} | "
                f"{gain(table, plain, 2)} | {_backtracks(reports, replayer.rows)} |",
                flush=True,
            )
    print("\n* Spends more than the largest plain vote, which it is compared with.")


def _backtracks(reports: list[Report | None], rows: list[dict[str, str]]) -> str:
    changes = Counter(
        is_right(cut.continuation.answer.get("answer"), row["gold"])
        - is_right(cut.original.answer["answer"], row["gold"])
        if cut.outcome in ("repaired", "improved")
        else 0
        for report, row in zip(reports, rows, strict=True)
        for cut in (report.backtracks if report else ())
    )
    return f"{changes.total()}: {changes[1]} mended, {changes[-1]} spoilt" if changes else ""


def replayer_from_arguments(description: str) -> Replayer:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--live", action="store_true")
    parser.add_argument("--recording", type=Path, default=RECORDING)
    parser.add_argument("--questions", type=int, default=100)
    options = parser.parse_args()
    live = LocalLM(max_tokens=REPLY_TOKENS) if options.live else None
    replayer = Replayer(svamp(options.data, options.questions), Recording(options.recording), live)
    # Whole pools first, since one wide wave is the quickest way to record them.
    replayer.reports(min_samples=POOL, max_samples=POOL, check_steps=False)
    return replayer


if __name__ == "__main__":
    compare(replayer_from_arguments(__doc__), SIZES)
