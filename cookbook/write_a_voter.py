"""Weigh samples in your own way: here, one that shows a calculation counts double."""

from collections.abc import Sequence

import dspy

from sc_adapters.models import from_environment
from sc_modules import Sample, SelfConsistent


class ShowsItsWork:
    def weigh(self, samples: Sequence[Sample]) -> list[float]:
        return [2.0 if "=" in (sample.rationale or "") else 1.0 for sample in samples]


dspy.configure(lm=from_environment())
program = dspy.ChainOfThought("question -> answer", rationale_field_type=str)
solve = SelfConsistent(program, voter=ShowsItsWork(), min_samples=5, max_samples=5)

result = solve(question="Lena has 17 stamps and buys 3 sheets of 8. How many has she now?")
for vote in result.consistency.votes:
    print(f"{vote.answer['answer']}: {len(vote.samples)} votes, with a weight of {vote.weight:g}")
