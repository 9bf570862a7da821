"""Optimize through the wrapper: a metric, demos with no labels, and one sample a call."""

from sc_modules.optimizing.bootstrap import BootstrapConfident, NoDemosError
from sc_modules.optimizing.rehearsing import one_sample
from sc_modules.optimizing.reward import Reward

__all__ = ["BootstrapConfident", "NoDemosError", "Reward", "one_sample"]
