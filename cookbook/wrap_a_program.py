"""Wrap a program, and get a confidence and a flag beside its answer."""

import dspy

from sc_adapters.models import from_environment
from sc_modules import SelfConsistent

dspy.configure(lm=from_environment())
solve = SelfConsistent(dspy.ChainOfThought("question -> answer", rationale_field_type=str))

result = solve(question="A train goes 60 km an hour for 3 hours. How many km does it go?")
print(f"Answer: {result.answer}\n{result.consistency}")
