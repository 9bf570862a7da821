"""Check a proof that you have, with no model, and then choose among a model's proofs."""

import dspy

from sc_adapters.models import from_environment
from sc_modules import SelfConsistent, check_steps

check = check_steps(
    "If it rains, then the street is wet. The street is wet. Does it rain?",
    ["The street is wet.", "Therefore it rains."],
)
print(f"{check}\n")

dspy.configure(lm=from_environment())
prove = SelfConsistent(dspy.Predict("statement -> proof"), max_samples=4, scores="proof_consistency")
result = prove(statement="The sum of two even numbers is even.")
print(f"{result.proof}\n\n{result.consistency}")
