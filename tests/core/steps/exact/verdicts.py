from sc_modules.core.steps.exact import EXACT_VERIFIERS
from sc_modules.core.steps.verifier import Finding


def finding(*steps: str, question: str = "") -> Finding | None:
    """The exact verifiers' finding for the last step. A refutation outweighs a verification."""
    found = [one for verifier in EXACT_VERIFIERS if (one := verifier.verify(question, steps)[-1])]
    return min(found, key=lambda one: one.verdict != "refuted", default=None)


def verdict(*steps: str, question: str = "") -> str | None:
    found = finding(*steps, question=question)
    return found and found.verdict


def refutations(*steps: str, question: str = "") -> list[Finding]:
    """Of any step."""
    found = (one for verifier in EXACT_VERIFIERS for one in verifier.verify(question, steps))
    return [one for one in found if one and one.verdict == "refuted"]
