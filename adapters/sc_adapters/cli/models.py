"""The options that choose a model, the same in every command."""

import argparse
import math
import os
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import dspy


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model", "Without --model, the in-process model answers.")
    choice = group.add_mutually_exclusive_group()
    choice.add_argument("--model", help="a LiteLLM model, such as hosted_vllm/NAME or openai/gpt-4o-mini")
    choice.add_argument("--local-model", metavar="NAME", help="a hub name or a folder to run in this process")
    group.add_argument(
        "--api-base",
        action="append",
        metavar="URL",
        help="the server's address, repeated for each replica; keys come from the environment",
    )
    group.add_argument("--timeout", type=float, metavar="SECONDS", help="how long a server may take to reply")
    group.add_argument("--max-reply-tokens", type=int, metavar="N", help="the longest reply")
    group.add_argument("--no-cache", action="store_true", help="draw new samples for a question asked before")


def chosen(options: argparse.Namespace) -> "dspy.LM":
    if options.max_reply_tokens is not None and options.max_reply_tokens < 1:
        raise ValueError("--max-reply-tokens must be at least 1.")
    limit = {"max_tokens": options.max_reply_tokens} if options.max_reply_tokens else {}
    if options.timeout is not None and not 0 < options.timeout < math.inf:
        raise ValueError("--timeout must be a number of seconds above 0.")
    addresses = sorted(set(options.api_base or ()))
    if options.model is None:
        if addresses or options.timeout:
            given = "--api-base" if addresses else "--timeout"
            raise ValueError(f"{given} needs --model, such as --model hosted_vllm/NAME.")
        from sc_adapters.local import DEFAULT_MODEL, LocalLM

        return LocalLM(options.local_model or DEFAULT_MODEL, cache=not options.no_cache, **limit)
    if any(urlsplit(address).scheme not in ("http", "https") for address in addresses):
        raise ValueError("--api-base must be an address such as http://localhost:8000/v1.")
    # LiteLLM would otherwise fetch these from the internet when it is imported.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    import dspy

    from sc_modules.sampling.faults import without_password
    from sc_modules.sampling.routed_lm import RoutedLM

    # DSPy leaves the address out of its cache keys, so two servers' models of one name would share replies.
    servers = " ".join(map(without_password, addresses)) or None
    settings: dict[str, Any] = {"cache": not options.no_cache, "rollout_id": servers, **limit}
    if options.timeout:
        settings["timeout"] = options.timeout
    if len(addresses) > 1:
        return RoutedLM(options.model, addresses, **settings)
    if addresses:
        settings["api_base"] = addresses[0]
    return dspy.LM(options.model, model_type="chat", engine="litellm", **settings)
