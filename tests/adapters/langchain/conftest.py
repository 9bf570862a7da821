import asyncio
import gc

import pytest


@pytest.fixture(autouse=True, scope="module")
def frozen_heap():
    """Collecting garbage among the imported packages would take much of these tests' time."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(params=["sync", "async"])
def run(request):
    """Invokes a runnable, one way or the other."""
    if request.param == "sync":
        return lambda runnable, *given: runnable.invoke(*given)
    return lambda runnable, *given: asyncio.run(runnable.ainvoke(*given))
