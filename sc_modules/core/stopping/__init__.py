"""When enough samples have been drawn."""

from sc_modules.core.stopping.baselines import AdaptiveConsistency, ConSol, EarlyStopping, Fixed
from sc_modules.core.stopping.lead import Lead
from sc_modules.core.stopping.rule import StoppingRule
from sc_modules.core.stopping.settled import Settled

__all__ = ["AdaptiveConsistency", "ConSol", "EarlyStopping", "Fixed", "Lead", "Settled", "StoppingRule"]
