"""`selfconsistent batch`: answer every row of a file, resumably."""

import argparse
from typing import TYPE_CHECKING, Any

from sc_adapters.cli import models, votes

if TYPE_CHECKING:
    import dspy

    from sc_adapters.batch import Recorded, Summary
    from sc_modules import SelfConsistent

_OF_A_MODEL = ("model", "local_model", "api_base", "timeout", "max_reply_tokens")


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "batch",
        help="answer every row of a file; the same command resumes",
        epilog="Exit status: 0 if every row is answered, flagged or not; 1 if some failed; 2 on an error.",
    )
    parser.add_argument("file", metavar="FILE", help="CSV, TSV, JSON Lines or JSON, gzipped or not")
    parser.add_argument("--out", required=True, metavar="OUT.jsonl", help="gets one line a row")
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="INPUT=NAME",
        help="the column that holds an input, if it has another name",
    )
    parser.add_argument("--encoding", help="such as cp1252, if it isn't UTF-8 and has no byte-order mark")
    parser.add_argument("--rows-at-once", type=int, metavar="N", help="rows under way (--max-concurrency)")
    parser.add_argument("--no-retry", action="store_true", help="leave the rows that failed in earlier runs")
    parser.add_argument("--json", action="store_true", help="print the summary as one JSON object")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    program = parser.add_argument_group("program")
    program.add_argument("--signature", help='its inputs and outputs ("question -> answer")')
    program.add_argument("--program", metavar="PATH", help="a saved folder, or a JSON state of --signature")
    program.add_argument("--allow-pickle", action="store_true", help="trust the code in a saved folder")
    program.add_argument(
        "--check", action="store_true", help="check the file's own rationales, with no model"
    )
    program.add_argument("--prefix", help="for our outputs' names, if the program has one named confidence")
    models.add_options(parser)
    votes.add_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if unpaired := [one for one in options.column if "=" not in one]:
        raise ValueError(f"--column takes an input and its column, such as --column question={unpaired[0]}.")
    # Imported late, so that --help is quick.
    import dspy

    from sc_adapters.batch import BatchStoppedError, batch

    given = votes.given(options) | ({"prefix": options.prefix} if options.prefix else {})
    program: SelfConsistent | Recorded
    if options.check:
        program, lm = _recorded(options, given), None
    else:
        program, lm = _asking(options, given)
    try:
        with dspy.context(lm=lm):
            summary = batch(
                program,
                options.file,
                options.out,
                columns=dict(one.split("=", 1) for one in options.column),
                encoding=options.encoding,
                rows_at_once=options.rows_at_once,
                retry=not options.no_retry,
                progress=not options.quiet,
            )
    except BatchStoppedError as error:
        _show(error.summary, options.json)
        raise
    _show(summary, options.json)
    return int(summary.failed > 0)


def _recorded(options: argparse.Namespace, given: dict[str, Any]) -> "Recorded":
    from sc_adapters.batch import Recorded

    named = [name for name in ("signature", "program", *_OF_A_MODEL) if getattr(options, name)]
    if useless := [*named, *(name for name in given if name != "min_confidence")]:
        raise ValueError(f"--check calls no model, so it takes no --{useless[0].replace('_', '-')}.")
    return Recorded(**given)


def _asking(options: argparse.Namespace, given: dict[str, Any]) -> "tuple[SelfConsistent, dspy.LM | None]":
    """A model that is named replaces the program's own. The model is None if those are to answer."""
    import dspy

    from sc_adapters.batch import load_program
    from sc_adapters.batch.parameters import predictors_of

    # A batch never reads the cache, and this spares it the look-ups.
    options.no_cache = True
    named = models.chosen(options) if options.model or options.local_model else None
    with dspy.context(lm=named):
        module = load_program(options.program, options.signature, allow_pickle=options.allow_pickle, **given)
    predictors = predictors_of(module)
    if named:
        if module.options.lms:
            raise ValueError("The program takes turns among its own models, so it takes no other.")
        for predictor in predictors:
            predictor.lm = None
        return module, named
    if not (module.options.lms or (predictors and all(one.lm for one in predictors))):
        return module, models.chosen(options)
    if unused := [name for name in _OF_A_MODEL if getattr(options, name)]:
        raise ValueError(f"The program has its own models, so --{unused[0].replace('_', '-')} needs --model.")
    return module, None


def _show(summary: "Summary", as_json: bool) -> None:
    text = summary.model_dump_json(ensure_ascii=True) if as_json else str(summary)
    print(text, flush=True)
