"""Ask about a doubtful call by pausing the graph, in the forms that `HumanInTheLoopMiddleware` uses."""

from collections.abc import Collection, Sequence
from typing import Any

from langgraph.types import interrupt

from sc_modules.core.gating import Decision, Rejection, ToolCall, answered, next_question, unanswered

_MALFORMED = 'resumed with neither True, False nor a decision of type "approve", "edit" or "reject"'


def settle(decisions: Sequence[Decision], tools: Collection[str]) -> Sequence[Decision]:
    """One call at a time, since a refusal holds back the calls after it.

    LangGraph runs this again at each resume, with the earlier answers, so it has no effects.
    """
    while question := next_question(decisions):
        answer = _answer(interrupt(_request(question)))
        decisions = (
            unanswered(decisions, _MALFORMED) if answer is None else answered(decisions, answer, tools)
        )
    return decisions


def _request(question: Decision) -> dict[str, Any]:
    decision = question.model_dump(mode="json")
    name, arguments = decision["call"]["name"], decision["call"]["arguments"]
    return {
        "action_requests": [{"name": name, "args": arguments, "description": question.reason}],
        "review_configs": [{"action_name": name, "allowed_decisions": ["approve", "edit", "reject"]}],
        "decision": decision,
    }


def _answer(resume: object) -> bool | ToolCall | Rejection | None:
    match resume:
        case bool():
            return resume
        case {"decisions": [{"type": _} as only], **rest} if "type" not in rest:
            return _answer(only)
        case {"type": "approve", **rest} if "edited_action" not in rest:
            return True
        case {"type": "edit", "edited_action": {"name": str(name), "args": dict(arguments)}}:
            is_named = all(isinstance(key, str) for key in arguments)
            return ToolCall(name=name, arguments=arguments) if is_named else None
        case {"type": "reject", **rest}:
            return Rejection(str(rest.get("message") or ""))
    return None
