"""`SelfConsistent` with its defaults and the in-process model, on SVAMP.

Each question's report is saved in OUT, so that the same command resumes.
"""

import argparse
import json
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
    extra = sum(report.cost.requests - report.cost.waves for report in reports)
    print(f"requests beyond one a wave, as a reply that didn't parse would need: {extra}")
    seconds = fmean(report.cost.seconds for report in reports)
    print(f"a question: {len(samples) / len(reports):.1f} samples, {seconds:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--questions", type=int, default=30)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    dspy.configure(lm=LocalLM(cache=False, seed=0))
    solve, rows, reports = SelfConsistent(program()), svamp(options.data, options.questions), []
    for row in rows:
        path = options.out / f"{row['id']}.json"
        if not path.exists():
            path.write_text(solve(question=row["question"]).consistency.model_dump_json(), "utf-8")
        reports.append(Report(**json.loads(path.read_text("utf-8"))))
    summarise(reports, [row["gold"] for row in rows])


if __name__ == "__main__":
    main()
