"""Pair each equation or inequality with the one that the writer says it comes from."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from sc_modules.core.steps.exact.chains import Chain, chains

_OPERATIONS = (
    r"simplif\w+|expand\w*|rearrang\w+|subtract\w*|add(?:ing)?|divid\w+|multipl(?:y|ying)|combin\w+|distribut\w+|"
    r"factor(?:ing|s|ize|izing)?|solv\w+|isolat\w+|cross|mov(?:e|ing)|collect\w*|clear\w*|cancel\w*|reduc\w+|"
    r"rewrit\w+|becomes|implies"
)
_FILLERS = (
    r"both|each|sides?|left|right|hand|one|by|from|to|on|of|in|out|for|into|as|the|an?|all|this|that|it|we|us|"
    r"can|will|let|s|gets?|gives?|have|obtain|finds?|yields?|results?|leads?|which|so|thus|hence|therefore|then|"
    r"now|next|first|finally|further|and|equation|inequality|quadratic|expression|terms?|like|constants?|"
    r"fractions?|denominators?|parentheses|value|entire|through|step|eliminate|standard|form|is|frac|sqrt|"
    r"gives|arrive|at|need|coefficient|[a-z]"
)
_OPERATION = re.compile(rf"\b(?:{_OPERATIONS})\b|⇒", re.I)
_PLAIN_WORD = re.compile(f"{_OPERATIONS}|{_FILLERS}", re.I)
_LONGEST_GAP = 240


class Derivation(NamedTuple):
    premise: Chain
    conclusion: Chain
    at: int
    """The conclusion's step."""
    bond: Literal["worked", "adjacent", "loose"]
    """What stands between them: only the name of an operation, nothing, or words that may bring in more."""


@lru_cache(maxsize=16)
def derivations(question: str, steps: tuple[str, ...]) -> tuple[Derivation, ...]:
    return tuple(_paired(question, steps))


def _paired(question: str, steps: Sequence[str]) -> Iterator[Derivation]:
    given = [chain for chain in chains(question) if _has_unknowns(chain)]
    previous, previous_at = (given[0] if len(given) == 1 else None), -1
    for at, step in enumerate(steps):
        for chain in filter(_has_unknowns, chains(step)):
            if previous:
                gap = _gap(previous, chain, at - previous_at, previous_at < 0)
                yield Derivation(previous, chain, at, _bond(gap))
            previous, previous_at = chain, at


def _has_unknowns(chain: Chain) -> bool:
    return any(side.has_letters for side in chain.sides)


def _gap(premise: Chain, conclusion: Chain, steps_apart: int, is_given: bool) -> str | None:
    if steps_apart > 1 or conclusion.start - (premise.end if not steps_apart else 0) > _LONGEST_GAP:
        return None
    if not steps_apart:
        return premise.passage[premise.end : conclusion.start]
    return f"{'' if is_given else premise.after(_LONGEST_GAP)}\n{conclusion.before(_LONGEST_GAP)}"


def _bond(gap: str | None) -> Literal["worked", "adjacent", "loose"]:
    if gap is None or not all(map(_PLAIN_WORD.fullmatch, words := re.findall("[A-Za-z]+", gap))):
        return "loose"
    if re.search(r"[=\ufffd]|equation \W?\d|\(\d\)|\band\W*$", gap, re.I):
        return "loose"
    if _OPERATION.search(gap):
        return "worked"
    is_consequence = any(word.lower() in ("so", "thus", "hence", "therefore", "gives") for word in words)
    return "adjacent" if is_consequence or not re.search(r"[\w,;]", gap) else "loose"
