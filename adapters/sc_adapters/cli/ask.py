"""`selfconsistent ask`: answer one question."""

import argparse
import io
import json
import sys
from typing import Any

from sc_adapters.cli import models, votes
from sc_modules.core.text import printable


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "ask",
        help="answer a question, with the votes and the flag",
        epilog="Exit status: 0 if the answer isn't flagged, 1 if it is, 2 on an error.",
    )
    parser.add_argument("question", help="the question, or - to read it from standard input")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    models.add_options(parser)
    votes.add_options(parser)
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

    program = dspy.ChainOfThought("question -> answer", rationale_field_type=str)
    solve = SelfConsistent(program, **votes.given(options))
    with dspy.context(lm=lm):
        result = solve(question=question.strip())
    if options.json:
        print(json.dumps({**result, "consistency": result.consistency.model_dump(mode="json")}))
    else:
        print(printable(f"{result.reasoning}\n\nAnswer: {result.answer}"), result.consistency, sep="\n\n")
    return int(result.hallucination)
