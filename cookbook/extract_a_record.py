"""Extract a typed record, and see which of its fields the samples differ on."""

from datetime import date
from typing import Literal

import dspy

from sc_adapters.models import from_environment
from sc_modules import SelfConsistent


class Invoice(dspy.Signature):
    """Read the invoice."""

    text: str = dspy.InputField()
    total: float = dspy.OutputField()
    currency: Literal["EUR", "GBP", "USD"] = dspy.OutputField()
    due: date = dspy.OutputField()


dspy.configure(lm=from_environment())
extract = SelfConsistent(dspy.Predict(Invoice), max_samples=8)

result = extract(text="Invoice 2291 from Harbour Paper. Total: 1,240.50 euros, due on 3 March 2031.")
print("Check by hand:" if result.hallucination else "Accepted:")
for field, share in result.consistency.agreement.items():
    print(f"  {field} = {result[field]!r} ({share:.0%} of the samples)")
