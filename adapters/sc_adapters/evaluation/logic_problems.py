"""Theorems of propositional logic, each built along one valid proof."""

from collections.abc import Callable
from itertools import pairwise
from random import Random
from typing import NamedTuple

_LETTERS = "bcdghjkmnpqrsuwxyz"
_STEPS = ((3, 4), (4, 5, 6), (7, 8, 9))
_RULES_IN_USE = (1, 3, 5)
_DISTRACTORS = (1, 2, 4)


class _Link(NamedTuple):
    premises: list[str]
    proof: list[str]


def proving(random: Random, difficulty: int) -> tuple[str, str]:
    """A chain of facts, each got from the last by one rule. Each has its own letter, so none is skipped."""
    letters = random.sample(_LETTERS, len(_LETTERS))
    facts = [_fact(random, letters.pop(), difficulty) for _ in range(random.choice(_STEPS[difficulty]) + 1)]
    premises, proof = [facts[0]], []
    for known, new in pairwise(facts):
        rule = random.choice(_RULES[: _RULES_IN_USE[difficulty]])
        link = rule(known, new, letters)
        premises += link.premises
        proof += link.proof
    # Nothing says that the spare letter is true, so these are of no use.
    premises += [f"{letters[-1]} -> {fact}" for fact in random.sample(facts, _DISTRACTORS[difficulty])]
    random.shuffle(premises)
    return f"Premises: {'; '.join(premises)}. Prove {facts[-1]}.", "\n".join(proof)


def _fact(random: Random, letter: str, difficulty: int) -> str:
    return random.choice((letter, _negated(letter))) if difficulty else letter


def _negated(fact: str) -> str:
    return fact[1:] if fact.startswith("¬") else f"¬{fact}"


def _line(first: str, second: str, conclusion: str) -> str:
    return f"Since {first} and {second}, we get {conclusion}."


def _by(premise: str, known: str, new: str) -> _Link:
    return _Link([premise], [_line(known, premise, new)])


def _modus_ponens(known: str, new: str, spare: list[str]) -> _Link:
    return _by(f"{known} -> {new}", known, new)


def _modus_tollens(known: str, new: str, spare: list[str]) -> _Link:
    return _by(f"{_negated(new)} -> {_negated(known)}", known, new)


def _disjunctive_syllogism(known: str, new: str, spare: list[str]) -> _Link:
    return _by(f"{_negated(known)} \u2228 {new}", known, new)


def _denied_conjunction(known: str, new: str, spare: list[str]) -> _Link:
    return _by(f"¬({known} ∧ {_negated(new)})", known, new)


def _conjunction(known: str, new: str, spare: list[str]) -> _Link:
    if len(spare) == 1:
        return _modus_ponens(known, new, spare)
    other = spare.pop()
    both = f"{known} ∧ {other}"
    rule = f"({both}) -> {new}"
    return _Link([other, rule], [_line(known, other, both), _line(both, rule, new)])


_RULES: tuple[Callable[[str, str, list[str]], _Link], ...] = (
    _modus_ponens,
    _modus_tollens,
    _disjunctive_syllogism,
    _denied_conjunction,
    _conjunction,
)
