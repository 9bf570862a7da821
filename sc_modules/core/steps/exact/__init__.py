"""Verifiers that calculate or prove. A finding is "verified" or "refuted"; in doubt there is none."""

from sc_modules.core.steps.exact.arithmetic import Arithmetic
from sc_modules.core.steps.exact.calculus import Calculus
from sc_modules.core.steps.exact.identities import Identities
from sc_modules.core.steps.exact.inequalities import Inequalities
from sc_modules.core.steps.exact.logic import Logic
from sc_modules.core.steps.exact.names import NamedValues
from sc_modules.core.steps.exact.solving import Solving
from sc_modules.core.steps.verifier import Verifier

EXACT_VERIFIERS: tuple[Verifier, ...] = (
    Arithmetic(),
    NamedValues(),
    Identities(),
    Solving(),
    Calculus(),
    Inequalities(),
    Logic(),
)

__all__ = [
    "EXACT_VERIFIERS",
    "Arithmetic",
    "Calculus",
    "Identities",
    "Inequalities",
    "Logic",
    "NamedValues",
    "Solving",
]
