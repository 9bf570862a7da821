"""Put a turn's doubtful calls to an approver, in order, and hold back whatever follows a refusal."""

from collections.abc import Awaitable, Collection, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from sc_modules.core.gating.decisions import Decision, ToolCall
from sc_modules.core.text import as_text, one_line


@dataclass(frozen=True)
class Rejection:
    """A no, with a reason for the agent."""

    reason: str = ""

    def __bool__(self) -> bool:
        return False


Answer: TypeAlias = bool | ToolCall | Rejection | None


class Approver(Protocol):
    def __call__(self, decision: Decision, /) -> Answer | Awaitable[Answer]:
        """True runs the call, and a `ToolCall` runs in its place. False or a `Rejection` refuses it."""


def next_question(decisions: Sequence[Decision]) -> Decision | None:
    return next((one for one in decisions if one.outcome == "pending"), None)


def answered(decisions: Sequence[Decision], answer: object, tools: Collection[str]) -> list[Decision]:
    """Settle the first pending call. Only a plain yes is one: the text "no" is true in Python."""
    asked = next_question(decisions)
    assert asked
    if answer is True or answer == asked.call:
        return _settled(decisions, outcome="approved")
    if isinstance(answer, ToolCall):
        if answer.name not in {*tools, *(one.call.name for one in asked.candidates)}:
            return unanswered(decisions, f"named a tool that isn't on offer, {one_line(answer.name, 60)}")
        return _settled(decisions, outcome="edited", edit=answer)
    if answer is False or answer is None or isinstance(answer, Rejection):
        why = one_line(as_text(getattr(answer, "reason", "")), 400)
        return _settled(decisions, outcome="rejected", reason=f"{asked.reason} The approver said no. {why}")
    return unanswered(
        decisions, f"gave a {type(answer).__name__}, not True, False, a ToolCall or a Rejection"
    )


def unanswered(decisions: Sequence[Decision], fault: str | None = None) -> list[Decision]:
    """Block the first pending call, because there is no approver, or because it failed in this way."""
    asked = next_question(decisions)
    assert asked
    reason = f"{asked.reason} The approver {fault}." if fault else asked.reason
    return _settled(decisions, outcome="blocked", reason=reason)


def holding_back(decisions: Sequence[Decision]) -> list[Decision]:
    """A later call may count on an earlier one: a deletion on its backup, or an answer on its payment."""
    settled: list[Decision] = []
    stopped = None
    for one in decisions:
        if stopped and not one.read_only:
            why = f"It follows a call to {one_line(stopped.call.name, 60)} that was not run."
            one = one.model_copy(update={"outcome": "held back", "reason": why})
        elif one.outcome in ("blocked", "rejected"):
            stopped = one
        settled.append(one)
    return settled


def _settled(decisions: Sequence[Decision], **changes: object) -> list[Decision]:
    asked = next_question(decisions)
    return holding_back([one.model_copy(update=changes) if one is asked else one for one in decisions])
