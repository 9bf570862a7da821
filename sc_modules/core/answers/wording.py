"""Text that is no value: compared by its words, and by its meaning where a model can judge that."""

import re
from collections.abc import Hashable

from sc_modules.core.answers.numerals import in_digits
from sc_modules.core.answers.reading import Reading
from sc_modules.core.answers.units import is_known_unit, unit_name

LONGEST_PROSE = 1000
"""Characters. Longer text is compared by wording only: a small model would overlook one changed detail."""

_PLAIN = re.compile(r"(?:[^\W_]|[ ,.;:!?'\"()%$€£&-])+")
# One word alone may be an identifier or a symbol, whose case matters: getName, Co.
_ORDINARY_WORD = re.compile(r"(?!.*[a-z][A-Z])(?:[^\W\d_]|['-]){3,}(?:(?<=[A-Za-z]{4}-)\d+)?")
_ARTICLE = re.compile(r"^(?:[Tt]he (?=\S\S)|[Aa]n? (?=\w{3})(?!few|little))")
_ABBREVIATING = re.compile(r"(?<=\b[A-Z])\.(?: (?=[A-Z]\.))?|(?<=[A-Za-z])\.(?= )")
# A word after a number may be a unit: mW isn't MW.
_FOLDABLE = re.compile(r"(?<!\d )(?<![\w])[^\W\d_]\w*|(?<=\d )[^\W\d_]{4,}")
_SEPARATOR = re.compile(r",? and |, ")
_LATEX_SPACING = re.compile(r"(?<![A-Za-z]) | (?![A-Za-z])")
_BARE_SCRIPT = re.compile(r"(?<=[_^])(\w)")
_NEGATION = re.compile(r"\b(?:not?|never|none|nobody|nothing|neither|nor|cannot|without)\b|n't\b", re.I)
_NUMBER = re.compile(r"([$€£]?)(-?\b\w*\d(?:[\w,.:-]*\w)?) ?(%|\w+)?")
_WORD = re.compile(r"\w+")
# Capitalised because they begin a sentence, where any other word may be a name.
_OPENER = re.compile(
    r"An?|The|This|That|These|Those|It|I|You|He|She|We|They|There|His|Her|Its|Their|Our|Your|My|In|On|At|By|"
    r"For|To|Of|From|With|As|If|When|Because|Since|After|Before|No|Not|Nobody|Nothing|None|Yes|All|Some|Most"
)
_FEWEST_WORDS = 3


def read_wording(text: str) -> Reading:
    if not _PLAIN.fullmatch(text):
        is_latex = "\\" in text and ("{" in text or "^" in text)
        return Reading(
            ("text", _LATEX_SPACING.sub("", _BARE_SCRIPT.sub(r"{\1}", text)) if is_latex else text)
        )
    words = _ABBREVIATING.sub("", _ARTICLE.sub("", text.rstrip("!")))
    if " " in words or _ORDINARY_WORD.fullmatch(words):
        words = _FOLDABLE.sub(lambda word: word[0].casefold(), words)
    is_prose = text.count(" ") >= _FEWEST_WORDS - 1 and len(text) <= LONGEST_PROSE
    return Reading(("words", tuple(_SEPARATOR.split(words))), prose=text if is_prose else None)


def hard_facts(prose: str) -> Hashable:
    """What a paraphrase must keep, whatever a model thinks: its numbers, their units, and its negations."""
    numbers = (
        (re.sub(r",(?=\d{3}\b)", "", number), currency or (unit_name(word) if is_known_unit(word) else ""))
        for currency, number, word in _NUMBER.findall(in_digits(prose))
    )
    return tuple(sorted(numbers)), len(_NEGATION.findall(prose))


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
