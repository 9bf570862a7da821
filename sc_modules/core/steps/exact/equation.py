"""An equation between rational functions, and its solutions."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

from sc_modules.core.answers.maths import Node
from sc_modules.core.steps.exact.algebra import Point, is_rational, point
from sc_modules.core.steps.exact.chains import Chain
from sc_modules.core.steps.exact.values import same, value

_MOST_NAMES = 5


@dataclass(frozen=True)
class Equation:
    sides: tuple[Node, Node]
    names: frozenset[Node]
    text: str
    is_whole: bool

    @property
    def is_value(self) -> bool:
        """Whether it has the form "x = 3"."""
        return len(self.names) == 1 and bool(self.names & set(self.sides)) and bool(self.solutions)

    def gap(self, place: Point) -> Fraction | None:
        """The left side less the right."""
        left, right = (value(side, place) for side in self.sides)
        if left is None or right is None:
            return None
        return Fraction(0) if same(left, right) else left - right

    @cached_property
    def solutions(self) -> list[Point]:
        """If it is linear in a variable: its one root, or with more variables two arbitrary solutions."""
        for name in sorted(self.names, key=repr):
            found = [self._solved(name, number) for number in range(min(2, len(self.names)))]
            if all(found):
                return found
        return []

    def follows_from(self, premise: "Equation") -> bool | None:
        """None if that can't be told."""
        ratios = [self._ratio(premise, point(self.names | premise.names, number)) for number in range(2)]
        if ratios[0] is None or ratios[1] is None:
            return None
        if same(ratios[0], ratios[1]):
            return True
        return self._holds_at(premise.solutions) if premise.solutions else False

    def narrows(self, premise: "Equation") -> bool | None:
        """Whether it keeps a solution of the premise, as dropping a factor does."""
        if self.solutions:
            return premise._holds_at(self.solutions)
        if premise.solutions and len(self.names) == 1:
            return self._holds_at(premise.solutions)
        from sc_modules.core.answers.maths.polynomials import share_factor

        return share_factor(("-", *self.sides), ("-", *premise.sides))

    def _holds_at(self, places: list[Point]) -> bool | None:
        gaps = [self.gap(place) for place in places]
        return None if None in gaps else not any(gaps)

    def _ratio(self, other: "Equation", place: Point) -> Fraction | None:
        """None for an identity, which says nothing of its variables."""
        own, others = self.gap(place), other.gap(place)
        return own / others if own and others else None

    def _solved(self, name: Node, number: int) -> Point:
        place = point(self.names, number)
        here, further = self.gap(place), self.gap(place | {name: place[name] + 1})
        if here is None or further is None or same(here, further):
            return {}
        root = place | {name: place[name] - here / (further - here)}
        return root if self.gap(root) == 0 else {}


@lru_cache(maxsize=256)
def equation(chain: Chain) -> Equation | None:
    """Of "2x = 10 - 4 = 6", the equation 2x = 6."""
    left, right = chain.sides[0], chain.sides[-1]
    if set(chain.relations) != {"="} or not left.node or not right.node or left.units or right.units:
        return None
    names = left.variables | right.variables
    if not 0 < len(names) <= _MOST_NAMES or any(side.has_letters for side in chain.sides[1:-1]):
        return None
    if not (is_rational(left.node, names) and is_rational(right.node, names)):
        return None
    return Equation((left.node, right.node), names, f"{left.text} = {right.text}", left.whole and right.whole)
