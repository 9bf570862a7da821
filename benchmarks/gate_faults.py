"""Seeded agent runs with timeouts, malformed replies, cancellations and failing approvers.

python -m benchmarks.gate_faults [RUNS]
"""

import logging
import sys
from collections import Counter

from tests.support.agent_faults import FaultyRun


def main() -> None:
    logging.disable()
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    totals = Counter[str]()
    for run in [FaultyRun(seed).run() for seed in range(count)]:
        totals.update(run.events)
        totals.update(f"decision: {one.outcome}" for one in run.decisions if not one.is_answer)
        totals.update(
            {"executed": len(run.executed), "twice": run.ran_twice, "unapproved": run.ran_unapproved}
        )
    print(f"{count} runs", *(f"{times:6} {what}" for what, times in sorted(totals.items())), sep="\n")
    sys.exit(bool(totals["twice"] or totals["unapproved"]))


if __name__ == "__main__":
    main()
