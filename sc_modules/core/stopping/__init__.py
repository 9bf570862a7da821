"""When enough samples have been drawn."""

from sc_modules.core.stopping.lead import Lead
from sc_modules.core.stopping.rule import StoppingRule

__all__ = ["Lead", "StoppingRule"]
