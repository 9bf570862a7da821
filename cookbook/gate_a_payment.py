"""Let a DSPy agent pay only when its samples agree, and ask an approver when they don't."""

import dspy

from sc_adapters.models import from_environment
from sc_modules import Decision, Rejection, ToolGate


def pay(recipient: str, dollars: float) -> str:
    """Send money to a person."""
    print(f"  PAID {dollars:g} to {recipient!r}")
    return "Sent."


def approve(decision: Decision) -> Rejection:
    """A person would choose here: True, one of the calls, an edited one, or this."""
    for candidate in decision.candidates:
        print(f"  {candidate.votes} of {decision.samples} for {candidate.call}")
    return Rejection("Ask me for the exact amount.")


dspy.configure(lm=from_environment())
agent = dspy.ReAct("request -> paid: bool", [pay], max_iters=1)
gate = ToolGate(agent, approve=approve, max_samples=6)

for request in ("Pay Ann 20 dollars.", "Pay Ann back for the dinner."):
    print(request)
    result = gate(request=request)
    flag = "flagged" if result.hallucination else "unflagged"
    print(f"  {result.decisions[0].outcome}, and the result is {flag}")
