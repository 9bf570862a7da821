"""Check expanding, factoring and simplifying: equalities that are meant to hold for every value."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from sc_modules.core.answers.maths import Node, subtrees
from sc_modules.core.answers.maths.arithmetic import ERRORS, calculating
from sc_modules.core.answers.maths.evaluation import Evaluator
from sc_modules.core.steps.exact.algebra import are_identical, described, is_rational, point
from sc_modules.core.steps.exact.assertion import as_asserted
from sc_modules.core.steps.exact.chains import Chain, Link, chains
from sc_modules.core.steps.exact.conventions import Setting
from sc_modules.core.steps.exact.findings import DOUBT, overall, refuted, verified
from sc_modules.core.steps.exact.questions import asked_expression
from sc_modules.core.steps.exact.sides import Side
from sc_modules.core.steps.exact.values import value, written
from sc_modules.core.steps.verifier import Finding

_REWRITES = re.compile(
    r"expand|expansion|simplif|factor(?!ial|s of)|distribut|combin|identity|complet\w+ the sq", re.I
)
_CONSTRAINS = re.compile(
    r"equation|both sides|solv|\bset(?:ting)?\b|equat|equal to|substitut|condition|given|such that|must|"
    r"need|want",
    re.I,
)
_COMPLEX = re.compile(r"complex|imaginary|i\^\{?2\}? ?= ?-1|\d ?[-+] ?\d*i\b", re.I)
_NOT_NUMBERS = re.compile(r"matri[cx]|vector|\\vec|mathbf|commut|\bgroups?\b|\bring\b|quaternion|\bmod", re.I)


@dataclass(frozen=True)
class Identities:
    """An equation with unknowns is a constraint, so it is refuted only where it is clearly a rewriting."""

    def verify(self, question: str, steps: Sequence[str]) -> list[Finding | None]:
        reader = _Reader(question, steps)
        return [overall(list(reader.findings(at))) for at in range(len(steps))]


class _Reader:
    def __init__(self, question: str, steps: Sequence[str]) -> None:
        self._question, self._steps, self._setting = question, steps, Setting(question, steps)
        self._constraints = {_letters(link) for chain in chains(question) for link in _equalities(chain)}
        """The letters of each equation so far that is no identity. A rewriting may make use of one."""

    def findings(self, at: int) -> Iterator[Finding | None]:
        for chain in chains(self._steps[at]):
            for link in _equalities(chain):
                finding = self._checked(link, chain, at) if _may_be_identity(link) else None
                if not finding:
                    self._constraints.add(_letters(link))
                yield as_asserted(finding, chain, self._steps, at)

    def _checked(self, link: Link, chain: Chain, at: int) -> Finding | None:
        left, right = link.left, link.right
        if not left.node or not right.node or left.node == right.node:
            return None
        holds = are_identical(left.node, right.node, left.variables | right.variables)
        if holds:
            return verified(f"{left.text} is {right.text}")
        if holds is None or left.variables != right.variables or not self._is_rewriting(link, chain, at):
            return None
        return _counterexample(left, right) if left.whole and right.whole else DOUBT

    def _is_rewriting(self, link: Link, chain: Chain, at: int) -> bool:
        left, right = link.left, link.right
        names, nearby = left.variables, f"{self._question[:2000]} {chain.surroundings}"
        if not left.node or not right.node or left.is_name or right.is_name:
            return False
        if not names:
            return _letters(link) == {"i"} and bool(_COMPLEX.search(nearby))
        if not (is_rational(left.node, names) and is_rational(right.node, names)):
            return False
        if any(known and known <= _letters(link) for known in self._constraints):
            return False
        if _NOT_NUMBERS.search(nearby):
            return False
        asked, lead = asked_expression(self._question), chain.before(160)
        if asked and asked.variables == names:
            return True
        is_said = bool(_REWRITES.search(lead)) and not _CONSTRAINS.search(lead)
        if not (is_said or _is_run_of_rewritings(chain, link)) or not _are_alike(
            left.node, right.node, names
        ):
            return False
        return not self._setting.is_unusual and not _is_solved(names, chain, self._steps[at + 1 : at + 3])


def _equalities(chain: Chain) -> list[Link]:
    return [
        link for link in chain.links if link.relation == "=" and (link.left.letters or link.right.letters)
    ]


def _letters(link: Link) -> frozenset[str]:
    return frozenset([*link.left.letters, *link.right.letters])


def _may_be_identity(link: Link) -> bool:
    """A variable that occurs only once has nothing to cancel against."""
    letters = [*link.left.letters, *link.right.letters]
    return len(letters) < 200 and all(letters.count(one) > 1 for one in {*letters} - {"e", "i"})


def _is_run_of_rewritings(chain: Chain, link: Link) -> bool:
    """In "y = 2(x + 1) + x = 3x + 1" the writer tidies up, but in "y = 2x + 1 = 3x - 4" two lines meet."""
    if len(chain.sides) < 3:
        return False
    has_brackets = [
        any(node[0] == "group" for node in subtrees(side.node or ("",))) for side in (link.left, link.right)
    ]
    is_tidier = has_brackets[0] > has_brackets[1] or len(link.left.tokens) > len(link.right.tokens) + 2
    return is_tidier and set(chain.relations) == {"="} and not _CONSTRAINS.search(chain.lead)


def _are_alike(left: Node, right: Node, names: frozenset[Node]) -> bool:
    """A slip in rewriting mostly keeps the leading term, and with several variables at least its degree."""
    far = {name: number * 10**7 for name, number in point(names, 0).items()}
    a, b = value(left, far), value(right, far)
    if not a or not b:
        return False
    return abs(a / b - 1) < Fraction(1, 100) if len(names) == 1 else Fraction(1, 1000) < abs(a / b) < 1000


def _is_solved(names: frozenset[Node], chain: Chain, next_steps: Sequence[str]) -> bool:
    """Whether the writer goes on to treat it as an equation, by finding a value for one of its variables."""
    text = " ".join([chain.after(600), *(step[:600] for step in next_steps)])
    letters = [re.escape(name[1]) for name in names if name[0] == "symbol"]
    is_valued = (
        len(names) == 1
        and letters
        and re.search(rf"(?<![\w^])\d*{letters[0]} ?=|= ?{letters[0]}\b(?!\^| [-+])", text)
    )
    return bool(is_valued or re.search("both sides|equating|comparing coeff", text[:300], re.I))


def _counterexample(left: Side, right: Side) -> Finding:
    names = sorted(left.variables, key=repr)
    if not names:
        return refuted(f"{left.text} is {_complex(left)}, but {right.text} is {_complex(right)}")
    simple = [{name: Fraction(first + at) for at, name in enumerate(names)} for first in (1, 2, 3)]
    for place in (*simple, point(names, 0)):
        a, b = value(left.node, place), value(right.node, place)
        if a is None or b is None or a == b:
            continue
        if "." in left.text + right.text and abs(a - b) < max(abs(a), abs(b)) / 50:
            return DOUBT
        return refuted(
            f"{left.text} isn't {right.text}: at {described(place)}, they are {written(a)} and {written(b)}"
        )
    return DOUBT


def _complex(side: Side) -> str:
    try:
        with calculating:
            number = complex(Evaluator().value(side.node or ("",)))
    except ERRORS:
        return "undefined"
    return f"{number.real:.6g}{number.imag:+.6g}i" if number.imag else f"{number.real:.6g}"
