"""Bring a step's plain text, Markdown and LaTeX to one spelling, a sentence to a line."""

import re

from sc_modules.core.answers.markup import math_spans, normalized, unemphasized

OPENS, CLOSES = "\x02", "\x03"
"""The edges of a LaTeX span. Inside one, letters are variables, and words are in «guillemets»."""
OF = "⊙"
"""The "of" in "15% of 80": a product that may take in more than the next number."""
NOTE = re.compile(r"<<([^<>=\n]{1,200})=([^<>=\n]{1,60})>>")
"""A calculator's note: `<<2*6=12>>`."""

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]{1,200}`|\[asy\].*?(?:\[/asy\]|\Z)|[\x02\x03«»]", re.S)
_BULLET = re.compile(r"^ *(?:(?:[*•#>]+|-|Step \d+[:.]|\d{1,2}[.)]) +){1,3}", re.M)
_ENVIRONMENT = re.compile(r"\\(begin|end)\{(?:align|equation|gather|eqnarray)\*?\}")
_TABLE = re.compile(r"\\begin\{(array|tabular|\w?matrix|cases)\}.*?(?:\\end\{\1\}|\Z)", re.S)
_WORDS = re.compile(r"\\(?:text(?:bf|it|rm|normal)?|mathrm|mbox) ?\{([^{}]*)\}")
_SYMBOLS = {
    " * ": "times cdot",
    " ÷ ": "div",
    " ≈ ": "approx",
    " ≤ ": "le leq leqslant",
    " ≥ ": "ge geq geqslant",
    " < ": "lt",
    " > ": "gt",
    " ≠ ": "ne neq",
    " ⇒ ": "Rightarrow implies Longrightarrow iff Leftrightarrow Longleftrightarrow therefore",
    " ; ": "quad qquad",
    r"\frac": "dfrac tfrac cfrac",
    "": "left right big Big bigl bigr Bigl Bigr bigg Bigg displaystyle limits boxed",
}
_COMMANDS = {f"\\{name}": symbol for symbol, names in _SYMBOLS.items() for name in names.split()}
_COMMANDS |= {"\\\\": "\n", r"\%": "%", r"\$": "$", r"\!": "", "{,}": ",", "&": "", "~": " "}
_COMMANDS |= dict.fromkeys((r"\,", r"\;", r"\:", "\\ "), " ") | {r"^\circ": "°", r"^{\circ}": "°"}
_COMMANDS |= dict.fromkeys("\u00d7·⋅\u2217", " * ") | dict.fromkeys(("=>", "⟹", "⇔", "∴"), " ⇒ ")
_COMMANDS |= {
    "<=": "≤",
    ">=": "≥",
    " != ": " ≠ ",
    "π": r"\pi ",
    "√": r"\sqrt ",
    "∫": r"\int ",
    "∑": r"\sum ",
    r",\!": ",",
}
_COMMAND = re.compile(
    r"\\(?:[A-Za-z]+|.)|\^\\circ|\^\{\\circ\}|\{,\}|,\\!|=>|[<>]=| != |[&~\u00d7·⋅\u2217⟹⇔∴π√∫∑]"
)
_NUMBER = r"\$?\d[\d,]{0,30}(?:\.\d{1,30})?"
_OPERATIONS = {"times": "*", "multiplied by": "*", "plus": "+", "minus": "-", "divided by": "÷", "of": OF}
_MULTIPLES = {"half of": "1/2", "a third of": "1/3", "a quarter of": "1/4", "twice": "2"}
_SPOKEN = re.compile(
    r" (?<=[\d)%] )(times|multiplied by|plus|minus|divided by) (?=-?\$?\d|\()"
    r"| (?:(?<=% )|(?<=\d/\d )|(?<=\d/\d\d )|(?<=/\d\) ))(of) (?=\$?\d)"
    r"| (?<=[\w)%] )([xX]) (?=\$?\.?\d|\()"
    r"|([xX])(?<=\d.)(?=\$?\d)"
)
_SPOKEN_POWER = re.compile(r" (?<=\d )(squared|cubed|percent)\b")
_SPOKEN_FUNCTION = re.compile(
    rf"\b(?<!and a )(?<!-)(?:one )?({'|'.join(_MULTIPLES)}|the square root of) ({_NUMBER})", re.I
)
_NAMED_OPERATIONS = {"multiplying": "*", "the product of": "*", "the sum of": "+"}
_NAMED_OPERATION = re.compile(
    rf"(?:^|(?<=[,.:] )|(?<=\bso ))(?:(multiplying) ({_NUMBER}) by|"
    rf"(the (?:product|sum) of) ({_NUMBER}) and) ({_NUMBER})(?= (?:is|gives|equals) )",
    re.I | re.M,
)
_DIGIT = re.compile("[0-9]")
_SHOWN = str.maketrans(dict.fromkeys(f"{OPENS}{CLOSES}«»", " ") | {OF: "of"})
_CONTINUATION = re.compile(f"[\n{CLOSES}][ \n{OPENS}{CLOSES}]{{0,40}}(?=[=≈])")


def flattened(step: str) -> str:
    text = normalized(_CODE.sub(" \ufffd ", NOTE.sub("", step)))
    if "\\begin" in text:
        text = _ENVIRONMENT.sub(lambda found: "\\[" if found[1] == "begin" else "\\]", text)
        text = _TABLE.sub(" \ufffd ", text)
    pieces, at = [], 0
    for span in math_spans(text):
        inner = " ".join(span[span.lastindex or 0].split())
        pieces += [_prose(text[at : span.start()], at == 0), OPENS, inner, CLOSES]
        at = span.end()
    text = "".join([*pieces, _prose(text[at:], at == 0)]).replace("**", "")
    text = _COMMAND.sub(lambda found: _COMMANDS.get(found[0], found[0]), _WORDS.sub(_words, text))
    text = _CONTINUATION.sub(lambda found: _joined(found[0]), re.sub(r"  +", " ", text))
    return text.replace(". ", ".\n").replace("...\n", "... ").replace("? ", "?\n")


def shown(text: str) -> str:
    """Flattened text, as a reason quotes it."""
    text = " ".join(text.translate(_SHOWN).split())
    text = text[1:-1].strip() if text.rfind("{") == 0 and text.endswith("}") else text
    return text if len(text) <= 120 else f"{text[:117]}..."


def _prose(text: str, starts_line: bool) -> str:
    if starts_line or "\n" in text:
        text = _BULLET.sub(lambda found: "" if found.start() or starts_line else found[0], text)
    if "**" in text:
        text = re.sub(r"(?<=[\w)]) ?\*\* ?(?=\d(?![^*\n]{0,80}\*\*))", "^", unemphasized(text))
    if "/d" in text:
        text = re.sub(r"\bd([a-z]?)/d([a-z])\b", r"\\frac{d \1}{d \2}", text)
    if not _DIGIT.search(text):
        return text
    text = _SPOKEN_POWER.sub(lambda found: {"squared": "^2", "cubed": "^3", "percent": "%"}[found[1]], text)
    if re.search("alf of|hird of|rter of|wice|root of", text):
        text = _SPOKEN_FUNCTION.sub(_spoken_function, text)
    if re.search("ltiplying|duct of|um of", text):
        text = _NAMED_OPERATION.sub(_named_operation, text)
    return _SPOKEN.sub(lambda found: f" {_OPERATIONS.get(found[1] or found[2], '*')} ", text)


def _spoken_function(found: re.Match[str]) -> str:
    factor = _MULTIPLES.get(found[1].lower())
    return f"{factor} {OF} {found[2]}" if factor else f"sqrt({found[2]})"


def _named_operation(found: re.Match[str]) -> str:
    name, first, second = filter(None, found.groups())
    return f"{first} {_NAMED_OPERATIONS[name.lower()]} {second}"


def _words(found: re.Match[str]) -> str:
    words = found[1].strip()
    return f" «{words}» " if re.search("[A-Za-z]", words) and words != "d" else f" {words} "


def _joined(gap: str) -> str:
    """A line that starts with "=" carries on the one before. Spans that were open stay open."""
    balance = gap.count(OPENS) - gap.count(CLOSES)
    return " " + (OPENS if balance > 0 else CLOSES if balance < 0 else "")
