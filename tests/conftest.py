import os

import pytest

os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")

import dspy
from dspy.clients.cache import Cache
from hypothesis import settings

from tests.support.chat_server import ChatServer
from tests.support.programs import ask, ask_async

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def fresh_dspy(monkeypatch, tmp_path):
    monkeypatch.setenv("DSPY_CACHEDIR", str(tmp_path / "dspy-cache"))
    monkeypatch.setitem(vars(dspy), "cache", Cache(False, True, None))
    dspy.settings.trace.clear()


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running


@pytest.fixture(params=["sync", "async"])
def call(request):
    """Calls a module with a model, each way."""
    return ask if request.param == "sync" else ask_async
