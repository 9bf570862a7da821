"""Read a whole mathematical answer: an expression, equation, inequality, list, set, tuple or matrix."""

import math
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from sc_modules.core.answers.maths.arithmetic import ERRORS, as_real, calculating, digits, number_key
from sc_modules.core.answers.maths.evaluation import POINTS, Evaluator, is_variable, variables
from sc_modules.core.answers.maths.grammar import parse
from sc_modules.core.answers.maths.keys import infinity, list_key
from sc_modules.core.answers.maths.matrices import count_matrices, entries
from sc_modules.core.answers.maths.trees import Node, subtrees
from sc_modules.core.answers.reading import Reading

_CONDITION = re.compile(
    r"[,;]? \(?(?:for (?:all|any|some|every|each) |where |with )"
    r"(?![^=<>]*(?:[=<>≠≤≥\d]|\\[lgn]e|\b(?:odd|even|prime|not)\b)).+$"
    r"|[,;]? ?\(?(?<![\w\\])[a-z] ?(?:\\in|∈) ?(?:\\mathbb ?\{?[ZN]\}?|Z)\)?$"
)
_Y = ("symbol", "y")


def read_maths(text: str) -> Reading | None:
    """None if the text isn't mathematics. What can't be calculated is compared as written."""
    condition = _CONDITION.search(text)
    try:
        node = parse(text[: condition.start()] if condition else text)
        if node is None:
            return None
        with calculating:
            reading = _Reader().read(node)
    except RecursionError:
        return None
    return reading.qualified("condition", re.sub(r"[ ,;{}]", "", condition[0])) if condition else reading


class _Reader:
    def __init__(self) -> None:
        self._evaluator = Evaluator()
        self._known: dict[Node, Reading] = {}

    def read(self, node: Node) -> Reading:
        if node not in self._known:
            try:
                self._evaluator.arithmetic.spend(1000)
                self._known[node] = self._read(node)
            except ERRORS:
                self._known[node] = Reading(("as written", node))
        return self._known[node]

    def _read(self, node: Node) -> Reading:
        if node[0] in ("items", "set"):
            return self._list(node)
        if len(both := list(_both_signs(node))) > 1:
            return self._list(("items", frozenset(","), *both))
        match node:
            case ("group", inner):
                return self._read(inner)
            case ("relation", relations, *sides):
                return (
                    self._equation(relations, sides) if set(relations) <= set("=≈") else self._condition(node)
                )
            case ("sequence", brackets, *items):
                return Reading(("sequence", brackets, tuple(self.read(item).key for item in items)))
            case ("\u222a" | "∩" | "\u2216", _, _):
                return Reading(self._region(node, None))
            case ("ratio", *terms):
                return self._ratio(terms)
            case ("subscript", ("number", value), ("number", base)):
                return Reading(value).qualified("base", base)
        if sign := infinity(node):
            return Reading(("infinity", sign))
        return self._matrix(node) if count_matrices(node) else self._expression(node)

    def _expression(self, node: Node) -> Reading:
        if names := variables(node):
            # In "x + 2n pi" and "x + 2k pi", the letter only counts.
            if names == {("symbol", "n")} and ("symbol", "pi") in subtrees(node) and "'^'" not in repr(node):
                node = _renamed(node, {("symbol", "n"): ("symbol", "k")})
            return Reading(self._evaluator.key(node))
        if node[0] in ("°", "%") or (node[0] == "sign" and node[2][0] in ("°", "%")):
            unit = node[0] if node[0] != "sign" else node[2][0]
            amount = self._expression(node[1] if node[0] != "sign" else (*node[:2], node[2][1])).qualified(
                "unit", unit
            )
            return replace(amount, barer=amount.barer | {self._evaluator.key(node)})
        value = self._evaluator.value(node)
        return Reading(number_key(value), number=as_real(value))

    def _matrix(self, node: Node) -> Reading:
        rows = tuple(tuple(self._evaluator.key(entry) for entry in row) for row in entries(node))
        flat = tuple(entry for row in rows for entry in row)
        is_vector = len(flat) in (len(rows), len(rows[0]))
        as_lists = ("sequence", "[]", tuple(("sequence", "[]", row) for row in rows))
        return Reading(as_lists, frozenset(("sequence", b, flat) for b in ("()", "[]") if is_vector))

    def _ratio(self, terms: Sequence[Node]) -> Reading:
        """A score of 4:2 isn't one of 2:1, so only a ratio in lowest terms is also a fraction."""
        keys = tuple(map(self._evaluator.key, terms))
        whole = [int(key) for key in keys if isinstance(key, Fraction) and key.denominator == 1]
        if len(keys) == 2 and (len(whole) < 2 or math.gcd(*whole) == 1) and keys[1]:
            return Reading(("ratio", keys), frozenset([self._evaluator.key(("/", *terms))]))
        return Reading(("ratio", keys))

    def _list(self, node: Node) -> Reading:
        listed = node[2:] if node[0] == "items" else node[1:]
        if node[0] == "items" and any(item[0] == "relation" and set(item[1]) - set("=≈") for item in listed):
            with suppress(*ERRORS):
                return self._solutions(node)
            return Reading((node[1] - {",", ";", "∧"}, list_key([self.read(item).key for item in listed])))
        items = [variant for item in listed for variant in _both_signs(item)]
        readings = [self.read(item) for item in items]
        keys = [reading.key for reading in readings]
        if node[0] == "set":
            # A set of one stands for its member, so a set within a set is marked.
            members = {
                ("set", key) if item[0] == "set" else key for item, key in zip(items, keys, strict=True)
            }
            return Reading(list_key(list(members)))
        values = [self.read(_value_of(item)).key for item in items]
        names = [item[2] for item in items if _value_of(item) is not item]
        barer = {list_key(values), list_key([reading.barest for reading in readings])}
        if not names and len(set(keys)) < len(keys) > 2:
            # With repeats, it is a sequence rather than a set of solutions.
            return Reading(("sequence", "()", tuple(keys)))
        if (
            len(set(names)) in (0, len(items))
            and (len(names) > 2 or names == sorted(names, key=repr))
            and "\u2228" not in node[1]
        ):
            barer |= {("sequence", "()" if len(values) == 2 else b, tuple(values)) for b in ("()", "[]")}
        if names and len(values) == 2:
            barer |= {("comma pair", a, str(b)) for a, b in (values, values[::-1])}
        if len(set(names)) == 1 and _value_of(items[0]) is not items[0]:
            return Reading(list_key(values), frozenset(barer)).qualified("name", names[0])
        # "x = 1 or y = 2" doesn't say that both hold.
        either = "\u2228" in node[1] and len(set(names)) > 1
        return Reading(("either", list_key(keys)) if either else list_key(keys), frozenset(barer))

    def _equation(self, relations: str, sides: Sequence[Node]) -> Reading:
        first = sides[0]
        # In "x = 1/3 ≈ 0.33" the exact value is the answer.
        last = sides[max(1, len(relations.rstrip("≈")))]
        if not variables(first):
            if is_variable(last) and len(sides) == 2:
                return self._equation(relations, [last, first])
            if not variables(last):
                return self._read(first if relations[0] == "≈" else last)
        if first[0] == "sequence" and last[0] == "sequence" and len(first) == len(last):
            pairs = (("relation", "=", *pair) for pair in zip(first[2:], last[2:], strict=True))
            listed = self._list(("items", frozenset(","), *pairs))
            return replace(listed, barer=listed.barer | {self.read(last).key})
        if any(map(is_variable, sides[1:-1])):
            return Reading(("all equal", list_key([self.read(side).key for side in sides])))
        value = self.read(last)
        if first[0] == "unknown call":
            # f(m) = 2m and f(n) = 2n define one function.
            places = {name: ("symbol", f"#{at}") for at, name in enumerate(first[2:]) if is_variable(name)}
            head, body = _renamed(first, places), self.read(_renamed(last, places))
            return Reading((head, body.key), value.forms)
        if is_variable(first) and not variables(last):
            return value.qualified("name", first)
        if is_variable(first):
            with suppress(*ERRORS):
                return Reading(self._proportion(first, "=", last), value.forms)
            return value.qualified("name", first)
        return Reading(self._proportion(first, "=", last), frozenset(self._solved_for_y(first, last)))

    def _proportion(self, left: Node, relation: str, right: Node) -> Hashable:
        """left - right up to a constant factor, which must be positive for an inequality."""
        if relation in ">≥":
            left, relation, right = right, "<" if relation == ">" else "≤", left
        evaluator = self._evaluator
        gaps = [evaluator.value(("-", left, right), point) for point in POINTS]
        if len(set(map(digits, gaps))) == 1:
            # An identity, like a falsehood, is told from another by its sides.
            return relation, evaluator.key(left), evaluator.key(right)
        scale = gaps[0] if relation in "=≠" else abs(gaps[0])
        return relation, tuple(digits(evaluator.divide(gap, scale)) for gap in gaps)

    def _solved_for_y(self, left: Node, right: Node) -> Iterator[Hashable]:
        """A curve that is linear in y may be given as just y's expression in x."""
        gap, evaluator, solutions = ("-", left, right), self._evaluator, []
        if variables(gap) != {_Y, ("symbol", "x")}:
            return
        with suppress(*ERRORS):
            for point in POINTS:
                at_zero, at_one = (evaluator.value(gap, point, {_Y: Fraction(y)}) for y in (0, 1))
                solutions.append(evaluator.divide(at_zero, evaluator.arithmetic.add(at_zero, -at_one)))
                if evaluator.value(gap, point, {_Y: solutions[-1]}):
                    return
            if isinstance(key := evaluator.fingerprint(solutions), tuple) and key[0] == "fingerprint":
                yield key

    def _condition(self, node: Node) -> Reading:
        with suppress(*ERRORS):
            return self._solutions(node)
        _, relations, *sides = node
        if relations == "∈":
            return self.read(sides[1]).qualified("name", sides[0])
        links = zip(sides, relations, sides[1:], strict=False)
        key = list_key([self._proportion(*link) for link in links])
        if len(sides) == 3 and is_variable(sides[1]) and set(relations) <= set("<≤"):
            brackets = "[("[relations[0] == "<"] + "])"[relations[1] == "<"]
            return Reading(key, self.read(("sequence", brackets, sides[0], sides[2])).forms)
        return Reading(key)

    def _solutions(self, node: Node) -> Reading:
        (variable,) = variables(node)
        return Reading(self._region(node, variable)).qualified("name", variable)

    def _region(self, node: Node, variable: Node | None) -> Hashable:
        # Importing SymPy takes a third of a second, and most answers don't need it.
        from sc_modules.core.answers.maths.regions import Regions

        return Regions(self._evaluator).key(node, variable)


def _value_of(item: Node) -> Node:
    """The value in "x = 5" or "f(n) = n"."""
    named = (
        item[0] == "relation" and item[1] == "=" and (is_variable(item[2]) or item[2][0] == "unknown call")
    )
    value: Node = item[3] if named else item
    return value


def _both_signs(node: Node) -> Iterator[Node]:
    """Two ± signs may or may not go together, so only a lone one is expanded."""
    if repr(node).count("±") != 1 or (node[0] == "relation" and node[1] != "="):
        yield node
        return
    for plus, minus in ("+-", "-+"):
        yield _renamed(node, {"±": plus, "∓": minus})


def _renamed(part: Any, names: Mapping[Any, Any]) -> Any:
    if part in names:
        return names[part]
    return tuple(_renamed(one, names) for one in part) if isinstance(part, tuple) else part
