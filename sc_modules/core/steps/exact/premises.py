"""The premises that a question states, and what follows from them."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from sc_modules.core.answers.maths import Node, subtrees
from sc_modules.core.steps.exact.formulas import SYMBOLS, in_symbols
from sc_modules.core.steps.exact.propositions import ANYTHING, proposition
from sc_modules.core.steps.exact.solver import Solver

_HAS_RULE = re.compile(
    rf"(?:^|[.:\n] ?)(?:If|Every|Each|All|No|Either) |er than|(?:left|right) of|[{SYMBOLS}]|->"
    r"|\\(?:to|neg|lor|rightarrow)\b"
)
# A guess may run a rule backwards, and a review may quote an argument that does.
_NOT_A_DEDUCTION = re.compile(r"probabl|likel|guess|explain|might|valid|argument|fallac", re.I)
_LABEL = re.compile(
    r"^(?:[-*] |(?:step |premise )?\d+[.:)] |premises?: |given(?: that)?:? |we know(?: that)? )+", re.I
)
_ASKS = re.compile(
    r"(?:^|, )(?:what|which|who|is|are|does|do|did|can|prove|show|determine|decide|q:|question:)\b", re.I
)
_LONGEST_QUESTION, _MOST_FORMULAS, _LONGEST_SENTENCE = 4000, 400, 400
_SOMETHING = "something"


def sentences(text: str) -> list[str]:
    parts = (" ".join(part.split()) for part in re.split(r"(?<=[.?!])(?<!\d\.)\s|\n", in_symbols(text)))
    return [_LABEL.sub("", part) for part in parts if 0 < len(part) <= _LONGEST_SENTENCE]


def premises(question: str) -> "Premises | None":
    """None unless there is a rule to reason from, and the premises can all be true."""
    if (
        len(question) > _LONGEST_QUESTION
        or re.search(r"[=^$]\d|\d\d", question)
        or not _HAS_RULE.search(question)
    ):
        return None
    read = [proposition(statement) for statement in _statements(question)]
    found = Premises(
        [one for one in read if one], are_all_read=all(read) and not _NOT_A_DEDUCTION.search(question)
    )
    return found if any(one and one[0] not in ("atom", "not") for one in read) else None


def _statements(question: str) -> Iterator[str]:
    """Those before the question proper. What comes after it is the claim to be judged."""
    for sentence in sentences(question):
        asks = _ASKS.search(sentence)
        is_symbolic = any(symbol in sentence for symbol in SYMBOLS)
        if (asks or sentence.endswith("?")) and not is_symbolic:
            return
        text = sentence[: asks.start() if asks else None].rstrip(".!")
        yield from filter(None, re.split(r",? and |[,;] ", text) if is_symbolic else [text])
        if asks:
            return


class Premises:
    def __init__(self, formulas: Sequence[Node], *, are_all_read: bool) -> None:
        self._formulas = formulas
        self._atoms = {atom for one in formulas for atom in _atoms(one)}
        self._subjects = sorted(
            {_SOMETHING, *(atom[2] for atom in self._atoms if len(atom) > 2)} - {ANYTHING}
        )
        in_rules = {atom[1] for one in formulas if one[0] not in ("atom", "not") for atom in _atoms(one)}
        self.are_understood = are_all_read and all(atom[1] in in_rules for atom in self._atoms)
        """A fact that no rule mentions may be one that a rule does mention, in other words."""

    @cached_property
    def _solver(self) -> Solver:
        return Solver()

    @cached_property
    def _are_consistent(self) -> bool:
        is_small = len(self._formulas) * len(self._subjects) <= _MOST_FORMULAS
        return is_small and bool(self._solver.ask(self._grounded(backwards=False)).is_possible)

    def can_decide(self, claim: Node) -> bool:
        """Whether the claim is in the premises' own terms."""
        traits, subjects = {atom[1] for atom in self._atoms}, {*self._subjects, ANYTHING}
        is_known = all(atom[1] in traits and set(atom[2:]) <= subjects for atom in _atoms(claim))
        return is_known and self._are_consistent

    def entail(self, claim: Node, *, backwards: bool = False) -> bool:
        """`backwards` takes each rule to hold in reverse too, as one who affirms the consequent does."""
        known = self._grounded(backwards=backwards)
        is_consistent = not backwards or self._solver.ask(known).is_possible
        return bool(is_consistent) and self._solver.entails(known, _about(claim, _SOMETHING))

    def contradict(self, claim: Node) -> bool:
        instances = [_about(claim, subject) for subject in self._subjects]
        return self._solver.ask([*self._grounded(backwards=False), *instances]).is_possible is False

    def _grounded(self, *, backwards: bool) -> list[Node]:
        formulas = list(
            dict.fromkeys(_about(one, subject) for one in self._formulas for subject in self._subjects)
        )
        return [("iff", *one[1:]) if backwards and one[0] == "implies" else one for one in formulas]


def _atoms(node: Node) -> list[Node]:
    return [part for part in subtrees(node) if part[0] in ("atom", "symbol")]


def _about(node: Node, subject: str) -> Node:
    """A rule about everything, as it applies to one thing."""
    if node[0] in ("atom", "symbol"):
        return (*node[:2], subject) if node[2:] == (ANYTHING,) else node
    return ("implies" if node[0] == "every" else node[0], *(_about(part, subject) for part in node[1:]))
