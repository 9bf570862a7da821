"""The seam for grouping answers, and the comparers that take a user's own function."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

from sc_modules.core.answers.records import exact_key
from sc_modules.core.text import as_text


class Field(NamedTuple):
    name: str = "answer"
    annotation: object = None
    question: str = ""
    """What was asked, where that is known."""


class Grouping(NamedTuple):
    labels: Sequence[Hashable]
    """One for each value. Values with equal labels are one answer."""
    notes: frozenset[str] = frozenset()
    """What the report should say about how they were compared."""


@runtime_checkable
class Comparer(Protocol):
    def group(self, values: Sequence[Any], field: Field) -> Grouping:
        """Group one field's values. The groups must not depend on the values' order."""


@dataclass(frozen=True)
class Exact:
    """Equal values only, apart from space around a string."""

    def group(self, values: Sequence[Any], field: Field) -> Grouping:
        return Grouping([exact_key(value.strip() if type(value) is str else value) for value in values])


@dataclass(frozen=True)
class ByKey:
    """Values with equal keys are one answer. `key` is called once for each distinct value."""

    key: Callable[[Any], object]

    def group(self, values: Sequence[Any], field: Field) -> Grouping:
        identities = [exact_key(value) for value in values]
        distinct = dict(zip(identities, values, strict=True))
        keys = {identity: exact_key(self.key(value)) for identity, value in distinct.items()}
        return Grouping([keys[identity] for identity in identities])


@dataclass(frozen=True)
class ByComparison:
    """A value joins a group only if `same` holds, both ways, with every member: nearness doesn't chain."""

    same: Callable[[Any, Any], bool]

    def group(self, values: Sequence[Any], field: Field) -> Grouping:
        identities = [exact_key(value) for value in values]
        distinct, counts = dict(zip(identities, values, strict=True)), Counter(identities)
        groups: list[list[Any]] = []
        labels = {}
        for identity in sorted(distinct, key=lambda one: (-counts[one], as_text(distinct[one]))):
            value = distinct[identity]
            fits = (
                at for at, group in enumerate(groups) if all(self._both_ways(value, one) for one in group)
            )
            labels[identity] = label = next(fits, len(groups))
            if label == len(groups):
                groups.append([])
            groups[label].append(value)
        return Grouping([labels[identity] for identity in identities])

    def _both_ways(self, a: Any, b: Any) -> bool:
        return bool(self.same(a, b) and self.same(b, a))


@dataclass(frozen=True)
class ByField:
    comparers: Mapping[str, Comparer]
    default: Comparer

    def group(self, values: Sequence[Any], field: Field) -> Grouping:
        return self.comparers.get(field.name, self.default).group(values, field)
