"""The options that choose a model, the same in every command."""

import argparse
import math
from typing import TYPE_CHECKING

from sc_adapters.models import in_process, served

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
    if options.timeout is not None and not 0 < options.timeout < math.inf:
        raise ValueError("--timeout must be a number of seconds above 0.")
    given = {"max_tokens": options.max_reply_tokens, "timeout": options.timeout}
    settings = {"cache": not options.no_cache} | {name: value for name, value in given.items() if value}
    if options.model:
        return served(options.model, options.api_base or (), **settings)
    if options.api_base or options.timeout:
        option = "--api-base" if options.api_base else "--timeout"
        raise ValueError(f"{option} needs --model, such as --model hosted_vllm/NAME.")
    return in_process(options.local_model, **settings)
