"""Votes and gates for LangChain agents and runnables.

A `Sampler` runs a step several times. Inside a sample, `interception` hands each chat model's call to the
`Exchange`, which varies it. `ToolGateMiddleware` and `SelfConsistentRunnable` drive the core with them.
"""

from importlib.util import find_spec

if not find_spec("langchain"):
    raise ImportError("This adapter needs sc-modules[langchain]. In a clone: pip install '.[langchain]'")

from sc_adapters.langchain.chat_model import ChatDSPy
from sc_adapters.langchain.middleware import ToolGateMiddleware
from sc_adapters.langchain.runnable import SelfConsistentRunnable, Voted

__all__ = ["ChatDSPy", "SelfConsistentRunnable", "ToolGateMiddleware", "Voted"]
