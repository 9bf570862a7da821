"""Check the roots that answer a question which is one equation to solve."""

import re
from fractions import Fraction

from sc_modules.core.steps.exact.assertion import is_asserted
from sc_modules.core.steps.exact.chains import chains
from sc_modules.core.steps.exact.equation import equation
from sc_modules.core.steps.exact.findings import refuted, verified
from sc_modules.core.steps.exact.questions import asked_relation
from sc_modules.core.steps.exact.values import written
from sc_modules.core.steps.verifier import Finding

_CONCLUDES = re.compile(r"\b(?:so|thus|therefore|hence|answers?|solutions?|roots?)\b", re.I)
_COMPLETE = re.compile(r"\b(?:only (?:real )?(?:solution|root)|the (?:solution|root)s? (?:is|are))\b", re.I)
_MORE_ROOTS = re.compile(r"±|\\pm|\+/-|(?:,|\band|\bor)\W{0,3}[\d\\]")


def final_roots(question: str, step: str) -> Finding | None:
    asked = asked_relation(question)
    given = asked and equation(asked)
    if not given or len(given.names) != 1 or not (stated := chains(step)):
        return None
    sentence = stated[-1].start - len(stated[-1].lead)
    last = [chain for chain in stated if chain.start >= sentence]
    claims = [one for one in map(equation, last) if one and one.is_value and one.names == given.names]
    if not claims or not _CONCLUDES.search(last[0].lead) or not all(is_asserted(chain, "") for chain in last):
        return None
    if any(not claim.is_whole or "." in claim.text for claim in claims):
        return None
    for claim in claims:
        if claim.narrows(given) is not True:
            return refuted(f"{claim.text} doesn't satisfy {given.text}")
    if _COMPLETE.search(last[0].lead) and not _MORE_ROOTS.search(last[0].passage[last[0].start :]):
        from sc_modules.core.answers.maths.polynomials import real_roots

        found = [root for claim in claims for root in claim.solutions[0].values()]
        for root in real_roots(("-", *given.sides)):
            if all(abs(root - one) > Fraction(1, 10**9) for one in found):
                return refuted(f"{given.text} has another solution, {written(root)}")
    return verified(f"{given.text} holds for {' and '.join(claim.text for claim in claims)}")
