"""The options of the vote, the same in every command that takes one."""

import argparse
from typing import Any

# Those that are given go to SelfConsistent under the same names.
_OPTIONS = {
    "max_samples": (int, "the most samples to draw (16)"),
    "min_samples": (int, "the fewest samples to draw (2)"),
    "effort": (float, "higher spends more for more certainty (1)"),
    "max_backtracks": (int, "the most times to regenerate from a wrong step (4)"),
    "min_confidence": (float, "flag an answer whose confidence is below this (0.7)"),
    "temperature": (float, "the sampling temperature (0.7)"),
    "max_total_tokens": (int, "the most tokens to spend on a question, input and output"),
    "max_seconds": (float, "the longest to wait for a question"),
    "max_concurrency": (int, "the most requests at once (64)"),
}


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("vote")
    for name, (kind, description) in _OPTIONS.items():
        group.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar="N", help=description)


def given(options: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _OPTIONS if (value := getattr(options, name)) is not None}
