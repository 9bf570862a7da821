"""The table's columns, and the table for a terminal."""

from collections.abc import Iterator
from textwrap import fill
from typing import NamedTuple

from sc_adapters.bench.results import Measure, MethodResult, Results, Table
from sc_modules.core.text import counted, one_line

_NOTE_WIDTH = 110


class Column(NamedTuple):
    measure: str
    heading: tuple[str, str]
    form: str
    scale: int = 1

    def cell(self, method: MethodResult) -> tuple[str, str]:
        """The value and its interval."""
        measure: Measure | None = getattr(method, self.measure)
        if measure is None:
            return "n/a", ""
        value, low, high = (format(self.scale * number, self.form) for _, number in measure)
        return value, f"{low}-{high}"


COLUMNS = (
    Column("accuracy", ("Accuracy", "%"), ".1f", 100),
    Column("tokens", ("Tokens", ""), ".0f"),
    Column("samples", ("Samples", ""), ".1f"),
    Column("rounds", ("Rounds", ""), ".1f"),
    Column("auroc", ("AUROC", ""), ".2f"),
    Column("calibration_error", ("Calibration", "error"), ".2f"),
    Column("flagged", ("Flagged", "%"), ".1f", 100),
    Column("unflagged_error", ("Wrong if", "unflagged, %"), ".1f", 100),
)


def settings_of(results: Results) -> str:
    return (
        f"At most {counted(results.max_samples, 'sample')}, flagged below {results.min_confidence:g}, "
        f"{counted(results.shuffles, 'shuffle')} with seed {results.seed}. "
        "Costs are means a question. Under each value is its 95% interval."
    )


def as_terminal_text(results: Results) -> str:
    tables = ("\n".join(_lines(table)) for table in results.tables)
    return "\n\n".join([*tables, fill(settings_of(results), _NOTE_WIDTH)])


def _lines(table: Table) -> Iterator[str]:
    yield f"{one_line(table.name, 200)}: {counted(table.questions, 'question')}\n"
    cells = [[("Method", ""), *(column.heading for column in COLUMNS)]]
    cells += [
        [(one_line(method.name, 60), ""), *(column.cell(method) for column in COLUMNS)]
        for method in table.methods
        if not method.missing
    ]
    rows = [line for row in cells for line in zip(*row, strict=True)]
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *values in rows:
        yield "  ".join([name.ljust(name_width), *map(str.rjust, values, widths)]).rstrip()
    yield ""
    notes = [f"{one.name} didn't run. {one.missing}" for one in table.methods if one.missing]
    notes += [
        f"Squared error of the vote shares: {table.model_error:.3f} from the model, "
        f"and {table.estimation_error:.3f} / n from drawing n samples.",
        *table.notes,
    ]
    yield from (fill(one_line(note, 1000), _NOTE_WIDTH, subsequent_indent="  ") for note in notes)
