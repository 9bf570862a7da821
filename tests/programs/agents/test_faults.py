from collections import Counter

from tests.support.agent_faults import FaultyRun


def test_no_tool_runs_twice_or_unapproved_whatever_goes_wrong():
    """`benchmarks.gate_faults` runs a thousand."""
    runs = [FaultyRun(seed).run() for seed in range(60)]
    assert [(run.ran_twice, run.ran_unapproved) for run in runs] == [(0, 0)] * len(runs)
    events = sum((run.events for run in runs), Counter())
    assert events.keys() >= {"timeout", "malformed", "cut off", "ended by CancelledError", "approver: late"}
    assert {amount for run in runs for _, amount in run.executed} > {50, 100}
