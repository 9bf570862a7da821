"""The numbers that a text mentions, and where."""

import re
import unicodedata
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from sc_modules.core.answers.numerals import in_digits, numeral

_NAMED = {"half": Fraction(1, 2), "halve": Fraction(1, 2), "twice": Fraction(2), "double": Fraction(2)}
_NAMED |= {"thrice": Fraction(3), "triple": Fraction(3), "quadruple": Fraction(4), "dozen": Fraction(12)}
_SMALL = "one|two|three|four|five|six|seven|eight|nine"
_SCALE = "hundred|thousand|million|billion|trillion|dozen"
_CARDINAL = (
    rf"(?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ -](?:{_SMALL}))?|"
    rf"(?:thir|four|fif|six|seven|eigh|nine)teen|zero|ten|eleven|twelve|{_SMALL})\b"
)
_PART = "half|third|quarter|fourth|fifth|sixth|seventh|eighth|ninth|tenth"
_MENTION = re.compile(
    # Most positions fail this first test, which is quick.
    r"(?:(?=[-\u2212\d.\\#_¼-¾⅐-⅞])|\b(?=[acdefhlnopqstz])|^)(?:"
    # Labels come first, so that their digits are consumed.
    r"(?P<label>\b(?:step|case|part|equation|lemma)s? ?\(?\d{1,3}\b|#\d{1,3}\b|_\{?\d{1,3}|"
    r"^[ *#]{0,8}(?:\d{1,3}[.)]|\(\d{1,3}\))(?=\**[ \t]+[^\s\d=+/-]))"
    r"|(?P<sign>(?:(?<=[=(\[{:,>] )|(?<=[=(\[{>$])|(?<=[a-z]{2} )|^)[-\u2212](?:\\?\$)?)?(?:"
    r"(?:(?P<whole>\d{1,9}) ?)?(?:\\[dt]?frac\{(?P<top>\d)\}\{(?P<bottom>\d\d?)\}|(?P<vulgar>[¼-¾⅐-⅞])|"
    r"(?<![\d/.])(?P<over>[1-9])/(?P<under>[1-9]\d?)(?![\d/]|[.,]\d))"
    r"|(?P<digits>[0-9]{1,3}(?:(?:,|\{,\}|,\\!|\\,)[0-9]{3})+(?!\d)(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?|"
    rf"(?<![\w.)])\.[0-9]+)(?P<scale> (?:{_SCALE})\b)?"
    rf"|\b(?P<words>(?:a|{_SMALL})[ -](?:{_PART})s?\b|"
    rf"(?:a(?= (?:{_SCALE})\b)|{_CARDINAL})(?: (?:{_SCALE})\b(?:(?: and)? {_CARDINAL})?){{0,4}}"
    rf"(?: and a half\b)?)|\b(?P<named>{'|'.join(_NAMED)})[sd]?\b"
    r")(?P<percent> ?\\?%| per ?cent\b)?)",
    re.IGNORECASE | re.MULTILINE | re.ASCII,
)
_SPELLED = re.compile(r"(\d*) ?(?:\\frac\{(\d+)\}\{(\d+)\})?")
_MOST_DIGITS = 40
_CACHED_TEXTS = 8192


class Mention(NamedTuple):
    value: Fraction
    """As written: 20 for "20%"."""
    start: int
    end: int
    percent: bool = False
    worded: bool = False
    """Written in words, like "twice"."""
    parts: tuple[Fraction, ...] = ()
    """The numbers that it is written with, if several: "3/4" may be a fraction or a division."""

    @property
    def readings(self) -> tuple[Fraction, ...]:
        """The values that a later step may use for it: 20 or 0.2 for "20%"; 0.5 or 2 for "half"."""
        return (self.value, *self.parts, *((self.value / 100,) if self.percent else ()))


@lru_cache(maxsize=_CACHED_TEXTS)
def mentions(text: str) -> tuple[Mention, ...]:
    """In order. Labels such as "Step 3:" aren't numbers, and "56/8" is two of them."""
    return tuple(
        mention for found in _MENTION.finditer(text) if not found["label"] for mention in _read(found)
    )


def _read(found: re.Match[str]) -> list[Mention]:
    parts: tuple[Fraction, ...] = ()
    if digits := found["digits"]:
        value = _from_digits(digits)
        if value is not None and found["scale"]:
            value, parts = value * int(in_digits(f"1{found['scale']}")), (value,)
    elif found["words"] or found["named"]:
        value = _NAMED[found["named"].lower()] if found["named"] else _from_words(found["words"].lower())
        if value is not None and value.denominator > 1:
            parts = (Fraction(value.numerator), Fraction(value.denominator))
    else:
        top, bottom = _terms(found)
        if top >= bottom:
            names = [name for name in ("whole", "top", "bottom", "over", "under") if found[name]]
            return [Mention(Fraction(int(found[name])), *found.span(name)) for name in names]
        value = int(found["whole"] or 0) + Fraction(top, bottom)
        parts = (Fraction(top), Fraction(bottom))
    if value is None:
        return []
    worded = bool(found["words"] or found["named"])
    return [Mention(-value if found["sign"] else value, *found.span(), bool(found["percent"]), worded, parts)]


def _from_digits(digits: str) -> Fraction | None:
    if len(digits) > _MOST_DIGITS:
        return None
    if digits.isdigit():
        return Fraction(int(digits))
    return numeral(re.sub(r"[^\d.]", "", digits).lstrip("0"))


@lru_cache(maxsize=1024)
def _from_words(words: str) -> Fraction | None:
    spelled = _SPELLED.fullmatch(in_digits(words))
    if not spelled:
        return None
    return int(spelled[1] or 0) + Fraction(int(spelled[2] or 0), int(spelled[3] or 1))


def _terms(found: re.Match[str]) -> tuple[int, int]:
    if found["vulgar"]:
        top, bottom = unicodedata.normalize("NFKC", found["vulgar"]).split("\u2044")
        return int(top), int(bottom)
    return int(found["top"] or found["over"]), int(found["bottom"] or found["under"])
