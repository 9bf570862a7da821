"""What an answer's text was taken to mean."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self


@dataclass(frozen=True)
class Reading:
    key: Hashable
    """Equal for answers that say exactly the same."""
    barer: frozenset[Hashable] = frozenset()
    """The keys of answers that leave out a detail of this one: `5` for `5 cm` and for `x = 5`."""
    details: tuple[tuple[str, Hashable], ...] = ()
    """Each detail's kind and value, the innermost first."""
    prose: str | None = None
    """Set for a sentence, which other words could say as well."""
    number: Fraction | None = None
    """Set if the answer states one real number. An irrational one is rounded to 70 digits."""
    unit: Hashable = None

    @property
    def forms(self) -> frozenset[Hashable]:
        return self.barer | {self.key}

    @property
    def barest(self) -> Any:
        """The key with every detail left out."""
        key: Any = self.key
        for _ in self.details:
            key = key[1]
        return key

    def matches(self, other: "Reading") -> bool:
        """Not transitive: `5` matches `5 cm` and `5 kg`, which don't match each other."""
        return self.key in other.forms or other.key in self.barer or self.complements(other)

    def complements(self, other: "Reading") -> bool:
        """Whether they give one value, with different kinds of detail: `x = 5` and `5 cm`."""
        own = dict(self.details)
        return self.barest == other.barest and all(
            own.get(kind, value) == value for kind, value in other.details
        )

    def qualified(self, kind: str, value: Hashable) -> Self:
        """The same answer with a detail, such as a unit or a name, that other answers may leave out."""
        detail = (kind, value)
        return replace(
            self,
            key=(detail, self.key),
            barer=self.forms | {(detail, form) for form in self.barer},
            details=(*self.details, detail),
            prose=None,
            unit=value if kind == "unit" else self.unit,
        )
