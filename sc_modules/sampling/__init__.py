"""Run a DSPy program many times, independently, within caps.

A `Sampler` starts waves of `Run`s. Inside a run, `proxies` hand each model call to the `Exchange`, which
has `batching` join identical ones, `variation` make them independent, and a `Client` send them.
A `Resumption` answers the calls of a run that takes up an earlier one from a step.
"""

from sc_modules.sampling.resumption import Resumption
from sc_modules.sampling.run import Job, Run
from sc_modules.sampling.sampler import Limits, Sampler
from sc_modules.sampling.slots import Slots

__all__ = ["Job", "Limits", "Resumption", "Run", "Sampler", "Slots"]
