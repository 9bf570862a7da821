"""Keep a long run's memory flat. DSPy holds 10,000 whole calls, as many traces, and a million replies."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from itertools import count
from threading import Lock
from typing import Any, TypeVar

import dspy
from dspy.clients.cache import Cache
from dspy.clients.execution import IGNORED_CACHE_KEYS, PreparedCall
from dspy.dsp.utils.settings import DEFAULT_CONFIG, main_thread_config

T = TypeVar("T")

KEPT_WHOLE = 200
_TEXTLESS = {
    "prompt": f"(Only the last {KEPT_WHOLE} calls are kept whole, unless max_history_size is set.)",
    **dict.fromkeys(("messages", "request", "response")),
    "outputs": ("",),
}
_USES_A_CONNECTION = 500

_whole: deque[dict[str, Any]] = deque()
_lock = Lock()


def age(entry: dict[str, Any]) -> None:
    """Note a new history entry. An old one loses its text, and keeps its usage and cost, which users add up.

    The model's history, the modules' and the global one all hold the same entry.
    """
    if _is_default("max_history_size"):
        with _lock:
            _whole.append(entry)
            if len(_whole) > KEPT_WHOLE:
                _whole.popleft().update(_TEXTLESS)


def trim_global_trace() -> None:
    """Whoever reads a trace, as an optimizer does, collects one of their own with `dspy.context`."""
    if _is_default("max_trace_size") and (trace := main_thread_config["trace"]):
        del trace[:-KEPT_WHOLE]


def _is_default(setting: str) -> bool:
    return bool(dspy.settings.get(setting) == DEFAULT_CONFIG[setting])


def is_cache_on_disk() -> bool:
    """The default one is. Asking DSPy for it would open it."""
    return "cache" not in vars(dspy) or bool(getattr(dspy.cache, "enable_disk_cache", False))


class _CacheThread:
    """The disk cache opens 16 databases in each thread that uses it, so only one does."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sc-modules-cache")
        self._uses = count(1)

    def submit(self, work: Callable[[], T], lm: dspy.BaseLM, call: PreparedCall) -> Future[T]:
        return self._thread.submit(copy_context().run, partial(self._use, work, lm, call))

    def _use(self, work: Callable[[], T], lm: dspy.BaseLM, call: PreparedCall) -> T:
        """A reply that is on disk isn't kept in memory too."""
        cache = dspy.cache
        if type(cache) is not Cache or not cache.enable_disk_cache:
            return work()
        held = len(cache.memory_cache)
        result = work()
        if len(cache.memory_cache) != held:
            with cache._lock:
                cache.memory_cache.pop(cache.cache_key(call.key(lm), IGNORED_CACHE_KEYS), None)
        if next(self._uses) % _USES_A_CONNECTION == 0:
            # SQLite keeps the pages that it has seen, up to 100 MB a database. It reopens by itself.
            cache.disk_cache.close()
        return result


cache_thread = _CacheThread()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=cache_thread.reset)
