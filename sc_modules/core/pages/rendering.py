"""The templates, which escape every value, and the view of one result."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

from sc_modules.core.text import as_text, counted, printable

if TYPE_CHECKING:
    from jinja2 import Environment

    from sc_modules.core.report import Report

_AS_PLAIN_SPACE = str.maketrans({"\r": "\n", "\xa0": " ", "\u2009": " ", "\u202f": " "})


def report_html(report: Report, outputs: Mapping[str, object] | None = None) -> str:
    """A fragment for a notebook, with styles of its own and no script. `outputs` are shown above it."""
    shown = {name: as_text(value) for name, value in (outputs or {}).items()}
    return templates().get_template("report.html").render(report=report, outputs=shown)


@cache
def templates(*packages: str) -> Environment:
    """Those of this package, and those in the `templates` folders of `packages`."""
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, __package__)]),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        finalize=lambda value: visible(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["counted"] = counted
    return environment


def visible(text: str) -> str:
    """Spell out the characters that would hide or reorder what is around them."""
    return text if text.isprintable() else printable(text.replace("\r\n", "\n").translate(_AS_PLAIN_SPACE))
