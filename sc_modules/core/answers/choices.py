"""Multiple-choice letters, and yes and no."""

import re

_BOOLEAN = re.compile(
    r"(yes|true|no|false)(?:!|, (?:it|he|she|they|there) (?:is|are|was|does|do|can)(n't| not)?)?"
)
_LETTER = r"(?:(?:[Oo]ption|[Cc]hoice|Answer) )?"
_CHOICE = re.compile(rf"{_LETTER}(?:\( ?([A-Ja-j]) ?\)|\[([A-Ja-j])\]|([A-Ja-j])\)?)(?: is correct)?")
_LEADING = re.compile(
    rf"{_LETTER}(?:\(([A-Ja-j])\)|([A-Ja-j])\)|([A-J])(?:[.:]| -(?= [A-Za-z]{{2}}))) (?![+*/=^])(.+)"
)
_BRACKETED = re.compile(r"([A-J]) \(([^()]*[a-z]{3}[^()]*)\)")
_TRAILING = re.compile(r"([^()]*[a-z]{3}[^()]*) \(([A-J])\)")
_UNSURE = re.compile(r"\b[A-J][):]|^[A-Z]\.|^(?:and|or|is)\b", re.IGNORECASE)


def truth_of(text: str) -> bool | None:
    found = _BOOLEAN.fullmatch(text.lower())
    return None if found is None or (found[2] and found[1] != "no") else found[1] in ("yes", "true")


def choice_of(text: str) -> tuple[str, str | None] | None:
    """The letter, in lower case, and the option's text if that is given too."""
    if found := _CHOICE.fullmatch(text):
        return found[found.lastindex or 0].lower(), None
    if found := _LEADING.fullmatch(text) or _BRACKETED.fullmatch(text):
        letter, content = filter(None, found.groups())
    elif found := _TRAILING.fullmatch(text):
        content, letter = found.groups()
    else:
        return None
    return None if _UNSURE.search(content) else (letter.lower(), content)
