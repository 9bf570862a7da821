"""Keep DSPy's cache, history, usage tracker and callbacks informed of the requests that we send."""

import logging
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import dspy
from dspy.clients import execution
from dspy.clients.call_result import CallResult, combine
from dspy.clients.execution import PreparedCall
from dspy.lm15 import Request, Response
from dspy.utils.callback import _get_active_callbacks

from sc_modules.sampling import retention
from sc_modules.sampling.client import Delivery
from sc_modules.sampling.guard import Guard
from sc_modules.sampling.replies import with_plain_scores, with_true_ending

_MARK = "sc_modules"

logger = logging.getLogger(__name__)


def prepare(
    lm: dspy.BaseLM, request: Request, options: Mapping[str, Any], n: int, rollout: object
) -> PreparedCall:
    connection = {name: value for name, value in options.items() if name not in ("cache", "rollout_id")}
    call: PreparedCall = execution.prepare(
        lm, request, connection, cache=options.get("cache"), rollout_id=rollout
    )
    call.n = n
    return call


def cached(lm: dspy.BaseLM, call: PreparedCall) -> CallResult | None:
    result: CallResult | None = execution._cached(lm, call)
    return result


def to_result(lm: dspy.BaseLM, call: PreparedCall, delivery: Delivery, keep_logprobs: bool) -> CallResult:
    ended = map(with_true_ending, delivery.responses)
    responses = ended if keep_logprobs else map(with_plain_scores, ended)
    first, *rest = [
        CallResult.native(one, model_type=lm.model_type, logprobs=keep_logprobs) for one in responses
    ]
    execution._price_result(lm, first, delivery.provider, call.request)
    result: CallResult = combine([first, *rest], model_type=lm.model_type) if rest else first
    result.cost, result.cost_details = first.cost, first.cost_details
    return result


def is_worth_storing(result: CallResult) -> bool:
    """A choice that the provider botched may well succeed next time."""
    return all(response.finish_reason != "error" for response in result.responses)


def store(lm: dspy.BaseLM, call: PreparedCall, result: CallResult) -> None:
    execution._store(lm, call, result)


def record(lm: dspy.BaseLM, call: PreparedCall, result: CallResult) -> None:
    def keep(entry: dict[str, Any]) -> None:
        lm.update_history(entry)
        retention.age(entry)

    # DSPy shows the entry only to the model.
    keeper = SimpleNamespace(model=lm.model, model_type=lm.model_type, update_history=keep)
    execution.finalize(keeper, replace(call, options={**call.options, "n": call.n, _MARK: True}), result)
    retention.trim_global_trace()


def is_ours(history_entry: Mapping[str, Any] | None) -> bool:
    return bool(history_entry and history_entry["kwargs"].get(_MARK))


@contextmanager
def announced(lm: dspy.BaseLM, call: PreparedCall) -> Iterator[list[Response]]:
    """Tell the callbacks of a model call. They are shown the responses that are put in the list."""
    responses: list[Response] = []
    callbacks = [callback for callback in _get_active_callbacks(lm) if not isinstance(callback, Guard)]
    call_id, failure = uuid.uuid4().hex if callbacks else "", None

    def notify(event: str, **details: object) -> None:
        for callback in callbacks:
            try:
                getattr(callback, event)(call_id=call_id, **details)
            except Exception as error:
                logger.warning("The callback %r failed in %s: %s", callback, event, error)

    inputs = {
        "prompt": call.request,
        "cache": call.cache,
        "rollout_id": call.rollout_id,
        "options": {"n": call.n},
    }
    notify("on_lm_start", instance=lm, inputs=inputs)
    try:
        yield responses
    except BaseException as error:
        failure = error
        raise
    finally:
        callbacks.reverse()
        notify(
            "on_lm_end", outputs=responses[0] if len(responses) == 1 else responses or None, exception=failure
        )
