"""The report on an agent's whole run: that on its last vote, with the doubts of the steps before."""

import math
from collections.abc import Sequence

from sc_modules.core.confidence import UNCONFIRMED, Reason
from sc_modules.core.gating.trail import Trail
from sc_modules.core.odds import logit
from sc_modules.core.report import Cost, Report
from sc_modules.core.text import one_line

UNDOUBTED = Report(
    confidence=0.98,
    min_confidence=0,
    hallucination=False,
    votes=(),
    agreement={},
    not_voted=(),
    samples=(),
    returned=None,
    stopped="settled",
    cost=Cost(),
)
"""Stands for a run in which no model has yet had a say."""


def run_report(
    last: Report, others: Sequence[Report], trail: Trail, faults: Sequence[str], threshold: float, cost: Cost
) -> Report:
    """A run is as sure as its least sure step. One that met a threshold of its own is held to that."""
    steps = [
        (one.confidence, one.flagged or not one.runs, f"{'' if one.runs else 'Not run: '}{one}")
        for one in trail.relied_on()
    ]
    steps += [
        (one.confidence, one.hallucination, f"A step's answer was flagged: {one_line(one.answer or '', 200)}")
        for one in others
    ]
    steps += [(UNCONFIRMED, True, fault) for fault in faults]
    under = min(UNCONFIRMED, math.nextafter(threshold, 0))
    confidence = min(
        [
            (sure if sure < threshold else under) if flagged else max(sure, threshold)
            for sure, flagged, _ in steps
        ],
        default=last.confidence,
    )
    reasons = last.reasons if confidence else ()
    if reasons and (rest := logit(min(confidence, 0.999999)) - math.fsum(one.effect for one in reasons)):
        reasons += (Reason(text="the run's other steps", effect=rest),) * (abs(rest) > 1e-9)
    doubts = [text for _, flagged, text in steps if flagged]
    revisions = {
        "confidence": confidence,
        "min_confidence": threshold,
        "hallucination": bool(doubts) or confidence < threshold,
        "reasons": reasons,
        "guarantee": None,
        "cost": cost,
        "notes": tuple(dict.fromkeys([*last.notes, *doubts])),
        "decisions": tuple(trail.decisions),
    }
    return last.model_copy(update=revisions)
