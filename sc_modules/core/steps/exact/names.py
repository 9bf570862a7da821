"""Follow named values from step to step: A = 3 + 4, and then A - B = 7 - 2."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from sc_modules.core.answers.maths import Node, subtrees
from sc_modules.core.answers.maths.evaluation import is_variable
from sc_modules.core.answers.maths.trees import children
from sc_modules.core.steps.exact.assertion import as_asserted
from sc_modules.core.steps.exact.calculations import is_numeric
from sc_modules.core.steps.exact.chains import Chain, Link, chains
from sc_modules.core.steps.exact.findings import DOUBT, overall, refuted, verified
from sc_modules.core.steps.exact.questions import asked_expression
from sc_modules.core.steps.exact.rounding import nearness
from sc_modules.core.steps.exact.sides import Side
from sc_modules.core.steps.exact.values import same, value, written
from sc_modules.core.steps.verifier import Finding

_KINDS = {"factors": "*", "fraction": "/"}
_SUBSTITUTES = re.compile(r"substitut|\bplug", re.I)
_ANSWER = re.compile(r"(?:answer is:?|####|\\boxed\{) ?\$?(-?\d{1,60})(?:\}?\$?\.?\s*)$", re.I)


@dataclass(frozen=True)
class NamedValues:
    """Substitutions of values found earlier, and the answer to a question that is itself an expression."""

    def verify(self, question: str, steps: Sequence[str]) -> list[Finding | None]:
        asked = asked_expression(question)
        ledger = _Ledger(is_closed=asked is not None and is_numeric(asked))
        if not ledger.is_closed and not any(
            _may_substitute(chain) for step in steps for chain in chains(step)
        ):
            return [None] * len(steps)
        for chain in chains(question):
            ledger.record(chain)
        findings = []
        for at, step in enumerate(steps):
            found = []
            for chain in chains(step):
                found += [as_asserted(ledger.check(link, chain), chain, steps, at) for link in chain.links]
                ledger.record(chain)
            if asked and ledger.is_closed and at == len(steps) - 1:
                found.append(_answered(asked, step))
            findings.append(overall(found))
        return findings


class _Ledger:
    def __init__(self, is_closed: bool) -> None:
        self.is_closed = is_closed
        """Whether the question is pure arithmetic, so that every name is a constant."""
        self._values: dict[Node, Fraction] = {}
        self._varying: set[Node] = set()
        self._pending: set[Node] = set()
        """Names given to an expression that is yet to be worked out."""
        self._letters: set[str] = set()

    def record(self, chain: Chain) -> None:
        first, last = chain.sides[0], chain.sides[-1]
        if not first.is_name or not (name := first.node) or not {*chain.relations} <= {"=", "≈"}:
            return
        is_exact = is_numeric(last) and "≈" not in chain.relations and last.whole and first.whole
        number = last.value if is_exact else None
        is_new = number is not None and self._values.get(name, number) != number
        if not self.is_closed and (is_new or (number is None and name in self._values)):
            self._varying.add(name)
        if number is not None:
            self._values[name] = number
            self._pending = self._pending - {name} if last.is_number else self._pending | {name}
            self._letters.update(first.letters)

    def check(self, link: Link, chain: Chain) -> Finding | None:
        left, right = link.left, link.right
        if (
            link.relation != "="
            or not left.letters
            or right.letters
            or not self._letters.issuperset(left.letters)
        ):
            return None
        if not is_numeric(right):
            return None
        if not left.node or not right.node or not left.variables or not left.variables <= self._values.keys():
            return None
        is_redefined = left.is_name and not (self.is_closed and left.node in self._pending)
        if is_redefined or any(part[0] == "unknown call" for part in subtrees(left.node)):
            return None
        actual, stated = value(left.node, self._values), right.value
        if actual is None or stated is None:
            return None
        if same(actual, stated):
            return (
                None if left.is_name else verified(f"{left.text} is {written(actual)}, from the values above")
            )
        if not (left.whole and right.whole) or nearness(link, actual, stated, "", Fraction(1)) != "wrong":
            return DOUBT
        if self.is_closed:
            return refuted(f"{left.text} is {written(actual)}, but {right.text} is {written(stated)}")
        return self._missubstitution(left, right) if _SUBSTITUTES.search(chain.before(160)) else None

    def _missubstitution(self, left: Side, right: Side) -> Finding | None:
        """With no value right, the letters may well stand for something new."""
        if left.variables & self._varying or not left.node or not right.node:
            return None
        try:
            used = dict(_substitutions(left.node, right.node))
        except ValueError:
            return None
        wrong = [name for name, number in used.items() if number != self._values[name]]
        if len(wrong) != 1 or len(used) < 2 or wrong[0][0] != "symbol":
            return DOUBT
        (name,) = wrong
        return refuted(f"{name[1]} is {written(self._values[name])}, but {written(used[name])} is put for it")


def _may_substitute(chain: Chain) -> bool:
    return any(left.letters and len(left.tokens) > 1 and not right.letters for left, _, right in chain.links)


def _substitutions(general: Node, particular: Node) -> Iterator[tuple[Node, Fraction]]:
    """The number put for each variable. Raises ValueError unless that is all that differs."""
    if "group" in (general[0], particular[0]):
        yield from _substitutions(
            *(node[1] if node[0] == "group" else node for node in (general, particular))
        )
    elif is_variable(general) and (number := value(particular)) is not None:
        yield general, number
    elif _outline(general) != _outline(particular):
        raise ValueError("the shapes differ")
    else:
        for pair in zip(children(general), children(particular), strict=True):
            yield from _substitutions(*pair)


def _outline(node: Node) -> list[object]:
    return [_KINDS.get(node[0], node[0]), *(part for part in node[1:] if not isinstance(part, tuple))]


def _answered(asked: Side, step: str) -> Finding | None:
    said, actual = _ANSWER.search(step[-120:]), asked.value
    if not said or actual is None or actual.denominator != 1:
        return None
    fact = f"{asked.text} is {written(actual)}"
    return verified(fact) if actual == int(said[1]) else refuted(f"{fact}, not {said[1]}")
