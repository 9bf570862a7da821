"""`selfconsistent bench`: compare methods on recorded samples."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sc_modules.core.text import one_line

_USUAL_PAGE = Path("bench.html")
# Those that are given go to `bench` under the same names.
_OPTIONS = {
    "max_samples": (int, "N", "the most samples that a method may draw (40)"),
    "min_confidence": (float, "P", "flag an answer whose confidence is below this (0.7)"),
    "shuffles": (int, "N", "replay each question in this many orders (1)"),
    "seed": (int, "N", "the seed of the shuffles (0)"),
    "gold": (str, "COLUMN", "the column of right answers (gold)"),
    "question": (str, "COLUMN", "the column of questions (question)"),
    "browse": (int, "N", "the most questions to put in the page (5000)"),
}


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "bench",
        help="compare methods on recorded samples, as a table and a page",
        epilog='A line of input: {"question": "6 * 7?", "gold": "42", "samples": ["42", "42", "48"]}. '
        "A sample can also be an object with answer, text, correct, tokens and mean_logprob. "
        "In place of samples, a line can have the consistency that ask --json prints.",
    )
    parser.add_argument("files", nargs="+", metavar="FILE", help="JSON Lines, gzipped or not, or a folder")
    parser.add_argument(
        "--methods",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="such as default, default:effort=2, fixed:5, adaptive_consistency, esc, consol or rpc+fixed",
    )
    for name, (kind, metavar, description) in _OPTIONS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar=metavar, help=description)
    parser.add_argument("--json", action="store_true", help="print the results as one JSON object")
    page = parser.add_mutually_exclusive_group()
    page.add_argument("--html", type=Path, metavar="OUT", help=f"where to write the page ({_USUAL_PAGE})")
    page.add_argument("--no-html", action="store_true", help="write no page")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    # Imported late, so that --help is quick.
    from sc_adapters.bench import bench
    from sc_adapters.bench.pools import files_in

    files = files_in(options.files)
    given = {name: value for name in _OPTIONS if (value := getattr(options, name)) is not None}
    out = None if options.no_html else _destination(options.html, files)
    if not out:
        given["browse"] = 0
    comparison = bench(files, options.methods, progress=True, **given)
    print(comparison.results.model_dump_json() if options.json else comparison, flush=True)
    if out:
        out.write_text(comparison.html(), "utf-8", newline="\n")
        print(f"Wrote {one_line(str(out), 300)}", file=sys.stderr)
    return 0


def _destination(named: Path | None, inputs: Sequence[Path]) -> Path:
    """Checked first, since the replay may be long."""
    from sc_adapters.bench.page import is_page

    out = named or _USUAL_PAGE
    if out.is_dir() or not out.parent.is_dir():
        raise ValueError(f"--html must name a file in a folder that exists, and {out} isn't one.")
    if out.exists() and any(map(out.samefile, inputs)):
        raise ValueError(f"{out} is an input. Name another file with --html.")
    if out.is_file() and out.stat().st_size and not is_page(out):
        raise ValueError(f"{out} isn't a page that bench wrote. Remove it, or name another with --html.")
    return out
