"""Decide whether a tool call may run.

A `Turn` counts the calls that samples propose, under a `Gate`'s rules, and gives a `Decision` on each call of
the winning sample. A `Trail` keeps an agent's decisions, so that a stopped call can't pass by being retried.
"""

from sc_modules.core.gating.approval import Approver, Rejection, answered, next_question, unanswered
from sc_modules.core.gating.decisions import Candidate, Decision, ToolCall
from sc_modules.core.gating.explanations import advice, observation
from sc_modules.core.gating.rules import DEFAULT_CALL_THRESHOLD, Gate, ToolRule
from sc_modules.core.gating.trail import Trail

__all__ = [
    "DEFAULT_CALL_THRESHOLD",
    "Approver",
    "Candidate",
    "Decision",
    "Gate",
    "Rejection",
    "ToolCall",
    "ToolRule",
    "Trail",
    "advice",
    "answered",
    "next_question",
    "observation",
    "unanswered",
]
