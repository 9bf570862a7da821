"""Bring the ledger up to date with the messages, which other middleware may have changed too."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from sc_adapters.langchain.ledger import Ledger
from sc_adapters.langchain.permits import FAULT

_UNVOTED = "The last reply isn't one that was voted on: other middleware wrote it."
_SKIPPED = "Other middleware, or a new message, came before the gate's decision."


def latest_turn(messages: Sequence[BaseMessage]) -> tuple[AIMessage | None, list[ToolMessage]]:
    results: list[ToolMessage] = []
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            return message, results
        if isinstance(message, ToolMessage):
            results.append(message)
    return None, []


def close_turn(ledger: Ledger, messages: Sequence[BaseMessage]) -> None:
    """Learn from the latest results. The votes on calls that were left undecided still count."""
    ballot, (_, results) = ledger.ballot, latest_turn(messages)
    if ballot and not ballot.is_settled:
        stopped = {"outcome": "blocked", "reason": _SKIPPED}
        ballot.decisions = [
            one if one.is_answer else one.model_copy(update=stopped) for one in ballot.decisions
        ]
        ballot.is_settled = True
        ledger.trail.add(ballot.decisions)
    for result in results:
        if ballot and (why := result.response_metadata.get(FAULT)):
            ledger.note(f"{result.name}: {why}")
        if result.status != "error":
            ledger.trail.learn(result.content, result.name)


def close_run(ledger: Ledger, messages: Sequence[BaseMessage]) -> None:
    close_turn(ledger, messages)
    reply, _ = latest_turn(messages)
    if not (reply and ledger.ballot and reply.id == ledger.ballot.message):
        ledger.note(_UNVOTED)
