import pytest


@pytest.fixture(autouse=True)
def without_the_semantic_extra(monkeypatch):
    """Loading the embedder and growing forests would take most of these tests' time."""
    for module in ("catalogue", "evidence.loading"):
        monkeypatch.setattr(f"sc_modules.{module}.is_installed", lambda: False)
