"""Parse the command line, and turn errors into one message and an exit status."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from sc_adapters.cli import ask, batch, bench, evaluate
from sc_modules.core.text import one_line

_FAILED = 2
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="selfconsistent", description="Know when not to trust a model.")
    parser.add_argument("--traceback", action="store_true", help="show where an error came from")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    ask.add_to(commands)
    batch.add_to(commands)
    bench.add_to(commands)
    evaluate.add_to(commands)
    options = parser.parse_args(arguments)
    try:
        status: int = options.run(options)
    except KeyboardInterrupt:
        return _INTERRUPTED
    # Every error, since Python's own exit status of 1 would read as a flagged answer.
    except Exception as error:
        if options.traceback:
            sys.excepthook(type(error), error, error.__traceback__)
        print(f"selfconsistent: error: {one_line(str(error) or repr(error), 600)}", file=sys.stderr)
        return _FAILED
    return status


def console() -> NoReturn:
    status = main()
    if status in (_FAILED, _INTERRUPTED):
        # Python would wait for a download that can't be cancelled.
        sys.stderr.flush()
        os._exit(status)
    sys.exit(status)
