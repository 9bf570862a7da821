"""Choose a model by name, or by the environment: a LiteLLM one, or else the in-process one."""

import os
from collections.abc import Collection
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import dspy


def from_environment() -> "dspy.LM":
    """`SC_MODEL` names a LiteLLM model, at the addresses in `SC_API_BASE`. Without it, `LocalLM` answers."""
    addresses = os.environ.get("SC_API_BASE", "").split()
    if model := os.environ.get("SC_MODEL"):
        return served(model, addresses)
    if addresses:
        raise ValueError("SC_API_BASE needs SC_MODEL, such as SC_MODEL=hosted_vllm/NAME.")
    return in_process(os.environ.get("SC_LOCAL_MODEL"))


def in_process(source: str | None, **settings: Any) -> "dspy.LM":
    from sc_adapters.local import DEFAULT_MODEL, LocalLM

    return LocalLM(source or DEFAULT_MODEL, **settings)


def served(model: str, addresses: Collection[str], **settings: Any) -> "dspy.LM":
    """Several addresses are replicas. With none, the model is at its provider's."""
    addresses = sorted(set(addresses))
    if any(urlsplit(address).scheme not in ("http", "https") for address in addresses):
        raise ValueError("--api-base or SC_API_BASE must be an address such as http://localhost:8000/v1.")
    # LiteLLM would otherwise fetch these from the internet when it is imported.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    import dspy

    from sc_modules.sampling.faults import without_password
    from sc_modules.sampling.routed_lm import RoutedLM

    # DSPy leaves the address out of its cache keys, so two servers' models of one name would share replies.
    settings["rollout_id"] = " ".join(map(without_password, addresses)) or None
    if len(addresses) > 1:
        return RoutedLM(model, addresses, **settings)
    if addresses:
        settings["api_base"] = addresses[0]
    return dspy.LM(model, model_type="chat", engine="litellm", **settings)
