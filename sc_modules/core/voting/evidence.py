"""The default voter: one vote a sample, a little more or less by what its work shows."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from statistics import fmean

from sc_modules.core.samples import Sample

# Past this, a longer trace is more often a lost one. Below it, brevity is as often carelessness.
_LONG_TRACE = 1000
_NOT_REPRODUCED = 0.25


@cache
def fitted_weights() -> Mapping[str, float]:
    """Made by `python -m benchmarks.fit_defaults`."""
    weights: Mapping[str, float] = json.loads((files(__package__) / "fitted.json").read_bytes())
    return weights


@dataclass(frozen=True)
class ByEvidence:
    """exp(weights . merits), and less for a very long trace or an answer that wasn't reproduced."""

    weights: Mapping[str, float] = field(default_factory=fitted_weights)

    def weigh(self, samples: Sequence[Sample]) -> Sequence[float]:
        return [
            math.exp(math.fsum(self.weights.get(name, 0) * value for name, value in own.items()))
            * (_LONG_TRACE / max(sample.output_tokens, _LONG_TRACE))
            * (_NOT_REPRODUCED if sample.reproduced is False else 1)
            for sample, own in zip(samples, merits(samples), strict=True)
        ]


def merits(samples: Sequence[Sample]) -> list[dict[str, float]]:
    """Each relative to the mean of the samples that have it, so that lacking one is neither good nor bad."""
    raw = [_merits(sample) for sample in samples]
    names = {name for own in raw for name in own}
    means = {name: fmean(own[name] for own in raw if name in own) for name in names}
    return [{name: value - means[name] for name, value in own.items()} for own in raw]


def _merits(sample: Sample) -> dict[str, float]:
    found = {} if sample.mean_logprob is None else {"logprob": max(sample.mean_logprob, -2)}
    if check := sample.check:
        found |= {
            "step_consistency": check.step_consistency,
            "logical_flow": check.logical_flow,
            "doubt": check.doubt,
        }
    return found
