"""Run a DSPy program many times, independently, within caps.

A `Sampler` starts waves of `Run`s. Inside a run, `proxies` hand each model call to the `Exchange`, which
has `batching` join identical ones, `variation` make them independent, and a `Client` send them.
"""

from sc_modules.sampling.run import Run
from sc_modules.sampling.sampler import Limits, Sampler
from sc_modules.sampling.slots import Slots

__all__ = ["Limits", "Run", "Sampler", "Slots"]
