"""On a flag: sample more, then ask a stronger model, and then abstain."""

import os

import dspy

from sc_adapters.models import from_environment
from sc_modules import SelfConsistent

dspy.configure(lm=from_environment())
program = dspy.ChainOfThought("question -> answer", rationale_field_type=str)
attempts = {
    "at once": SelfConsistent(program, max_samples=4),
    # Calling until the flag drops would pass a guess by luck. A larger vote gives luck less room.
    "on a retry": SelfConsistent(program, min_samples=8, max_samples=8),
}
if stronger := os.environ.get("SC_STRONGER_MODEL"):
    attempts["from the stronger model"] = SelfConsistent(program, lms=[dspy.LM(stronger, engine="litellm")])


def answer(question: str) -> str:
    for how, solve in attempts.items():
        result = solve(question=question)
        if not result.hallucination:
            return f"{result.answer} ({how}, {result.confidence:.0%})"
    return "I don't know."


for question in ("What is the capital of France?", "What is 8347 * 6291?"):
    print(question, answer(question))
