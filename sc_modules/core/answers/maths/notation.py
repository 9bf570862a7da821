"""Bring the many ways to write mathematics to the one that the grammar reads, and tell it from other text."""

import re

GREEK = [
    "alpha",
    "beta",
    "gamma",
    "delta",
    "epsilon",
    "zeta",
    "eta",
    "theta",
    "iota",
    "kappa",
    "lambda",
    "mu",
    "nu",
    "xi",
    "omicron",
    "pi",
    "rho",
    "varsigma",
    "sigma",
    "tau",
    "upsilon",
    "phi",
    "chi",
    "psi",
    "omega",
]
FUNCTIONS = [
    "arcsin",
    "arccos",
    "arctan",
    "sinh",
    "cosh",
    "tanh",
    "sin",
    "cos",
    "tan",
    "cot",
    "sec",
    "csc",
    "exp",
    "log",
    "ln",
    "lg",
    "abs",
    "floor",
    "ceil",
    "max",
    "min",
    "gcd",
    "lcm",
    "cis",
]

_CHARACTERS = str.maketrans(
    {chr(ord("\N{GREEK SMALL LETTER ALPHA}") + i): f"\\{name} " for i, name in enumerate(GREEK)}
    | dict.fromkeys("\u00d7·⋅\u2217", "*")
    | {"÷": "/", "√": r"\sqrt ", "∛": r"\sqrt[3]", "∞": r"\infty ", "⟨": "(", "⟩": ")", "…": r"\dots "}
)
_COMMANDS = {
    "*": "cdot times ast",
    "/": "div",
    "±": "pm",
    "∓": "mp",
    "≤": "le leq leqslant",
    "≥": "ge geq geqslant",
    "<": "lt",
    ">": "gt",
    "≠": "ne neq",
    "≈": "approx",
    "∈": "in",
    "\u222a": "cup",
    "∩": "cap",
    "\u2216": "setminus backslash",
    "∅": "emptyset varnothing",
    "(": "langle",
    ")": "rangle",
    "|": "mid vert lvert rvert",
    "⌊": "lfloor",
    "⌋": "rfloor",
    "⌈": "lceil",
    "⌉": "rceil",
    " or ": "lor vee",
    " and ": "land wedge",
    r"\frac ": "dfrac tfrac cfrac",
    r"\binom ": "dbinom tbinom",
    r"\phi ": "varphi",
    r"\epsilon ": "varepsilon",
    r"\dots ": "ldots cdots",
    r"\{": "lbrace",
    r"\}": "rbrace",
}
_REPLACEMENTS = {name: symbol for symbol, names in _COMMANDS.items() for name in names.split()}
_COMMAND = re.compile(r"\\\\|\\([A-Za-z]+)")
_BARE_NAME = re.compile(rf"(?<![A-Za-z\\])(sqrt|pi|theta|alpha|beta|{'|'.join(FUNCTIONS)})(?![A-Za-z])")
_TWO_LETTERS = re.compile("[a-z]{2}")
_SHORT_NAME = re.compile(r"(?<![A-Za-z\\])a(sin|cos|tan)(?=\()")
_LABEL = r"(^|[,;] ?|\band )([A-Z]{2,3}(?= ?=)|(?!and )[A-Za-z][a-z]{2,}(?: [a-z]+){0,2}) ?"
# Each applies only to text with its cue in it, which is far quicker to look for than its pattern.
_REWRITES = [
    (cue, re.compile(pattern), replacement)
    for cue, pattern, replacement in (
        ("**", r"\*\*", "^"),
        ("_", r"_ ?\{ *\\?([A-Za-z]{3,}) *\}", r"_«\1»"),
        ("<=", r"<=", "≤"),
        (">=", r">=", "≥"),
        ("!=", r"(?<= )!=|(?<=[a-z])!=(?! )", "≠"),
        ("+/-", r"\+/-", "±"),
        ("nf", r"(?<![\\\w])(?:[Ii]nfinity|inf)\b", r"\\infty "),
        ("oo", r"(?<![\\\w])oo\b", r"\\infty "),
        ("mathbb", r"\\mathbb ?\{? ?R ?\}?", r"(-\\infty,\\infty)"),
        ("\\", r"(\\frac|\\binom) *(\d) *(\d)", r"\1{\2}{\3}"),
        ("frac", r"(\\frac *\{[^{}]*\}) *(\d)", r"\1{\2}"),
        ("sqrt", r"\\sqrt *\[([^][]+)\]", r"\\root{\1}"),
        ("/", r"(?<![\d.^/,_])(\d+) (\d+)/(\d+)(?![\d.^])", r"\1\\frac{\2}{\3}"),
        ("x", r"(?<=\d) x (?=\d)|(?<=\d)x(?=10\^)", "*"),
        ("over", r"\{([^{}]+)\\over\b([^{}]+)\}", r"\\frac{\1}{\2}"),
        ("choose", r"\{([^{}]+)\\choose\b([^{}]+)\}", r"\\binom{\1}{\2}"),
        ("U", r"(?<=[)\]]) ?U ?(?=[(\[])", "\u222a"),
        ("log", r"\\log (2|10)(?=\()", r"\\log_{\1}"),
        ("bar", r"(?<=[\d.])\\bar\b", r"\\overline"),
        (
            "cases",
            r"\\begin\{cases\} ?([^&]*?) ?(?:\\\\ ?)?\\end\{cases\}",
            lambda m: m[1].replace("\\\\", ","),
        ),
        ("°", r"(\d+) ?° ?(\d+) ?'(?!')", r"(\1+\2/60)°"),
        (
            "overline",
            r"(\d*)\.(\d*)\\overline ?\{(\d+)\}",
            lambda m: f"({m[1] or 0}.{m[2]}0+{int(m[3])}/{'9' * len(m[3])}{'0' * len(m[2])})",
        ),
        ("begin", r"\\begin\{[pb]?matrix\}|[(\[] ?\\begin\{array\}\{[lcr ]*\}", "⟦"),
        ("end", r"(?:\\\\ *)?(?:\\end\{[pb]?matrix\}|\\end\{array\} ?[)\]])", "⟧"),
        ("{", r"\\?\{ ?[a-z] ?(?:∈ ?\(-\\infty,\\infty\) ?)?[|:]([^|]*?[<>≤≥≠][^|]*?)\\?\}$", r"\1"),
        ("angle", r"\\angle ?([A-Z]{1,3})\b", r"«angle \1»"),
        ("=", rf"{_LABEL}=", r"\1«\2»="),
        (":", rf"{_LABEL}:", r"\1«\2»="),
        ("and", r",? *\band\b", " ∧ "),
        ("or", r",? *\bor\b", " \u2228 "),
    )
]
_THOUSANDS = re.compile(r"(?<![\d,.])[1-9]\d{0,2}(?:,\d{3})+(?!\d|,\d)")
# Phone numbers, ranges, dates, codes and paths, which only look like arithmetic.
_IDENTIFIER = re.compile(
    r"[+(]?\d[\d.]*\)?(?:[ -]\(?\d+\)?)*-\d[\d.]*|\d+(?:/\d+){2,}|\d+\+|\d*[A-Z]{2,}\d*|[A-Za-z ,;]+"
    r"|(?=.*(?:[A-Z]{2}|[A-Z]-?\d|[a-z]{3}|[a-z]{2}-\d\d))[A-Za-z\d]+(?:-[A-Za-z\d]+)+"
    r"|[A-Za-z]+(?:/[A-Za-z]+)+(?<=[A-Za-z]{2})"
)
# Derivatives, transposes and inverses, whose letters don't multiply as numbers do.
_OPERATORS = re.compile(r"\{ ?d ?(?:\^\S+ ?)?[a-z]? ?\} ?\{ ?d ?[a-z]|\bd[a-z]?/d[a-z]|[A-Z]\^\{?(?:T|-1)")
_PHRASES = {"infinity": r"\infty", "all real numbers": r"\mathbb{R}", "{}": "∅"}
_PHRASES |= dict.fromkeys(("no solution", "no solutions", "empty set", "the empty set"), "∅")
_WORD = re.compile(r"\\[A-Za-z]+|«[^»]*»|_ ?\{[^{}]*\}|([A-Za-z]{3,})")
_ALGEBRA = re.compile(r"[\\^=]|\+ ?\d|\d ?\+|/\(")
_DEEPEST = 30


def standardized(text: str) -> str | None:
    """None for text that shouldn't be read as mathematics."""
    text = _PHRASES.get(text.lower(), text)
    text = text if text.isascii() else text.translate(_CHARACTERS)
    if _TWO_LETTERS.search(text):
        text = _BARE_NAME.sub(r"\\\1 ", _SHORT_NAME.sub(r"arc\1", text))
    if (len(text) > 1 and _IDENTIFIER.fullmatch(text)) or _OPERATORS.search(text):
        return None
    text = _COMMAND.sub(lambda found: _REPLACEMENTS.get(found[1], found[0]), text)
    for cue, pattern, replacement in _REWRITES:
        if cue in text:
            text = pattern.sub(replacement, text)
    if not re.search(r"[(\[]|\\\{", text):
        text = _THOUSANDS.sub(lambda found: found[0].replace(",", ""), text)
    # Letters multiply, so a word would equal its anagrams. Three in a row can be "mgh"; more are a word.
    words = [word for word in _WORD.findall(text) if word]
    if any(
        len(word) > 4 or not _ALGEBRA.search(text) or re.search("[aeiou].*[aeiou]", word) for word in words
    ):
        return None
    return _with_paired_bars(text) if len(text) <= _DEEPEST or _depth(text) <= _DEEPEST else None


def _depth(text: str) -> int:
    depth = deepest = 0
    for bracket in re.findall(r"[][(){}]", text):
        depth += 1 if bracket in "([{" else -1
        deepest = max(deepest, depth)
    return deepest


def _with_paired_bars(text: str) -> str:
    first, *pieces = text.split("|")
    depth = 0
    for piece in pieces:
        closes = depth and first.rstrip()[-1] not in "+-*/=<>(,⟪"
        depth += -1 if closes else 1
        first += ("⟫" if closes else "⟪") + piece
    return first
