"""What step checks and prefixes save, and how the flag does, on a model that nothing was fitted on.

It replays the recording of `benchmarks.backtracking`, and takes the same options.
"""

import numpy as np

from benchmarks.backtracking import POOL, Replayer, replayer_from_arguments
from benchmarks.tasks import share
from sc_modules.core.measures import auroc, bootstrap, calibration_error

PLAIN = {"check_steps": False, "voter": "majority"}
METHODS = {
    "Fixed 10": PLAIN | {"stop": "fixed"},
    "Fixed 5": PLAIN | {"stop": "fixed", "max_samples": 5},
    "Adaptive-Consistency": PLAIN | {"stop": "adaptive_consistency"},
    **{f"No steps, `effort={effort}`": {"check_steps": False, "effort": effort} for effort in (0.5, 1, 2)},
    **{f"Default, `effort={effort}`": {"effort": effort} for effort in (0.5, 1, 2)},
    "Default, with `reuse_prefixes`": {"reuse_prefixes": True},
}


def curve(replayer: Replayer) -> None:
    print("| Method | Right | Against 10 | Output tokens | All tokens | Rounds | AUROC | ECE |")
    print("| --- " * 8 + "|")
    baseline = None
    for name, options in METHODS.items():
        reports = replayer.reports(**{"max_samples": POOL} | options)
        right, output, total = replayer.table(reports).T
        found = [(one.confidence, one.cost.waves) if one else (0, 1) for one in reports]
        chances, rounds = np.array(found).T
        baseline = right if baseline is None else baseline
        gain, low, high = bootstrap(np.mean, 100 * (right - baseline))
        print(
            f"| {name} | {right.mean():.0%} | {gain:+.0f} ({low:+.0f} to {high:+.0f}) | "
            f"{output.mean():.0f} | {total.mean():.0f} | {rounds.mean():.1f} | {auroc(right, chances):.2f} | "
            f"{calibration_error(right, chances):.2f} |",
            flush=True,
        )


def flag(replayer: Replayer) -> None:
    reports = replayer.reports(max_samples=POOL)
    right = replayer.table(reports)[:, 0].astype(int)
    alone = replayer.table(replayer.reports(max_samples=1, check_steps=False))[:, 0].astype(int)
    passed = np.array([bool(report and not report.hallucination) for report in reports])
    print("| Answers | Right |\n| --- | --- |")
    rows = {"One sample": alone, "The vote": right, "Unflagged": right[passed], "Flagged": right[~passed]}
    for name, chosen in rows.items():
        print(f"| {name} | {share(chosen.sum(), len(chosen))} |")
    print(f"\nSamples a question: {np.mean([len(report.samples) for report in reports if report]):.1f}\n")


if __name__ == "__main__":
    replaying = replayer_from_arguments(__doc__)
    flag(replaying)
    curve(replaying)
