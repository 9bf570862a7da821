"""Pair each equation or inequality with the one that the writer says it comes from."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from sc_modules.core.steps.exact.chains import Chain, chains

_OPERATIONS = (
    r"simplif\w+|expand\w*|rearrang\w+|subtract\w*|add(?:ing)?|divid\w+|multipl(?:y|ying)|combin\w+|distribut\w+|"
    r"factor(?:ing|s|ize|izing)?|solv\w+|isolat\w+|cross|mov(?:e|ing)|collect\w*|clear\w*|cancel\w*|reduc\w+|"
    r"rewrit\w+|becomes"
)
_FILLERS = (
    r"both|each|sides?|left|right|hand|one|by|from|to|on|of|in|out|for|into|as|the|an?|all|this|that|it|we|us|"
    r"can|will|let|s|gets?|gives?|have|obtain|finds?|yields?|results?|leads?|which|so|thus|hence|therefore|then|"
    r"now|next|first|finally|further|and|equation|inequality|quadratic|expression|terms?|like|constants?|"
    r"fractions?|denominators?|parentheses|value|entire|through|step|eliminate|standard|form|is|frac|sqrt|"
    r"arrive|at|need|coefficient|implies|[a-z]"
)
_OPERATION = re.compile(rf"\b(?:{_OPERATIONS})\b", re.I)
_TIDYING = re.compile("simplif|expand|combin|distribut|factor|collect", re.I)
_NEW_MATERIAL = re.compile(
    r"[=\ufffd]|equation \W?\d|\(\d\)|\b(?:and|solve|simplify|rewrite|add|subtract)(?: the \w+)?[ \x02]*$",
    re.I,
)
_PLAIN_WORD = re.compile(f"{_OPERATIONS}|{_FILLERS}", re.I)
_LONGEST_GAP = 240


Bond: TypeAlias = Literal["worked", "implied", "inferred", "adjacent", "loose"]
"""What stands between two equations: the name of an operation, an arrow, "so", nothing, or other words."""


class Derivation(NamedTuple):
    premise: Chain
    conclusion: Chain
    at: int
    """The conclusion's step."""
    bond: Bond
    is_tidying: bool
    """Whether the operation is one that leaves the sides' values as they are."""


@lru_cache(maxsize=16)
def derivations(question: str, steps: tuple[str, ...]) -> tuple[Derivation, ...]:
    return tuple(_paired(question, steps))


def _paired(question: str, steps: Sequence[str]) -> Iterator[Derivation]:
    given = [chain for chain in chains(question) if chain.letters]
    previous, previous_at = (given[0] if len(given) == 1 else None), -1
    for at, step in enumerate(steps):
        for chain in (one for one in chains(step) if one.letters):
            if previous:
                is_alike = previous.letters == chain.letters
                gap = _gap(previous, chain, at - previous_at, previous_at < 0) if is_alike else None
                yield Derivation(previous, chain, at, _bond(gap), bool(gap and _TIDYING.search(gap)))
            previous, previous_at = chain, at


def _gap(premise: Chain, conclusion: Chain, steps_apart: int, is_given: bool) -> str | None:
    if steps_apart > 1 or conclusion.start - (premise.end if not steps_apart else 0) > _LONGEST_GAP:
        return None
    if not steps_apart:
        return premise.passage[premise.end : conclusion.start]
    return f"{'' if is_given else premise.after(_LONGEST_GAP)}\n{conclusion.before(_LONGEST_GAP)}"


def _bond(gap: str | None) -> Bond:
    if (
        gap is None
        or _NEW_MATERIAL.search(gap)
        or not all(map(_PLAIN_WORD.fullmatch, re.findall("[A-Za-z]+", gap)))
    ):
        return "loose"
    if _OPERATION.search(gap):
        return "worked"
    if "⇒" in gap or "implies" in gap:
        return "implied"
    if re.search(r"\b(?:so|thus|hence|therefore|gives)\b", gap, re.I):
        return "inferred"
    return "loose" if re.search(r"[\w,;]", gap) else "adjacent"
