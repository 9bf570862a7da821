"""A language model that runs in this process, with no key and no server."""

from sc_adapters.local.lm import DEFAULT_MODEL, LocalLM

__all__ = ["DEFAULT_MODEL", "LocalLM"]
