"""An equation between rational functions, and its solutions."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

from sc_modules.core.answers.maths import Node
from sc_modules.core.steps.exact.algebra import Point, is_rational, point
from sc_modules.core.steps.exact.chains import Chain
from sc_modules.core.steps.exact.measures import size
from sc_modules.core.steps.exact.values import same, value

_MOST_NAMES = 5


@dataclass(frozen=True)
class Equation:
    sides: tuple[Node, Node]
    names: frozenset[Node]
    chain: Chain

    @property
    def text(self) -> str:
        return f"{self.chain.sides[0].text} = {self.chain.sides[-1].text}"

    @property
    def is_whole(self) -> bool:
        """False if it may be cut short, or may hide a change of unit."""
        left, right = self.chain.sides[0], self.chain.sides[-1]
        return left.whole and right.whole and size(right.unit) in (None, 1) and not {"%", "°"} & {*self.text}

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
        (a, b), (c, d) = self._gaps, premise._gaps
        # An identity says nothing of its variables, and "n = n + 1" is an assignment.
        if not (a and b and c and d) or c == d:
            return None
        if same(a * d, b * c):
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

    @cached_property
    def _gaps(self) -> list[Fraction | None]:
        return [self.gap(point(self.names, number)) for number in range(2)]

    def _solved(self, name: Node, number: int) -> Point:
        place = point(self.names, number)
        here, further = self._gaps[number], self.gap(place | {name: place[name] + 1})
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
    if not 0 < len(names) <= _MOST_NAMES or any(side.letters for side in chain.sides[1:-1]):
        return None
    if not (is_rational(left.node, names) and is_rational(right.node, names)):
        return None
    return Equation((left.node, right.node), names, chain)
