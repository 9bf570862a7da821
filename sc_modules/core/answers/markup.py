"""Strip what is only presentation: Unicode variants, Markdown, and LaTeX's delimiters, fonts and spacing."""

import re
import unicodedata

_SUPERSCRIPTS = re.compile("[⁰¹²³⁴-⁹⁺⁻ⁿ]+")
_SUBSCRIPTS = re.compile("[₀-₉]+")
_VULGAR = re.compile("[¼-¾⅐-⅞]")
_VARIANTS = str.maketrans(
    dict.fromkeys("\u2212\u2010\u2011\u2013", "-")
    | dict.fromkeys("\u200b\ufeff", "")
    | {
        "\u2018": "'",
        "\u2019": "'",
        "\u201c": '"',
        "\u201d": '"',
        "\u2044": "/",
        "º": "°",
        "。": ".",
        "\u211d": r"\mathbb{R}",
    }
)
# JSON reads an unescaped \frac, \boxed or \text as a control character and the rest of the word.
_DAMAGED = re.compile(r"\f(?=rac)|\x08(?=oxed|egin|inom|eta)|\t(?=ext|imes|heta|an\b|frac)|\r(?=ight)")
_REPAIRS = {"\f": r"\f", "\x08": r"\b", "\t": r"\t", "\r": r"\r"}
_DOUBLED = re.compile(r"\\\\(?=[A-Za-z]{2}|[%$!{}])")
_MATH_SPAN = re.compile(
    r"\$\$(.+?)\$\$|(?<!\\)\$(?!\d[\d,.]*\s+[A-Za-z]{3})([^$]+)(?<!\\)\$(?!\d)|"
    r"\\\(((?:[^\\]|\\[^()])++)\\\)|\\\[((?:[^\\]|\\[^][])++)\\\]",
    re.S,
)
_WRAPPED = re.compile(r"(\*{1,3}|_{1,2}|`|\"|')((?:(?!\1).)+)\1", re.S)
_BOLD = re.compile(r"(?<![\w)*])\*\*(?=\S)([^*]+)(?<=\S)\*\*(?![\w(*])")
_SIZING = re.compile(
    r"(?<=,)\\! ?(?=\d{3})|\\(?:left|right|[bB]igg?[lr]?)(?![A-Za-z])\.?"
    r"|\\(?:display|text)style|\\!|\{,\}(?=\d{3})"
)
_SPACING = re.compile(r"(\\\\)|\\[,;: ]|\\q?quad|~(?!\d)|\\$")
_FONT = re.compile(r"\\(?:mathbf|boldsymbol|bm|mathit|operatorname|boxed|fbox)\s*\{([^{}]*)\}")
_TEXT = re.compile(r"\\(?:text(?:bf|it|rm|normal)?|mathrm|mbox)\s*(?:\{\{([^{}]*)\}\}|\{([^{}]*)\})")
_DEGREES = re.compile(r"\^\s*(?:\\(?:text)?circ|\{\s*\\(?:text)?circ\s*\}|°|\{°\}|(?<=\d\^)o\b)|\\degree")
_VECTOR_PRODUCT = re.compile(r"\\(?:times|cdot) ?\\mathbf\{[A-Za-z]")
_ORDINAL = re.compile(r"(?<=\d)\^\{?\s*(st|nd|rd|th)\s*\}?$")


def normalized(text: str) -> str:
    """One spelling of each character. NFKC alone would turn 2² into 22, and 1½ into 11/2."""
    text = _DAMAGED.sub(lambda found: _REPAIRS[found[0]], text)
    if not text.isascii():
        text = _SUPERSCRIPTS.sub(lambda found: f"^{{{found[0]}}}", text)
        text = _SUBSCRIPTS.sub(lambda found: f"_{{{found[0]}}}", text)
        text = _VULGAR.sub(_as_fraction, text)
        text = unicodedata.normalize("NFKC", text.translate(_VARIANTS)).translate(_VARIANTS)
    if "matrix" not in text and "array" not in text:
        text = _DOUBLED.sub(r"\\", text)
    return text.replace("\r\n", "\n").strip()


def math_spans(text: str) -> list[re.Match[str]]:
    """Text in `$...$` and its kin. The signs of `$5 and $6` are currency."""
    return list(_MATH_SPAN.finditer(text))


def unemphasized(text: str) -> str:
    return _BOLD.sub(r"\1", text)


def undressed(text: str) -> str:
    """The answer itself, on one line."""
    text = _MATH_SPAN.sub(lambda found: f" {found[found.lastindex or 0]} ", text)
    text = unemphasized(text)
    # A bold letter in a product is a vector, and the order of its factors matters.
    if _VECTOR_PRODUCT.search(text):
        text = text.replace(r"\mathbf", r"\vec")
    if "\\" in text or "{,}" in text:
        text = _SPACING.sub(lambda found: found[1] or " ", _SIZING.sub("", text))
        text = _TEXT.sub(
            lambda found: f" {found[1] or found[2] or ''} ", _FONT.sub(r" \1 ", _DEGREES.sub("°", text))
        )
        text = text.replace(r"\%", "%").replace(r"\$", "$")
    text = _ORDINAL.sub(r"\1", _unstopped(" ".join(text.split())))
    while wrapped := _WRAPPED.fullmatch(text):
        if wrapped[1] == "__":
            break
        text = _unstopped(wrapped[2].strip())
    return text


def _unstopped(text: str) -> str:
    return text if text.endswith("..") else text.removesuffix(".").rstrip()


def _as_fraction(found: re.Match[str]) -> str:
    top, bottom = unicodedata.normalize("NFKC", found[0]).split("\u2044")
    return rf"\frac{{{top}}}{{{bottom}}}"
