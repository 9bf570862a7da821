"""Find the one value that a sentence asserts, as "She has 5 apples" does and "a multiple of 5" doesn't."""

import re

from sc_modules.core.answers.extraction import DOUBT
from sc_modules.core.answers.markup import math_spans, unemphasized
from sc_modules.core.answers.numerals import in_digits

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!^\d\.)\s+(?=[A-Z])|\n[ \t]*\n")
_CONCLUSION = re.compile(r"(?:So|Therefore|Thus|Hence|In total|Finally)\b")
_QUANTITY = re.compile(r"(?<![\w.^/:-])-?[$€£]?\d(?:[\d,./:-]*\d)?(?:%|°|[a-z]{0,2}(?:\^\{?\d\}?)?(?!\w))")
_COPULA = r"\b(?:is|are|was|were|be|equals|It's)"
_ASSERTS = re.compile(
    rf"(?:{_COPULA}|[=:]|^Answer|\b(?:ha[sd]|have|gets?|got|needs?|makes?|made|costs?|takes?|took|earns?|spends?|"
    r"spent|pays?|paid|weighs?|eats?|ate|buys?|bought|sells?|sold|saves?|[a-z]{3,}ed))(?: a total of)?\s*$"
)
_COMPLEMENT = re.compile(rf"{_COPULA} ((?:(?!{_COPULA} ).)++)$")
_SUBJECT = re.compile(r"(?:(?:So|Therefore|Thus|Hence),? )?(?:[Tt]he|[Ii]t)\b")
_IS_THE_ANSWER = re.compile(r"(?:\w+ )?is (?:the|our) (?:answer|solution|result)$")
_LINKS = frozenset({"in", "of", "for", "as", "on"})
_DIMENSIONS = frozenset(
    {"long", "wide", "tall", "high", "deep", "old", "away", "altogether", "remaining", "now"}
)
_LONGEST_SENTENCE = 600


def split_opening(text: str) -> tuple[str, str]:
    """The first sentence, and the rest."""
    opening, *rest = _SENTENCE_END.split(text, maxsplit=1)
    return opening, "".join(rest)


def stated_values(text: str) -> list[str]:
    """Ways to read the value that the last sentence asserts, the fullest first."""
    *earlier, sentence = _SENTENCE_END.split(text)
    if len(sentence) > _LONGEST_SENTENCE or (earlier and not _CONCLUSION.match(sentence)):
        return []
    sentence = in_digits(unemphasized(sentence).rstrip(".! "))
    spans, outside = math_spans(sentence), sentence
    for span in spans:
        outside = outside[: span.start()] + " " * len(span[0]) + outside[span.end() :]
    if DOUBT.search(outside):
        return []
    complement = _SUBJECT.match(sentence) and _COMPLEMENT.search(sentence)
    ways = [complement[1]] if complement else []
    values = sorted([*spans, *_QUANTITY.finditer(outside)], key=lambda found: found.start())
    if len(values) != 1:
        return ways
    (value,) = values
    before, after = sentence[: value.start()], sentence[value.end() :].strip()
    if _IS_THE_ANSWER.match(after) and len(before.split()) <= 1:
        return [value[0]]
    if not _ASSERTS.search(before):
        return ways
    words = after.split()
    unit = words[
        : next((at for at, word in enumerate(words) if word in _LINKS or word == "left"), len(words))
    ]
    # "5 cm long" is "5 cm", where "5 square feet" and "5 km per hour" need all their words.
    return [" ".join([value[0], *(word for word in unit if word not in _DIMENSIONS)]), *ways]
