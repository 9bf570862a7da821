"""Calibrate on labelled examples, and settle for the risk that they support."""

import dspy

from sc_adapters.models import from_environment
from sc_modules import CalibrationError, SelfConsistent, calibrate, equivalent

dspy.configure(lm=from_environment())
solve = SelfConsistent(dspy.ChainOfThought("question -> answer", rationale_field_type=str), max_samples=8)
examples = [
    dspy.Example(question=f"What is {a} + {b}?", answer=str(a + b)).with_inputs("question")
    for a in range(5)
    for b in range(5)
]


def metric(example, prediction):
    return equivalent(example.answer, prediction.answer)


try:
    solve = calibrate(solve, examples, metric, risk=0.2)
except CalibrationError as error:
    print(error)
    # The samples were kept, so a second try costs nothing.
    risk = error.achievable_risk
    solve = calibrate(solve, examples, metric, risk=risk) if risk else error.module

solve.save("solve.json")
print(solve(question="What is 7 - 3?").consistency)
