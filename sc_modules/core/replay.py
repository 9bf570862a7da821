"""Drive the policy with samples that were recorded, in place of a model."""

from collections.abc import Sequence
from dataclasses import replace

from sc_modules.core.policy import Draw, Evidence, Policy, Stop
from sc_modules.core.poll import Poll
from sc_modules.core.report import Cost, Report
from sc_modules.core.samples import Sample


def replay(samples: Sequence[Sample], poll: Poll, policy: Policy, prompt_tokens: int = 0) -> Report:
    """Draws the samples in order, into a new `poll`. Each wave is one request, which pays for the prompt.

    A recording can't be continued, judged or asked again, so the policy only draws.
    """
    most = min(policy.max_samples, len(samples))
    fewest = min(policy.min_samples, most)
    policy = replace(policy, min_samples=fewest, max_samples=most, backtracking=None, reuse_prefixes=False)
    drawn = waves = 0
    while isinstance(move := policy.next_move(Evidence(poll.tally, poll.answers)), Draw):
        drawn, waves = drawn + move.samples, waves + 1
        poll.recount(samples[:drawn])
    assert isinstance(move, Stop)
    written = sum(sample.output_tokens for sample in samples[:drawn])
    cost = Cost(requests=waves, waves=waves, input_tokens=waves * prompt_tokens, output_tokens=written)
    return Report.of(poll, policy.estimator, policy.min_confidence, move.reason, cost)
