"""A calculator's notes, such as `<<2*6=12>>`."""

import re
from collections.abc import Iterator
from fractions import Fraction

from sc_modules.core.answers.numerals import numeral
from sc_modules.core.steps.exact.chains import Chain, chains
from sc_modules.core.steps.exact.findings import DOUBT, refuted
from sc_modules.core.steps.exact.flattening import NOTE
from sc_modules.core.steps.exact.measures import measure
from sc_modules.core.steps.exact.values import written
from sc_modules.core.steps.verifier import Finding

_COPY = re.compile(
    r"\$?(\d(?:[\d,]{0,30}\d)?(?:\.\d{1,30})?)(?![\d/:%]|[.,]\d| \d| ?[-+*x] ?\d)(?=(.{0,20}))"
)


def notes(step: str) -> list[Chain]:
    return [chain for note in NOTE.finditer(step) for chain in chains(f"{note[1]} = {note[2]}")]


def miscopied(step: str) -> Iterator[Finding]:
    """Notes whose result isn't the number written after them."""
    for note in NOTE.finditer(step):
        if not (copy := _COPY.match(step, note.end())):
            continue
        result, copied = numeral(note[2].strip()), numeral(copy[1])
        if not result or not copied or abs(abs(result) - copied) < max(Fraction(1), abs(result) / 100):
            continue
        is_converted = measure(copy[2].strip()) or max(result / copied, copied / result) in (100, 1000)
        yield (
            DOUBT
            if is_converted
            else refuted(f"{note[1]} is noted as {note[2]}, but written as {written(copied)}")
        )
