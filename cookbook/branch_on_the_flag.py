"""Answer when the samples agree, and abstain when they don't."""

import dspy

from sc_adapters.local import LocalLM
from sc_modules import SelfConsistent

dspy.configure(lm=LocalLM())
solve = SelfConsistent(dspy.ChainOfThought("question -> answer", rationale_field_type=str), max_samples=8)

for question in ("What is the capital of France?", "What is 8347 * 6291?"):
    result = solve(question=question)
    if result.hallucination:
        print(f"{question} I don't know.\n{result.consistency}")
    else:
        print(f"{question} {result.answer} ({result.confidence:.0%})")
