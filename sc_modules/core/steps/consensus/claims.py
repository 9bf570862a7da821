"""A solution as the quantities that it derives: each with a value, a derivation and words for what it is."""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from sc_modules.core.steps.consensus.derivations import Derivation, from_pair, from_run, rounded, written_out
from sc_modules.core.steps.mentions import Mention, mentions
from sc_modules.core.steps.prose.words import content_words

CONSTANTS = frozenset(map(float, (0, 1, 2, 3, 4, 7, 10, 12, 16, 24, 30, 52, 60, 100, 365, 1000, 3600)))
"""Numbers that a solution may bring in unexplained, such as the days in a week."""

_SENTENCE_END = re.compile(r"[.!?](?=\s)|\n(?=[-*\w])")
_OPERATOR_NEXT = re.compile(r"[^\S\n]?(?:[A-Za-z]+ ){0,2}(?:[-+*/×÷^]|\\(?:times|cdot|div)|x |\}\{)")  # noqa: RUF001
_COEFFICIENT = re.compile(r"[A-Za-z](?![A-Za-z\d])")
_AFTER_EQUALS = re.compile(r"(?:[=≈]|\\approx|>>|boxed\{)[\s\\$(]*$")
_NEARBY = 6
_REMEMBERED = 16
_CONTEXT = 200


class Claim(NamedTuple):
    step: int
    value: float
    derivation: Derivation
    basis: Literal["written", "inferred", "asserted", "assumed"]
    """Its calculation is written out, or can be guessed; or it has none, and is a result or an operand."""
    words: frozenset[str]
    span: tuple[int, int]
    """Of its sentence, up to the end of the number."""


def values_of(mention: Mention) -> list[float]:
    return [rounded(float(reading)) for reading in mention.readings]


def claims_in(question: str, steps: Sequence[str]) -> Iterator[Claim]:
    """The result of each calculation, and the first mention of any other number that wasn't given."""
    recent = deque((v for mention in mentions(question) for v in values_of(mention)), maxlen=_REMEMBERED)
    known = {value for mention in mentions(question) for value in values_of(mention)}
    for index, step in enumerate(steps):
        found = mentions(step)
        if not found:
            continue
        written = written_out(step)
        readings = [values_of(mention) for mention in found]
        starts = [0, *(end.end() for end in _SENTENCE_END.finditer(step)), len(step) + 1]
        for at, mention in enumerate(found):
            value = readings[at][0]
            derivation = written.pop(value, None) if _follows_equals(step, mention) else None
            basis: Literal["written", "inferred", "asserted", "assumed"] = "written"
            if derivation is None:
                if mention.worded or value in written or _is_old(mention, readings[at], known):
                    continue
                before = [values[0] for values in readings[max(at - _NEARBY, 0) : at]]
                nearby = [v for values in readings[max(at - _NEARBY, 0) : at] for v in values][::-1]
                derivation = (
                    from_run(value, before)
                    or from_pair(value, nearby, set(nearby))
                    or from_pair(value, nearby, set(recent))
                )
                is_operand = _OPERATOR_NEXT.match(step, mention.end) or _COEFFICIENT.match(step, mention.end)
                if value in CONSTANTS and is_operand:
                    derivation = None
                elif derivation is None:
                    derivation = from_pair(value, reversed(recent), set(recent))
                basis = "inferred" if derivation else "assumed" if is_operand else "asserted"
            sentence = bisect_right(starts, mention.start)
            start = max(starts[sentence - 1], mention.start - _CONTEXT)
            words = content_words(step[start : min(starts[sentence], mention.end + _CONTEXT)])
            if len(words) < 3:
                words = content_words(step[max(mention.start - _CONTEXT, 0) : mention.end + _CONTEXT])
            yield Claim(
                index, value, derivation or Derivation((), frozenset()), basis, words, (start, mention.end)
            )
            known.update(readings[at][:1] if mention.parts else readings[at])
            recent.append(value)


def _follows_equals(step: str, mention: Mention) -> bool:
    return bool(_AFTER_EQUALS.search(step, max(mention.start - 16, 0), mention.start))


def _is_old(mention: Mention, values: Sequence[float], known: set[float]) -> bool:
    if mention.parts:
        return values[0] in known or known.issuperset(values[1:])
    return not known.isdisjoint(values)
