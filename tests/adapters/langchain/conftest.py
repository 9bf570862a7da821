import asyncio

import pytest


@pytest.fixture(params=["sync", "async"])
def run(request):
    """Invokes a runnable, one way or the other."""
    if request.param == "sync":
        return lambda runnable, *given: runnable.invoke(*given)
    return lambda runnable, *given: asyncio.run(runnable.ainvoke(*given))
