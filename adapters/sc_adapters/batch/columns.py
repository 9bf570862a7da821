"""A row's columns, and which of them hold a task's inputs."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from typing import Any

from sc_adapters.batch.cells import is_blank
from sc_modules.core.text import one_line


class Columns(dict[str, Any]):
    """Loses no value to a repeated name: the second `note` becomes `note_2`."""

    repeated: frozenset[str] = frozenset()

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, Any]]) -> "Columns":
        columns = cls()
        for name, value in pairs:
            columns[name] = value
        return columns

    def __setitem__(self, name: str, value: Any) -> None:
        if name in self:
            self.repeated |= {name}
            name = next(free for number in count(2) if (free := f"{name}_{number}") not in self)
        super().__setitem__(name, value)


@dataclass(frozen=True)
class Wanted:
    """Each input is a tuple of the names that it goes by, the preferred one first."""

    required: Sequence[tuple[str, ...]]
    optional: Sequence[tuple[str, ...]] = ()
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The column that the user has named for an input."""

    def __post_init__(self) -> None:
        known = [name for names in (*self.required, *self.optional) for name in names]
        if unknown := [name for name in self.chosen if name not in known]:
            raise ValueError(
                f"There is no input {unknown[0]!r} to name a column for. There is: {listed(known)}."
            )

    def lacking(self, columns: Iterable[str]) -> list[str]:
        """The inputs that are needed, or were given a column, and have none."""
        present = set(map(plain, columns))
        asked_for = (names for names in self.optional if self.chosen.keys() & set(names))
        return [
            next(iter(self._columns_for(names)))
            for names in (*self.required, *asked_for)
            if not present.intersection(map(plain, self._columns_for(names).values()))
        ]

    def found_in(self, columns: Columns) -> dict[str, str]:
        """The column of each input that has one. Of several, it is the first with a value."""
        found: dict[str, str] = {}
        for names in (*self.required, *self.optional):
            held: dict[str, str] = {}
            for name, wanted in self._columns_for(names).items():
                if (column := self._column_in(columns, name, wanted)) is None:
                    continue
                if not is_blank(columns[column]):
                    held = {name: column}
                    break
                held = held or {name: column}
            found |= held
        return found

    def unread(self, read: Set[str]) -> list[str]:
        return [names[0] for names in self.optional if read.isdisjoint(names)]

    def complaint(self, columns: Sequence[str]) -> str:
        name = next(iter([*self.lacking(columns), *(names[0] for names in (*self.required, *self.optional))]))
        names = next((one for one in self.required if name in one), (name,))
        return (
            f"there is no column {' or '.join(map(repr, self._columns_for(names).values()))}. "
            f"It starts with: {listed(columns)}. Name the one that holds it with --column {name}=NAME."
        )

    def _column_in(self, columns: Columns, name: str, wanted: str) -> str | None:
        alike = [wanted] if wanted in columns else [one for one in columns if plain(one) == plain(wanted)]
        if len(alike) > 1 or (columns.repeated.intersection(alike) and name not in self.chosen):
            raise ValueError(
                f"more than one column is named {wanted!r}. Choose with --column {name}=NAME, "
                f"from: {listed(columns)}."
            )
        return next(iter(alike), None)

    def _columns_for(self, names: Sequence[str]) -> dict[str, str]:
        chosen = {name: self.chosen[name] for name in names if name in self.chosen}
        return chosen or {name: name for name in names}


@lru_cache(4096)
def plain(name: str) -> str:
    """`Source Text` is `source_text`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def listed(names: Iterable[str]) -> str:
    return one_line(", ".join(map(repr, names)), 200) or "nothing"
