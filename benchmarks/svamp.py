"""`SelfConsistent` with its defaults and the in-process model, on SVAMP.

Replies are cached in OUT, so that the same command resumes.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean

import dspy

from benchmarks.tasks import is_right, program, share, svamp
from sc_adapters.local import LocalLM
from sc_modules import Report, SelfConsistent


def summarise(reports: list[Report], golds: list[str]) -> None:
    def right(answer: dict[str, str], gold: str) -> bool:
        return is_right(answer.get("answer"), gold)

    pairs = list(zip(reports, golds, strict=True))
    won = [bool(report.votes) and right(report.votes[0].answer, gold) for report, gold in pairs]
    # Only the first wave's size doesn't depend on the answers.
    firsts = [[right(sample.answer, gold) for sample in report.samples[:3]] for report, gold in pairs]
    print(f"one sample: {share(sum(first[0] for first in firsts), len(firsts))}")
    print(f"one sample, over the first wave: {fmean(map(fmean, firsts)):.0%}")
    print(f"the vote: {share(sum(won), len(won))}")
    for name, flag in (("unflagged", False), ("flagged", True)):
        chosen = [one for one, report in zip(won, reports, strict=True) if report.hallucination == flag]
        print(f"{name} answers: {share(sum(chosen), len(chosen))}")
    samples = [sample for report in reports for sample in report.samples]
    failures = Counter(sample.failure.kind for sample in samples if sample.failure)
    print(f"samples with a vote: {share(len(samples) - failures.total(), len(samples))}; {dict(failures)}")
    print(f"samples a question: {len(samples) / len(reports):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--questions", type=int, default=30)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    dspy.configure_cache(disk_cache_dir=str(options.out / "cache"))
    # With no second try in JSON, a reply that doesn't parse shows as a failure.
    dspy.configure(lm=LocalLM(seed=0), adapter=dspy.XMLAdapter(use_json_adapter_fallback=False))
    solve, rows, reports = SelfConsistent(program()), svamp(options.data, options.questions), []
    for row in rows:
        reports.append(solve(question=row["question"]).consistency)
        print(row["id"], repr(reports[-1]), file=sys.stderr)
    summarise(reports, [row["gold"] for row in rows])


if __name__ == "__main__":
    main()
