"""Find the final answer in free text."""

import re

from sc_modules.core.answers.markup import math_spans, normalized

_BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_BRACE = re.compile(r"(?<!\\)[{}]")
_MARKER = re.compile(
    r"(?:^|(?<=[\s*#]))(?:(final answer|^####(?= *[-$\d]))(?:\W{0,3} is\b|\*{0,2}:|\*{0,2}\s*\n|(?<=#))"
    r"|answer(?: is\b|\*{0,2}:))(?:\*\*(?=\s|:))?:?\s*",
    re.IGNORECASE | re.MULTILINE,
)
_SIGN_OFF = re.compile(r"I hope it is correct\.?|<\|\w+\|>\w*", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\n[ \t]*\n")
_CODE = re.compile(r"```|^[ \t]*(?:def|class|import|return|function|#include)\b|[;{]$", re.MULTILINE)
_QUANTITY = re.compile(r"(?<![\w.^/:-])-?[$€£]?\d(?:[\d,./:-]*\d)?(?:%|°|[a-z]{0,2}(?:\^\{?\d\}?)?(?!\w))")
_DOUBT = re.compile(
    r"\b(?:not?|never|neither|nor|cannot|or|if|unless|except|than|least|most|over|under|above|below|between|"
    r"before|after|up to|maybe|might|minus|negative|half|twice|wrong|incorrect|false)\b|n't\b|\?",
    re.IGNORECASE,
)
_COPULA = re.compile(r"(?:\b(?:is|are|was|be|equals)|[=:])\s{0,9}$")
_STATED = re.compile(r"\b(?:is|are|was)\s+((?:[\w'-]+ ?){1,3})[.!]?$")


def extract_answer(text: str) -> str | None:
    """What `text` marks as its answer, with `\\boxed{}`, `####`, "the answer is" or "Answer:".

    Several different answers, as in a question with parts, are all kept. Code has no final answer.
    """
    text = _SIGN_OFF.sub("", normalized(text))
    boxes = _boxes(text)
    markers = [] if is_code(text) else list(_MARKER.finditer(text))
    final = next((marker for marker in reversed(markers) if marker[1]), None)
    if final and (rest := text[final.end() :].strip()):
        return ", ".join(_boxes(rest)) or rest
    if boxes:
        return ", ".join(boxes)
    said = {text[marker.end() :].partition("\n")[0].strip(" .") for marker in markers}
    return text[markers[-1].end() :].strip() or None if len(said) == 1 else None


def is_code(text: str) -> bool:
    return "\n" in text and bool(_CODE.search(text))


def first_sentence(text: str) -> str:
    return _SENTENCE_END.split(text, maxsplit=1)[0]


def stated_values(text: str) -> list[str]:
    """Ways to read the one value that the last sentence asserts, the fullest first."""
    sentence = _SENTENCE_END.split(text)[-1]
    spans = math_spans(sentence)
    outside = sentence
    for span in spans:
        outside = outside[: span.start()] + " " * len(span[0]) + outside[span.end() :]
    if _DOUBT.search(outside):
        return []
    values = sorted([*spans, *_QUANTITY.finditer(outside)], key=lambda found: found.start())
    if not values:
        return [stated[1]] if (stated := _STATED.search(sentence)) else []
    last = values[-1]
    words = sentence[last.end() :].rstrip(".! ").split()
    if len(values) > 1 and not (_COPULA.search(sentence[: last.start()]) and len(words) <= 2):
        return []
    return [
        " ".join([last[0], *words[:count]]) for count in range(min(2, len(words)), min(1, len(words)) - 1, -1)
    ] + ([last[0]] if words and words[0] in ("is", "and", "in", "of", "for", "as") else [])


def _boxes(text: str) -> list[str]:
    found, position = [], 0
    while box := _BOX.search(text, position):
        depth, end = 1, len(text)
        for brace in _BRACE.finditer(text, box.end()):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                end = brace.start()
                break
        found.append(text[box.end() : end].strip())
        position = end
    return list(dict.fromkeys(filter(None, found)))
