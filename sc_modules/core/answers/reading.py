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
    prose: str | None = None
    """Set for a sentence, which other words could say as well."""
    number: float | None = None
    """Set for one real number, with or without a unit."""
    details: tuple[Hashable, ...] = ()
    """Its unit, its name and the like, the innermost first."""

    @classmethod
    def of_number(cls, value: Fraction) -> Self:
        return cls(value, number=float(value) if abs(value) < 1e300 else None)

    @property
    def forms(self) -> frozenset[Hashable]:
        return self.barer | {self.key}

    @property
    def barest(self) -> Hashable:
        """The key with every detail left out."""
        key: Any = self.key
        for _ in self.details:
            key = key[1]
        bare: Hashable = key
        return bare

    def matches(self, other: "Reading") -> bool:
        """Not transitive: `5` matches `5 cm` and `5 kg`, which don't match each other."""
        return self.key in other.forms or other.key in self.barer

    def qualified(self, detail: Hashable) -> Self:
        """The same answer with a detail, such as a name, that other answers may leave out."""
        barer = self.forms | {(detail, form) for form in self.barer}
        return replace(self, key=(detail, self.key), barer=barer, prose=None, details=(*self.details, detail))
