"""Split an answer of any type into the things that it asserts."""

import re
from collections.abc import Iterator, Mapping, Set
from enum import Enum
from typing import NamedTuple

from pydantic.alias_generators import to_snake

from sc_modules.core.answers.choices import choice_of, truth_of
from sc_modules.core.answers.markup import normalized, unemphasized
from sc_modules.core.answers.records import plain
from sc_modules.core.sources.questions import closed_statement, open_statement
from sc_modules.core.steps.prose.facts import name_terms, names_in, numbers_in, terms_of
from sc_modules.core.steps.prose.passages import REFERS_BACK, sentences_of, subject_of
from sc_modules.core.steps.prose.support import Hypothesis
from sc_modules.core.steps.prose.words import content_words
from sc_modules.core.text import as_text

_DRESSING = re.compile(
    r"^(?:[-*•>]|\d{1,2}[.)]) | ?\[(?:\d{1,3}(?:, ?\d{1,3})*)\]"
    r"| ?\((?:source|passage|document)[^()]{0,40}\)|`"
    r"|^(?:according to|based on) [^,]{1,60}, |^(?:however|also|in short|in summary|overall|additionally), "
    r"|^the (?:passages?|context|text|sources?|documents?) (?:says?|states?) that "
    r"|^(?:the )?answer(?: is|:) ",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"(?:sure|certainly|of course|(?:great|good) question|thanks?(?: you)?(?: for asking)?)[.!]?$"
    r"|(?:I )?hope (?:this|that) helps[.!]?$|(?:please )?let me know\b|feel free to\b"
    r"|(?:here|below) (?:is|are)\b.*:$|here's\b.*:$|(?:would|do|can|is|what|how|why|any)\b[^,]*\?$",
    re.IGNORECASE,
)
_DECLINES = re.compile(
    r"\b(?:passages?|context|text|sources?|documents?|information)(?: \w+)? (?:do(?:es)?(?: not|n't)|never) "
    r"(?:\w+ly )?(?:say|tell|mention|state|specify|contain|provide|include|give)\b"
    r"|\bI (?:do not|don't|cannot|can't|couldn't|could not) (?:know|tell|say|find|answer|determine)\b"
    r"|\b(?:not enough|no|insufficient) information\b|\bcannot be (?:determined|answered)\b"
    r"|^(?:unknown|n/a|not (?:stated|mentioned|specified))\.?$",
    re.IGNORECASE,
)
_ASKING = re.compile(r"^(?:(?:question|query|claim|Q|true or false|yes or no): |is it true that )+", re.I)
_VERDICT_FIRST = re.compile(r"(yes|no)[,:;] (?=\w+ \w+ \w)", re.IGNORECASE)
_HAS_VERB = re.compile(
    r"^(?:it|he|she|they|we|you|I)\b"
    r"|\S (?:is|are|was|were|ha[sd]|have|can|cannot|will|must|should|do|does|did)"
    r"(?:n't)? "
    r"|[^\s\d] (?-i:[a-z]{2,}(?:ed|(?<![su])s)) (?!and\b|or\b|of\b|an? (?:day|week|month|year)\b|per\b)",
    re.IGNORECASE,
)
_JOINED = re.compile(r"; |, (?:and|but|while|whereas) (?=\S+ \S+ \S)")
_LISTED = re.compile(r",? and |, (?!\d)")
_WHOLE_ANSWER = re.compile(r"(?:final_)?(?:answer|response|result|output|reply|value|item)s?")
_SIGNPOSTS = content_words("main key include list summary several common points facts")
_LONGEST_FRAGMENT = 8
_LONGEST_LIST = 12
_LONGEST_QUESTION = 400
_DEEPEST = 16


class Assertion(NamedTuple):
    text: str
    """As the answer put it."""
    hypothesis: Hypothesis | None
    """None where the answer declines to say."""
    affirmed: bool = True
    """False for a "no": models judge the plain statement better than its negation."""


def assertions(question: str, answer: object) -> Iterator[Assertion]:
    sentences = sentences_of(normalized(question))
    asked = next((one for one in reversed(sentences) if "?" in one), sentences[-1] if sentences else "")
    asked = asked[-_LONGEST_QUESTION:].partition("?")[0]
    asked = _ASKING.sub("", asked)
    yield from _of_value(asked, _chosen_option(question, answer), "", "", _DEEPEST)


def _chosen_option(question: str, answer: object) -> object:
    choice = choice_of(answer.strip(". ")) if isinstance(answer, str) else None
    option = choice and re.search(
        rf"(?:^|[\s(]){choice[0].upper()}[.):] (.+?)(?=\s\(?[A-J][.):] |\n|$)", question
    )
    return option[1] if option else answer


def _of_value(question: str, value: object, field: str, owner: str, depth: int) -> Iterator[Assertion]:
    value = plain(value.value if isinstance(value, Enum) else value)
    if isinstance(value, Mapping) and depth:
        owner = next((str(value[key]) for key in ("name", "title") if value.get(key)), owner)
        for key, item in value.items():
            name = "" if _WHOLE_ANSWER.fullmatch(str(key)) else to_snake(str(key)).replace("_", " ")
            yield from _of_value(question, item, name or field, owner, depth - 1)
    elif isinstance(value, list | tuple | Set) and depth:
        items = sorted(value, key=as_text) if isinstance(value, Set) else list(value)
        if len(items) > 1 and all(isinstance(one, str) and not _is_sentence(question, one) for one in items):
            listed = f"{', '.join(items[:-1])} and {items[-1]}"
            yield from (
                [_of_field(question, field, listed, owner)] if field else _of_fragment(question, listed)
            )
            return
        for item in items:
            yield from _of_value(question, item, field, owner, depth - 1)
    elif value is not None:
        text = normalized(as_text(value))
        if field and not _is_sentence(question, text):
            yield _of_field(question, field, text, owner)
        else:
            yield from _of_text(question, text)


def _of_field(question: str, field: str, value: str, owner: str) -> Assertion:
    about = terms_of(owner) or name_terms(question)
    truth = truth_of(value)
    if truth is None:
        statement = f"The {field} is {value}."
    else:
        statement = f"It {field}." if re.match(r"(?:is|has|can|was) |\w+s ", field) else f"It is {field}."
    return Assertion(f"{field}: {value}", Hypothesis(statement, about, about), truth is not False)


def _of_text(question: str, text: str) -> Iterator[Assertion]:
    about = content_words(question)
    for line in sentences_of(unemphasized(text)):
        sentence = _DRESSING.sub("", _DRESSING.sub("", line)).strip("# ")
        if opening := _VERDICT_FIRST.match(sentence):
            yield from _of_fragment(question, opening[1])
            sentence = sentence[opening.end() :]
        if _DECLINES.search(sentence):
            yield Assertion(sentence, None)
        elif (
            _COURTESY.match(sentence)
            or not any(map(str.isalnum, sentence))
            or _only_introduces(question, line)
        ):
            continue
        elif not _is_sentence(question, sentence):
            yield from _of_fragment(question, sentence.rstrip(".!"))
        else:
            parts = _JOINED.split(sentence)
            for part in parts if all(_HAS_VERB.search(part) for part in parts) else [sentence]:
                names = [] if REFERS_BACK.match(part) else names_in(subject_of(part))
                about = names[0] if names else about
                shared = _facts(question) & terms_of(part)
                yield Assertion(
                    part,
                    Hypothesis(part[0].upper() + part[1:], about, shared | frozenset().union(*names[:1])),
                )


def _of_fragment(question: str, text: str) -> Iterator[Assertion]:
    truth, closed = truth_of(text), closed_statement(question)
    about, fixed = content_words(question), _facts(question)
    if truth is not None:
        yield Assertion(text, Hypothesis(closed or question, about, fixed), truth)
        return
    items = [item for item in _LISTED.split(text) if item]
    whole = open_statement(question, text) if 1 < len(items) <= _LONGEST_LIST else None
    for item in items:
        yield Assertion(item, Hypothesis(open_statement(question, item), about, fixed, whole))


def _only_introduces(question: str, line: str) -> bool:
    if not (line.startswith("#") or line.endswith(":")):
        return False
    return not _HAS_VERB.search(line) or terms_of(line) <= terms_of(question) | _SIGNPOSTS


def _facts(question: str) -> frozenset[str]:
    return name_terms(question) | numbers_in(question)


def _is_sentence(question: str, text: str) -> bool:
    return (
        len(text.split()) > _LONGEST_FRAGMENT
        or bool(_HAS_VERB.search(text))
        or len(content_words(text) & content_words(question)) > 1
    )
