"""The names and numbers of a sentence, which entailment models read carelessly."""

import re
from collections.abc import Set
from fractions import Fraction
from functools import lru_cache

from sc_modules.core.answers.units import is_known_unit, unit_name
from sc_modules.core.steps.mentions import Mention, mentions
from sc_modules.core.steps.prose.words import content_words

_NAME = re.compile(r"\b[A-Z][\w&-]*+(?: (?:of |de |van |von )?[A-Z][\w&-]*+)*+")
_CODE = re.compile(r"\b[A-Za-z]+\d\w*")
_NEXT_WORD = re.compile(r"[ -]?([^\W\d]+)")
_BOUND = re.compile(
    r"\b(?:(over|above|more than|at least)|(under|below|less than|fewer than|at most|up to|nearly|almost)"
    r"|(about|around|roughly|approximately)) [$€£]?$",
    re.IGNORECASE,
)
_ROUGHLY = Fraction(1, 10)
_SAME_ROOT = 6
"""Letters: enough to join "Portugal" to "Portuguese", and to keep Austria from Australia."""


@lru_cache(maxsize=8192)
def terms_of(text: str) -> frozenset[str]:
    return _words(text) | numbers_in(text)


def numbers_in(text: str) -> frozenset[str]:
    return frozenset(str(abs(number.value)) for number in _numbers(text))


def names_in(text: str) -> list[frozenset[str]]:
    """Each name's terms. One word that is capitalised only for beginning the text isn't counted."""
    found = (name for name in _NAME.finditer(text) if name.start() or not name[0].istitle() or " " in name[0])
    return [terms for name in found if not is_known_unit(name[0]) and (terms := _words(name[0]))]


def name_terms(text: str) -> frozenset[str]:
    return frozenset().union(*names_in(text))


def absent(wanted: Set[str], terms: Set[str]) -> set[str]:
    roots = {term[:_SAME_ROOT] for term in terms if term.isalpha()}
    return {term for term in wanted - terms if term[:_SAME_ROOT] not in roots}


def has_numbers_of(claim: str, passage: str) -> bool:
    """Whether the passage has each of the claim's numbers, in the same unit, or one within a stated bound."""
    given = [(number.value, _unit(passage, number)) for number in _numbers(passage)]
    return all(
        any(
            _fits(claim, number, value) and len({unit, _unit(claim, number)} - {""}) < 2
            for value, unit in given
        )
        for number in _numbers(claim)
    )


def _words(text: str) -> frozenset[str]:
    return content_words(text) | {code.casefold() for code in _CODE.findall(text)}


def _numbers(text: str) -> list[Mention]:
    """Without "one", which is mostly a pronoun or an article, and the digits of a code such as R7."""
    return [
        number
        for number in mentions(text)
        if not (number.worded and number.value == 1) and not text[number.start - 1 : number.start].isalpha()
    ]


def _unit(text: str, number: Mention) -> str:
    word = _NEXT_WORD.match(text, number.end)
    return "%" if number.percent else unit_name(word[1]) if word and is_known_unit(word[1]) else ""


def _fits(claim: str, number: Mention, value: Fraction) -> bool:
    claimed = number.value
    bound = _BOUND.search(claim[max(0, number.start - 16) : number.start])
    if not bound:
        return value == claimed
    if bound[3]:
        return abs(value - claimed) <= _ROUGHLY * abs(value)
    return value >= claimed if bound[1] else value <= claimed
