"""The quantities that steps derive: each with a value, a derivation and words for what it is."""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence, Set
from typing import Literal, NamedTuple, TypeAlias

from sc_modules.core.steps.consensus.derivations import (
    Derivation,
    from_pair,
    from_run,
    values_of,
    written_out,
)
from sc_modules.core.steps.consensus.questions import Question
from sc_modules.core.steps.mentions import Mention, mentions
from sc_modules.core.steps.prose.words import content_words

Basis: TypeAlias = Literal["written", "inferred", "asserted", "assumed"]
"""A result whose calculation is written out, can be guessed, or is missing; or an operand brought in."""

_CONVERSIONS = frozenset((1, 7, 24, 52, 60, 100, 365, 1000, 3600))
COMMON_NUMBERS = _CONVERSIONS | {0, 2, 3, 4, 10, 12, 16, 30}
"""What a solution may bring in unexplained, such as the days in a week."""

_SENTENCE_END = re.compile(r"[.!?](?=\s)|\n(?=[-*\w])")
_GOES_ON = re.compile(
    r"[A-Za-z](?![A-Za-z\d])| ?(?:[A-Za-z]+ ){0,2}(?:[-+*/\u00d7÷^]|\\(?:times|cdot|div)|x |\}\{)"
)
_EQUALS = re.compile(r"(?:[=≈]|\\approx|>>|boxed\{)[\s\\$(]*$")
_NO_DERIVATION = Derivation((), "")
_NEARBY, _REMEMBERED = 6, 16
# Almost any small whole number can be made from some pair of others.
_LARGEST_COINCIDENCE = 12
_CONTEXT, _FEWEST_WORDS = 200, 3


class Claim(NamedTuple):
    step: int
    mention: Mention
    value: float
    basis: Basis
    derivation: Derivation
    words: frozenset[str]

    @property
    def is_result(self) -> bool:
        return self.basis != "assumed"

    @property
    def may_be_incidental(self) -> bool:
        return self.basis != "written" and _is_small(self.value)


def claims_in(question: Question, steps: Sequence[str]) -> Iterator[Claim]:
    """The result of each calculation, and the first mention of any other number that wasn't given."""
    known, recent = set(question.given), deque(question.values, maxlen=_REMEMBERED)
    for index, step in enumerate(steps):
        if not (found := mentions(step)):
            continue
        written = written_out(step)
        operands = {operand for one in written.values() for operand in one.operands}
        readings = [values_of(mention) for mention in found]
        sentences = [0, *(end.end() for end in _SENTENCE_END.finditer(step)), len(step) + 1]
        for at, (mention, values) in enumerate(zip(found, readings, strict=True)):
            value = values[0]
            follows_equals = bool(_EQUALS.search(step, max(mention.start - 16, 0), mention.start))
            is_operand = value in operands or bool(_GOES_ON.match(step, mention.end))
            basis: Basis
            if value in written and (follows_equals or _is_last(at, readings)):
                basis, derivation = "written", written.pop(value)
            elif mention.worded or value in written or _is_old(mention, values, known):
                continue
            elif not follows_equals and value in (COMMON_NUMBERS if is_operand else _CONVERSIONS):
                basis, derivation = "assumed", _NO_DERIVATION
            elif guess := _guess(value, readings[max(at - _NEARBY, 0) : at], recent, is_operand):
                basis, derivation = "inferred", guess
            else:
                basis, derivation = "assumed" if is_operand else "asserted", _NO_DERIVATION
            yield Claim(index, mention, value, basis, derivation, _words_around(step, mention, sentences))
            known.update([value] if mention.parts else values)
            recent.append(value)


def _is_small(value: float) -> bool:
    return value.is_integer() and 0 <= value <= _LARGEST_COINCIDENCE


def _is_last(at: int, readings: Sequence[Sequence[float]]) -> bool:
    return all(later[0] != readings[at][0] for later in readings[at + 1 : at + 1 + _REMEMBERED])


def _is_old(mention: Mention, values: Sequence[float], known: Set[float]) -> bool:
    if mention.parts:
        return values[0] in known or known >= set(values[1:])
    return not known.isdisjoint(values)


def _guess(
    value: float, before: Sequence[Sequence[float]], recent: Sequence[float], is_operand: bool
) -> Derivation | None:
    """The nearer its operands, the likelier a derivation is."""
    nearby = [reading for values in reversed(before) for reading in values]
    guess = (
        from_run(value, [values[0] for values in before])
        or from_pair(value, nearby, set(nearby))
        or from_pair(value, nearby, set(recent))
    )
    if guess or (is_operand and _is_small(value)):
        return guess
    return from_pair(value, reversed(recent), set(recent))


def _words_around(step: str, mention: Mention, sentences: Sequence[int]) -> frozenset[str]:
    """Those of its sentence, or of the neighbouring ones too if it is a bare calculation."""
    at = bisect_right(sentences, mention.start)
    start, end = max(mention.start - _CONTEXT, 0), mention.end + _CONTEXT
    words = content_words(step[max(sentences[at - 1], start) : min(sentences[at], end)])
    return words if len(words) >= _FEWEST_WORDS else content_words(step[start:end])
