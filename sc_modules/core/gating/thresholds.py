"""Choose each tool's threshold from calls that have been graded."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from sc_modules.core.calibration import Guarantee
from sc_modules.core.gating.decisions import Decision
from sc_modules.core.gating.rules import Gate
from sc_modules.core.gating.support import call_confidence

NEVER = 1.0
"""No vote reaches this, so only an approver can let the call run."""


class Threshold(BaseModel, frozen=True, allow_inf_nan=False):
    min_confidence: float
    guarantee: Guarantee | None = None
    """None if the risk couldn't be shown."""
    calls: int
    wrong: int


class ToolCalibration(BaseModel, frozen=True):
    version: Literal[1] = 1
    tools: dict[str, Threshold]
    """Those that some example called first."""
    setup: dict[str, str] = {}
    """A digest of each thing that the examples' results depended on, by a name fit to show."""

    def applied(self, gate: Gate, *, is_stale: bool) -> Gate:
        """Every turn draws all its samples, as the examples' did. A stale threshold can only block more."""
        rules = dict(gate.rules)
        for name, own in self.tools.items():
            threshold = max(own.min_confidence, gate.threshold(name) if is_stale else 0)
            rules[name] = gate.rule(name).model_copy(update={"min_confidence": threshold})
        shown = {name: own.guarantee for name, own in self.tools.items() if own.guarantee and not is_stale}
        return replace(gate, rules=rules, min_samples=gate.max_samples, guarantees=shown)


def tool_thresholds(
    graded: Iterable[tuple[Decision, bool]], *, risk: float = 0.05, delta: float = 0.1
) -> dict[str, Threshold]:
    """For each tool, the laxest threshold at which at most `risk` of the calls that pass are wrong.

    Each decision comes with whether its call was right. They must be from separate runs, and all have the
    same number of samples. Each tool's bound holds with probability 1 - `delta`.
    """
    from sc_modules.core.calibration.planning import Target
    from sc_modules.core.calibration.risk_control import laxest_accepted

    by_tool = defaultdict[str, list[tuple[Decision, bool]]](list)
    for decision, is_right in graded:
        by_tool[decision.call.name].append((decision, bool(is_right)))
    thresholds = {}
    for name, calls in by_tool.items():
        size = max(decision.samples for decision, _ in calls)
        if any(decision.samples != size for decision, _ in calls):
            raise ValueError(
                f"The calls to {name} have different numbers of samples. Set min_samples=max_samples."
            )
        scores, right = [one.confidence for one, _ in calls], [is_right for _, is_right in calls]
        # Just under each majority's confidence, from the unanimous one down.
        ladder = [call_confidence(votes, size - votes) - 1e-6 for votes in range(size, max(1, size // 2), -1)]
        cutoff = laxest_accepted(ladder, scores, right, Target(risk, delta)) if ladder else None
        passed = [
            is_right for score, is_right in zip(scores, right, strict=True) if score >= (cutoff or NEVER)
        ]
        counts = {"examples": len(calls), "passed": len(passed), "wrong": passed.count(False)}
        thresholds[name] = Threshold(
            min_confidence=cutoff or NEVER,
            guarantee=Guarantee(risk=risk, delta=delta, **counts) if cutoff else None,
            calls=len(calls),
            wrong=right.count(False),
        )
    return thresholds
