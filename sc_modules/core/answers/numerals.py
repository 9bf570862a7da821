"""Numbers as people write them, read exactly."""

import re
from decimal import Decimal
from fractions import Fraction

from text_to_num import alpha2digit

# A leading zero marks an identifier, such as a postcode.
_PLAIN = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")
_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}([, '_])[0-9]{3}(?:\1[0-9]{3})*(?:\.[0-9]+)?"
    r"|[+-]?[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}(?:\.[0-9]+)?"
)
_CONTINENTAL = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:(?:[. ][0-9]{3})+,[0-9]+|(?:\.[0-9]{3}){2,}(?<=000))")
_SCALES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}
_SCALED = re.compile(rf"(?<![\d.,/])(\d[\d,]*(?:\.\d+)?) ({'|'.join(_SCALES)})\b(?! \d)", re.IGNORECASE)
_LETTER_SCALES = {"k": "thousand", "m": "million", "b": "billion"}
_MONEY_SCALE = re.compile(r"([$€£])(\d[\d,.]*)([kKmMB])\b(?![$^])")
_PARTS = {"half": 2, "halve": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "seventh": 7}
_PARTS |= {"eighth": 8, "ninth": 9, "tenth": 10}
_DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_FRACTION = re.compile(rf"(?:^|(?<= )and )(a|{'|'.join(_DIGITS)})[ -]({'|'.join(_PARTS)})s?\b(?! of)", re.I)
_NUMBER_WORD = re.compile(
    rf"\b(?:{'|'.join([*_DIGITS, *_SCALES])}|ten|eleven|twelve|\w+teen|"
    r"(?:twen|thir|for|fif|six|seven|eigh|nine)ty)\b",
    re.IGNORECASE,
)
_SIGN_WORD = re.compile(r"^(?:negative|minus) (?=[\d\\])", re.IGNORECASE)
# A float printed in full has at least this many.
_FLOAT_DIGITS = 15


def numeral(text: str) -> Fraction | None:
    if _CONTINENTAL.fullmatch(text):
        text = re.sub(r"[. ]", "", text).replace(",", ".")
    elif _GROUPED.fullmatch(text):
        text = re.sub(r"[, '_]", "", text)
    return Fraction(Decimal(text)) if _PLAIN.fullmatch(text) else None


def printed_fraction(text: str, value: Fraction) -> Fraction | None:
    """The simple fraction that a float printed in full stands for, as 0.3333333333333333 does for 1/3."""
    places = text.partition(".")[2]
    if len(places) < _FLOAT_DIGITS or not places.isdigit():
        return None
    simple = value.limit_denominator(1000)
    return simple if abs(simple - value) * 10 ** len(places) < 1 else None


def in_digits(text: str) -> str:
    """Rewrite English number words: "minus two and a half", "3.5 million"."""
    text = _SCALED.sub(lambda found: _scaled(found[1], found[2]), text)
    text = _MONEY_SCALE.sub(
        lambda found: f"{found[1]}{_scaled(found[2], _LETTER_SCALES[found[3].lower()])}", text
    )
    text = _FRACTION.sub(_fraction, text)
    if _NUMBER_WORD.search(text):
        text = re.sub(r"^a (?=dozen|hundred|thousand|million|billion)", "one ", text, flags=re.IGNORECASE)
        text = _SCALED.sub(lambda found: _scaled(found[1], found[2]), alpha2digit(text, "en", 0))
    return _SIGN_WORD.sub("-", text)


def _scaled(digits: str, scale: str) -> str:
    value = numeral(digits)
    product = None if value is None else value * _SCALES[scale.lower()]
    return f"{digits} {scale}" if product is None or product.denominator != 1 else str(product)


def _fraction(found: re.Match[str]) -> str:
    top = found[1].lower()
    return rf"\frac{{{1 if top == 'a' else _DIGITS.index(top)}}}{{{_PARTS[found[2].lower()]}}}"
