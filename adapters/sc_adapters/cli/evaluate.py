"""`selfconsistent evaluate`: the structured self-consistency paper's evaluation."""

import argparse
from typing import Any

from sc_adapters.cli import models

# Those that are given go to `evaluate` under the same names.
_OPTIONS = {
    "questions": (int, "N", "how many questions, over the three domains in turn (45)"),
    "level": (str, "LEVEL", "easy, medium or hard (easy)"),
    "samples": (int, "N", "samples of each question in each repeat (10)"),
    "repeats": (int, "N", "independent repeats (3)"),
    "temperature": (float, "T", "the sampling temperature (0.7)"),
    "seed": (int, "N", "the seed of the problems (0)"),
    "max_seconds": (float, "N", "begin no question after this long"),
}


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "evaluate",
        help="compare methods on generated proofs and mathematics, with your model",
        epilog="The same command resumes. Samples never come from the cache.",
    )
    parser.add_argument("file", metavar="FILE", help="where the samples are kept, as JSON Lines")
    parser.add_argument("--report", action="store_true", help="only report on what FILE holds, with no model")
    parser.add_argument("--json", action="store_true", help="print the results as JSON, and not as Markdown")
    models.add_options(parser)
    protocol = parser.add_argument_group("protocol")
    for name, (kind, metavar, description) in _OPTIONS.items():
        protocol.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar=metavar, help=description)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    given = {name: value for name in _OPTIONS if (value := getattr(options, name)) is not None}
    if options.report and (given or options.model or options.local_model):
        raise ValueError("--report takes the model and the protocol from the file. Leave their options out.")
    lm = None if options.report else models.chosen(options)
    # Imported late, so that --help is quick.
    from sc_adapters.evaluation import evaluate, report

    results = evaluate(options.file, lm, progress=True, **given) if lm else report(options.file)
    print(results.model_dump_json() if options.json else results)
    return 0
