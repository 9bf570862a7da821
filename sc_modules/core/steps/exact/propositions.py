"""Read simple English as logic: "every X is Y", "Rex is not a Y", "if A then B", "Ann is older than Bo"."""

import re

from sc_modules.core.answers.maths import Node
from sc_modules.core.steps.exact.formulas import formula

ANYTHING = "*"
"""The subject of the atoms under an ("every", ...) node."""

_UNIVERSAL = re.compile(
    r"(?:(every|each|all|no|any) )?([a-z]+(?: [a-z]+)?) (is|are) (not )?(?:an? )?([a-z-]+(?: [a-z]+)?)"
)
_FACT = re.compile(r"((?:the )?[a-z]+(?: [a-z]+)?) is (not )?(?:also )?(?:an? )?([a-z-]+(?: [a-z]+)?)")
_COMPARISON = re.compile(
    r"((?:the )?[a-z]+(?: [a-z]+)?) is (?:(\w+er) than|to the (left|right) of) ((?:the )?[a-z]+(?: [a-z]+)?)"
)
_CONDITIONAL = re.compile(r"if ([^,]+?)(?:,? then|,) ([^,]+)")
_NEGATION = re.compile(r"\b(?:(?:does|do|did) not|not) ")
_BEYOND_US = re.compile(
    r"\b(?:some|most|many|few|only|unless|except|or|and|but|if|then|when|because|since|that|which|who|all|every|each|"
    r"no|none|neither|nor|never|always|usually|often|may|might|can|cannot|could|would|should|probably|likely|"
    r"necessarily|true|false|whether|than|something|someone|anyone|everyone|they|he|she|not)\b"
)
_OPPOSITES = {
    "younger": "older",
    "newer": "older",
    "shorter": "taller",
    "slower": "faster",
    "lighter": "heavier",
}
_OPPOSITES |= {
    "smaller": "bigger",
    "weaker": "stronger",
    "poorer": "richer",
    "lower": "higher",
    "right": "left",
}
_IRREGULAR = {"men": "man", "women": "woman", "people": "person", "mice": "mouse", "children": "child"}
_MOST_WORDS = 8


def proposition(sentence: str) -> Node | None:
    """None for a sentence with anything in it that isn't understood."""
    if symbolic := formula(re.sub(r" is true$", "", re.sub(r"^(\w) is false$", r"¬\1", sentence))):
        return symbolic
    text = sentence.lower().replace("n't", " not")
    if found := _CONDITIONAL.fullmatch(text):
        return _joined("implies", found[1], found[2])
    if found := re.fullmatch(r"either (.+) or (.+)", text):
        return _joined("or", found[1], found[2])
    found = _UNIVERSAL.fullmatch(text)
    if found and (found[1] or (found[3] == "are" and not found[2].startswith("the "))):
        # "All cats are not black" may mean that some aren't.
        if _BEYOND_US.search(f"{found[2]} {found[5]}") or (found[4] and found[1] in ("all", "no")):
            return None
        trait = _trait(ANYTHING, found[5])
        return (
            "every",
            _trait(ANYTHING, found[2]),
            ("not", trait) if found[4] or found[1] == "no" else trait,
        )
    return _clause(text)


def _joined(kind: str, first: str, second: str) -> Node | None:
    parts = _clause(first), _clause(second)
    return (kind, *parts) if all(parts) else None


def _clause(text: str) -> Node | None:
    if found := _COMPARISON.fullmatch(text):
        if _BEYOND_US.search(f"{found[1]} {found[4]}"):
            return None
        word = found[2] or found[3]
        scale = _OPPOSITES.get(word, word)
        return (
            ">" if word == scale else "<",
            *(("symbol", f"{scale} {name}") for name in (found[1], found[4])),
        )
    plain, negations = _NEGATION.subn("", text.replace(" must be ", " is ").replace(" will be ", " is "))
    if negations > 1 or _BEYOND_US.search(plain) or not re.fullmatch(r"[a-z' -]+", plain):
        return None
    if not 1 < len(plain.split()) <= _MOST_WORDS or plain.startswith(("a ", "an ")):
        return None
    fact = _FACT.fullmatch(plain)
    if fact and fact[1] != "it":
        atom = _trait(fact[1], fact[3])
    else:
        atom = ("atom", " ".join(_stem(word) for word in plain.split() if word not in ("is", "will", "was")))
    return ("not", atom) if negations else atom


def _trait(subject: str, words: str) -> Node:
    return ("atom", " ".join(map(_stem, words.split())), subject)


def _stem(word: str) -> str:
    """One form for singular and plural, and for a verb's tenses. It needn't be a word."""
    stem = re.sub(r"(?<=\w\w)(?:ing|ed)$|(?<=\w\w)[es]+$", "", _IRREGULAR.get(word, word))
    return re.sub("y$", "i", stem)
