"""Optimize at one sample a call, and deploy at many."""

from collections.abc import Iterator
from contextlib import contextmanager

import dspy

from sc_modules.programs.rehearsal import REHEARSING


@contextmanager
def one_sample() -> Iterator[None]:
    """In this block, every `SelfConsistent` draws one sample, and flags it only if it failed or was refuted.

    No module is changed, so whatever an optimizer returns samples as the original did. The mode reaches the
    threads that DSPy starts for the block, and no others.
    """
    lease = _Lease()
    try:
        with dspy.context(**{REHEARSING: lease}):
            yield
    finally:
        lease.is_held = False


class _Lease:
    """True until the block ends, even for a task or thread that took the settings along and outlives it."""

    is_held = True

    def __bool__(self) -> bool:
        return self.is_held

    def __reduce__(self) -> tuple[type[bool], tuple[()]]:
        """`dspy.settings.save` stores it as False."""
        return bool, ()
