"""Flag an answer that the retrieved passages don't support, even if every sample gives it."""

import dspy

from sc_adapters.models import from_environment
from sc_modules import SelfConsistent

dspy.configure(lm=from_environment())
signature = dspy.Signature("context: list[str], question -> answer", "Answer with a name or a number alone.")
answer = SelfConsistent(dspy.Predict(signature), sources="context", max_samples=8)
passages = ["The Eiffel Tower was completed in 1889.", "The Eiffel Tower stands in Paris."]

for question in ("When was the Eiffel Tower completed?", "Who designed the Eiffel Tower?"):
    result = answer(context=passages, question=question)
    print(question, result.answer, "(flagged)" if result.hallucination else "(supported)")
    for claim in result.consistency.samples[result.consistency.returned or 0].claims:
        print(f"  {claim.verdict}: {claim.reason}")
