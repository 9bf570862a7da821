"""The default comparer: records part by part, and text by what it can be read as."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence, Set
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any, Literal, get_args, get_origin

from pydantic.alias_generators import to_snake

from sc_modules.core.answers.comparers import Exact, Field, Grouping
from sc_modules.core.answers.meaning import Meaning
from sc_modules.core.answers.merging import merged, within_tolerance
from sc_modules.core.answers.reading import Reading
from sc_modules.core.answers.records import exact_key, plain
from sc_modules.core.answers.texts import read, read_in_order

_IDENTIFIER_NAME = re.compile(
    r"(?:^|_)(?:(?:u?u?id|identifier|code|version|zip|postcode|phone|account|iban|sku|isbn|serial|hash|api_key|"
    r"password|file_?path|file_?name|url|sql|regex|command)(?:_number|_no)?|"
    r"(?:order|invoice|part|tracking)_number)s?$"
)
_ASKS_FOR_ORDER = re.compile(r"\b(?:order|sort|rank|sequence|arrang|ascending|descending|respectively)", re.I)
_BY_WORDING = "Free text was compared by its wording. To compare its meaning, install sc-modules[semantic]."
_LARGEST_RECORD = 5000


@dataclass(frozen=True, kw_only=True)
class SameAnswer:
    rel_tol: float = 0.0
    abs_tol: float = 0.0
    """Numbers this close, as for `math.isclose`, are one answer."""
    meaning: Meaning | None = None
    """Without it, sentences are compared by their wording."""

    def __post_init__(self) -> None:
        if not (0 <= self.rel_tol < 1 and 0 <= self.abs_tol < math.inf):
            raise ValueError("rel_tol must be from 0 up to 1, and abs_tol finite and at least 0.")

    def group(self, values: Sequence[Any], field: Field) -> Grouping:
        if _IDENTIFIER_NAME.search(to_snake(field.name)) or is_choice(field.annotation):
            return Exact().group(values, field)
        shapes: defaultdict[Hashable, list[int]] = defaultdict(list)
        for position, value in enumerate(values):
            shapes[_shape(value)].append(position)
        labels: dict[int, Hashable] = {}
        notes: set[str] = set()
        for shape, positions in shapes.items():
            grouping = self._alike([values[at] for at in positions], field)
            labels |= {at: (shape, label) for at, label in zip(positions, grouping.labels, strict=True)}
            notes |= grouping.notes
        return Grouping([labels[at] for at in range(len(values))], frozenset(notes))

    def _alike(self, values: list[Any], field: Field) -> Grouping:
        """Group values of one shape."""
        if len(set(map(exact_key, values))) == 1:
            return Grouping([0] * len(values))
        plains: list[Any] = [plain(value) for value in values]
        first = plains[0]
        if _is_readable(first):
            return self._readable(plains, field)
        if not isinstance(first, Mapping | Set | list | tuple) or len(first) > _LARGEST_RECORD:
            return Exact().group(values, field)
        if isinstance(first, Set):
            pooled = self.group([item for value in plains for item in value], field)
            labels = iter(pooled.labels)
            return Grouping([frozenset([next(labels) for _ in value]) for value in plains], pooled.notes)
        declared = getattr(type(values[0]), "model_fields", {})
        parts = [
            self.group(
                [value[part] for value in plains],
                Field(str(part), getattr(declared.get(part), "annotation", None), field.question)
                if isinstance(first, Mapping)
                else field,
            )
            for part in (first if isinstance(first, Mapping) else range(len(first)))
        ]
        notes = frozenset().union(*(part.notes for part in parts))
        return Grouping(list(zip(*(part.labels for part in parts), strict=True)), notes)

    def _readable(self, values: list[Any], field: Field) -> Grouping:
        readings = [reading_of(value) for value in values]
        if any(map(_is_unordered, readings)) and _ASKS_FOR_ORDER.search(f"{field.name} {field.question}"):
            pairs = zip(readings, values, strict=True)
            readings = [
                read_in_order(value) if _is_unordered(reading) else reading for reading, value in pairs
            ]
        if self.rel_tol or self.abs_tol:
            readings = within_tolerance(readings, self.rel_tol, self.abs_tol)
        notes: frozenset[str] = frozenset()
        if len({reading.key for reading in readings if reading.prose}) > 1:
            readings, notes = (
                self.meaning.unify(readings) if self.meaning else (readings, frozenset([_BY_WORDING]))
            )
        return Grouping(merged(readings), notes)


def reading_of(value: object) -> Reading:
    if isinstance(value, str):
        return read(value)
    if not _is_readable(value) or not isinstance(value, int | float | Decimal | Fraction):
        return Reading(exact_key(value))
    number = Fraction(str(value) if isinstance(value, float) else value)
    return Reading(number, number=number)


def _is_unordered(reading: Reading) -> bool:
    return isinstance(reading.barest, tuple) and reading.barest[0] == "list"


def _is_readable(value: object) -> bool:
    if isinstance(value, bool | Enum):
        return False
    if isinstance(value, float | Decimal):
        return math.isfinite(value) and (isinstance(value, float) or abs(value.adjusted()) < 1000)
    return isinstance(value, str | int | Fraction)


def _shape(value: object) -> Hashable:
    kind, value = type(value).__qualname__, plain(value)
    if _is_readable(value):
        return "readable"
    if isinstance(value, Mapping):
        return kind, frozenset(value)
    if isinstance(value, Set | list | tuple):
        return isinstance(value, Set), len(value)
    return kind


def is_choice(annotation: object) -> bool:
    """The user has listed the answers, so those that look alike are still distinct."""
    return get_origin(annotation) is Literal or any(map(is_choice, get_args(annotation)))
