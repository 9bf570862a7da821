"""How `check_claims` judges supported, contradicted and unsupported answers. The cases are model-labelled.

python -m benchmarks.sources [--cases development] [--model NAME]
"""

import argparse
import statistics
import time
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.tasks import share
from sc_modules.core.sources.checking import check_claims
from sc_modules.core.sources.claims import Claim
from sc_modules.evidence import CrossEncoderEntailer

LABELS = ("supported", "contradicted", "unsupported")
VERDICTS = ("verified", "refuted", "unchecked")


class Case(NamedTuple):
    label: str
    """Unsupported where the sources are silent, or conflict."""
    question: str
    answer: object
    sources: list[str]


def cases(name: str) -> Iterator[Case]:
    text = (Path(__file__).parent / "source_cases" / f"{name}.toml").read_text(encoding="utf-8")
    for topic in tomllib.loads(text)["topic"]:
        yield from (Case(*case, topic["sources"]) for case in topic["cases"])


def verdict_of(claims: Sequence[Claim]) -> str:
    """An answer is as good as its worst claim."""
    verdicts = {claim.verdict for claim in claims}
    return next(verdict for verdict in ("refuted", "unchecked", "verified") if verdict in verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", choices=["reported", "development"], default="reported")
    parser.add_argument("--model", default=CrossEncoderEntailer.model)
    options = parser.parse_args()
    entailer = CrossEncoderEntailer(options.model)
    entailer.entails([("The model is loaded.", "Loading isn't timed.")])
    counts: Counter[tuple[str, str]] = Counter()
    seconds = []
    for case in cases(options.cases):
        start = time.process_time()
        counts[case.label, verdict_of(check_claims(case.question, case.answer, case.sources, entailer))] += 1
        seconds.append(time.process_time() - start)
    print(f"| Answer | {' | '.join(VERDICTS)} |\n| --- | --- | --- | --- |")
    for label in LABELS:
        row = [counts[label, verdict] for verdict in VERDICTS]
        print(f"| {label} | {' | '.join(share(count, sum(row)) for count in row)} |")
    print(f"\nCPU time an answer: median {statistics.median(seconds):.2f} s, most {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
