"""Watch a wrong step be found, cut and regenerated."""

import dspy

from sc_adapters.models import from_environment
from sc_modules import SelfConsistent

dspy.configure(lm=from_environment())
# With one sample, any slip is on the leading path. One sample is always flagged.
solve = SelfConsistent(dspy.ChainOfThought("question -> answer", rationale_field_type=str), max_samples=1)

report = solve(question="A shop has 387 boxes with 86 pens in each. How many pens has it?").consistency
for cut in report.backtracks:
    print(f"Cut at step {cut.step + 1}:\n{cut.original.check}\n{cut.outcome}:\n{cut.continuation.check}\n")
print(report)
