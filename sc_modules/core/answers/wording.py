"""Text that is no value: compared by its words, and by its meaning where a model can judge that."""

import re
from collections.abc import Hashable

from sc_modules.core.answers.numerals import in_digits
from sc_modules.core.answers.reading import Reading

LONGEST_PROSE = 1000
"""Characters. Longer text is compared by wording only: a small model would overlook one changed detail."""

_PLAIN = re.compile(r"(?:[^\W_]|[ ,.;:!?'\"()%$€£&-])+")
_LETTERS = re.compile(r"(?:[^\W\d_]|[ ,'-])+")
_CAMEL = re.compile(r"[a-z][A-Z]")
_ARTICLE = re.compile(r"^(?:the|an?) (?=\w{3})")
_SEPARATOR = re.compile(r",? and |, ")
_NEGATION = re.compile(
    r"\b(?:not?|never|none|nobody|nothing|neither|nor|cannot|without)\b|n't\b", re.IGNORECASE
)
_NUMBER = re.compile(r"-?\w*\d(?:[\w,.:-]*\w)?")
_WORD = re.compile(r"\w+")
# Capitalised because they begin a sentence, where any other word may be a name.
_OPENER = re.compile(
    r"An?|The|This|That|These|Those|It|I|You|He|She|We|They|There|His|Her|Its|Their|Our|Your|My|In|On|At|By|For|"
    r"To|Of|From|With|As|If|When|Because|Since|After|Before|No|Not|Nobody|Nothing|None|Yes|All|Some|Most|Many"
)
_FEWEST_WORDS = 3


def read_wording(text: str) -> Reading:
    words = text.count(" ") + 1
    plain = _PLAIN.fullmatch(text) and words >= _FEWEST_WORDS
    # Case matters in an identifier, a symbol or a query.
    if not (plain or (_LETTERS.fullmatch(text) and not _CAMEL.search(text))):
        return Reading(("text", text))
    key = tuple(_SEPARATOR.split(_ARTICLE.sub("", text.casefold().rstrip("!"))))
    return Reading(("words", key), prose=text if plain and len(text) <= LONGEST_PROSE else None)


def hard_facts(prose: str) -> Hashable:
    """What a paraphrase must keep, whatever a model thinks: its numbers, and whether it is negated."""
    numbers = sorted(number.replace(",", "") for number in _NUMBER.findall(in_digits(prose)))
    return tuple(numbers), bool(_NEGATION.search(prose))


def could_be_paraphrases(a: str, b: str) -> bool:
    """False for the differences that entailment models overlook: a changed name, or two words swapped."""
    one, other = (_WORD.findall(text.casefold()) for text in (a, b))
    changed = [pair for pair in zip(one, other, strict=False) if pair[0] != pair[1]]
    if len(one) == len(other) and changed and set(changed) == {pair[::-1] for pair in changed}:
        return False
    return _names(a) <= set(other) and _names(b) <= set(one)


def _names(text: str) -> set[str]:
    return {
        word.casefold() for word in _WORD.findall(text) if word[0].isupper() and not _OPENER.fullmatch(word)
    }
