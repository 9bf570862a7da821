"""`selfconsistent ask`: answer one question."""

import argparse
import io
import json
import sys
from typing import Any

from sc_adapters.cli import models
from sc_modules.core.text import printable

# Those that are given go to SelfConsistent under the same names.
_VOTE_OPTIONS = {
    "max_samples": (int, "the most samples to draw (16)"),
    "min_samples": (int, "the fewest samples to draw (2)"),
    "effort": (float, "higher spends more for more certainty (1)"),
    "max_backtracks": (int, "the most times to regenerate from a wrong step (4)"),
    "min_confidence": (float, "flag an answer whose confidence is below this (0.7)"),
    "temperature": (float, "the sampling temperature (0.7)"),
    "max_total_tokens": (int, "the most tokens to spend, input and output"),
    "max_seconds": (float, "the longest to wait"),
    "max_concurrency": (int, "the most requests at once (64)"),
}


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "ask",
        help="answer a question, with the votes and the flag",
        epilog="Exit status: 0 if the answer isn't flagged, 1 if it is, 2 on an error.",
    )
    parser.add_argument("question", help="the question, or - to read it from standard input")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    models.add_options(parser)
    vote = parser.add_argument_group("vote")
    for name, (kind, description) in _VOTE_OPTIONS.items():
        vote.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar="N", help=description)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    question = options.question
    if question == "-":
        question = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig").read()
    if not question.strip():
        raise ValueError("The question is empty.")
    lm = models.chosen(options)
    # Imported late, so that --help is quick.
    import dspy

    from sc_modules import SelfConsistent

    given = {name: value for name in _VOTE_OPTIONS if (value := getattr(options, name)) is not None}
    solve = SelfConsistent(dspy.ChainOfThought("question -> answer", rationale_field_type=str), **given)
    with dspy.context(lm=lm):
        result = solve(question=question.strip())
    if options.json:
        print(json.dumps({**result, "consistency": result.consistency.model_dump(mode="json")}))
    else:
        print(printable(f"{result.reasoning}\n\nAnswer: {result.answer}"), result.consistency, sep="\n\n")
    return int(result.hallucination)
