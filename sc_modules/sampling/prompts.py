"""Write a wave's prompt once. For an agent's turn, that is most of a sample's cost in the client."""

import copy
from collections.abc import Callable
from threading import Lock
from typing import Any

import dspy

from sc_modules.sampling.proxies import unwrapped


def sharing_prompts(adapter: Any) -> Any:
    """A copy of one of DSPy's own adapters, for runs that all make the same predictor call."""
    if type(adapter) not in (dspy.XMLAdapter, dspy.ChatAdapter, dspy.JSONAdapter):
        return adapter
    lock = Lock()
    known: list[tuple[object, Any]] = []

    def once(key: object, work: Callable[[], Any]) -> Any:
        with lock:
            if not any(key == earlier for earlier, _ in known):
                known.append((key, work()))
            return next(result for earlier, result in known if key == earlier)

    def preprocess(lm: Any, lm_kwargs: dict[str, Any], signature: Any, inputs: Any) -> Any:
        def work() -> tuple[Any, dict[str, Any]]:
            options = dict(lm_kwargs)
            return adapter._call_preprocess(lm, options, signature, inputs), options

        processed, options = once((id(unwrapped(lm)), signature, dict(lm_kwargs)), work)
        lm_kwargs.clear()
        lm_kwargs.update(options)
        return processed

    shared = copy.copy(adapter)
    shared._call_preprocess = preprocess
    shared.format = lambda signature, demos, inputs: once(
        signature, lambda: adapter.format(signature, demos, inputs)
    )
    return shared
