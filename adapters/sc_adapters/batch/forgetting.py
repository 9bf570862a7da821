"""Keep DSPy from remembering a batch's requests. The output file is all the memory that a batch needs.

The cache would also give a retried row the very replies that failed it, and give duplicates one vote.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dspy

_FORGETTING = "sc_modules_forgetting"


class _Bypassed:
    """DSPy has one cache for the process, and a program may hold any number of models that use it."""

    def __init__(self, cache: Any) -> None:
        self._cache = cache

    def __getattr__(self, name: str) -> Any:
        if name in ("get", "put") and dspy.settings.get(_FORGETTING):
            return lambda *args, **options: None
        return getattr(self._cache, name)


@contextmanager
def bypassable_cache() -> Iterator[None]:
    """Code outside `forgetting` still gets the cache."""
    cache = dspy.cache
    bypassed = vars(dspy)["cache"] = _Bypassed(cache)
    try:
        yield
    finally:
        if vars(dspy)["cache"] is bypassed:
            vars(dspy)["cache"] = cache


@contextmanager
def forgetting() -> Iterator[None]:
    with dspy.context(disable_history=True, trace=[], usage_tracker=None, **{_FORGETTING: True}):
        yield
