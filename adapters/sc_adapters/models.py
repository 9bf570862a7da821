"""Choose a model by name, or by the environment: a LiteLLM one, or else the in-process one."""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import dspy


def from_environment() -> "dspy.LM":
    """`SC_MODEL` names a LiteLLM model, at `SC_API_BASE` if that is set. Without it, `LocalLM` answers."""
    import dspy

    from sc_adapters import local

    if model := os.environ.get("SC_MODEL"):
        address: dict[str, Any] = {"api_base": base} if (base := os.environ.get("SC_API_BASE")) else {}
        return dspy.LM(model, model_type="chat", engine="litellm", **address)
    return local.LocalLM(os.environ.get("SC_LOCAL_MODEL") or local.DEFAULT_MODEL)
