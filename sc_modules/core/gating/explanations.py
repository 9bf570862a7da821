"""Say why a call is in doubt: to the agent, what to do next, and to the developer, what to set."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sc_modules.core.gating.decisions import Candidate, Decision
from sc_modules.core.samples import Failure
from sc_modules.core.text import counted, one_line

_MOST_RIVALS = 3


def doubts(decision: Decision, rivals: Sequence[Candidate], lost: Sequence[Failure], is_wary: bool) -> str:
    return " ".join(_doubts(decision, rivals, lost, is_wary))


def _doubts(
    decision: Decision, rivals: Sequence[Candidate], lost: Sequence[Failure], is_wary: bool
) -> Iterator[str]:
    yield f"{decision.votes} of {counted(decision.samples, 'sample')} proposed this call."
    if decision.disputed:
        yield f"In dispute: {one_line(', '.join(decision.disputed), 200)}."
    if rivals:
        listed = (f"{one.call} ({one.votes})" for one in rivals[:_MOST_RIVALS])
        yield f"Others proposed {', '.join(listed)}."
    elif absent := decision.samples - decision.votes - len(lost):
        yield f"{absent} left it out."
    examples = {failure.kind: failure.message for failure in lost}
    for kind, times in Counter(failure.kind for failure in lost).most_common():
        # Only a refutation is of use to the agent. An error may hold what it shouldn't read.
        detail = f": {one_line(examples[kind], 200)}" if kind == "refuted" else ""
        yield f"{times} had no vote ({kind}{detail})."
    if decision.retries:
        yield "It was stopped before, and nothing new has been learned since, so the earlier votes stand."
    elif is_wary:
        yield "An earlier call to this tool was stopped, so it needs more votes."


def observation(decision: Decision) -> str:
    """What the agent is told in place of the tool's result or, of an edited call, beside it."""
    if decision.edit:
        return f"An approver changed this call, which then ran as {decision.edit}."
    if decision.outcome == "held back":
        return f"This call was not run. {decision.reason}"
    return (
        f"This call was {decision.outcome}, and was not run. {decision.reason.strip()} Repeating it won't "
        "help. Find out what is right with another tool, or ask the user, or say that it wasn't done."
    )


def advice(decision: Decision) -> str:
    """For the log, so it holds no argument's value."""
    tool = one_line(decision.call.name, 60)
    options = ["min_confidence=...", "read_only=True"]
    names = [one_line(name, 60) for name in decision.disputed[:_MOST_RIVALS]]
    if names:
        options = [f"free_text={names!r}", f"ignore={names!r}", *options]
    return (
        f"A call to {tool} was blocked: {decision.votes} of {decision.samples} samples proposed it"
        + (f", and they differ on {', '.join(names)}" if names else "")
        + f". To relax the gate, pass tools={{{tool!r}: ToolRule(...)}} with {' or '.join(options)}. "
        "To have such calls reviewed, pass approve."
    )
