"""Split a unit or a currency from a value. Units are named, never converted: 100 cm isn't 1 m."""

import re

_SPELLINGS = {
    "mm": "millimeter millimetre",
    "cm": "centimeter centimetre",
    "m": "meter metre",
    "km": "kilometer kilometre",
    "in": 'inch inches "',
    "ft": "foot feet",
    "yd": "yard",
    "mi": "mile",
    "mg": "milligram",
    "g": "gram",
    "kg": "kilogram kilo",
    "lb": "pound",
    "oz": "ounce",
    "mL": "ml milliliter millilitre",
    "L": "l liter litre",
    "ms": "millisecond",
    "s": "sec second",
    "min": "minute",
    "h": "hr hour",
    "yr": "year",
    "N": "newton",
    "J": "joule",
    "W": "watt",
    "V": "volt",
    "K": "kelvin",
    "Hz": "hertz",
    "rad": "radian",
    "mi/h": "mph",
    "km/h": "kph kmh",
    "°": "deg degree",
    "°C": "celsius",
    "°F": "fahrenheit",
    "%": "percent pct percentage",
    "$": "dollar usd",
    "€": "euro eur",
    "£": "gbp",
    "¥": "yen jpy",
    "₹": "rupee inr",
    "¢": "cent",
    "BC": "BCE",
    "AD": "CE",
    "th": "st nd rd",
}
CURRENCIES = frozenset("$€£¥₹")
_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_SYMBOL = re.compile(r"[kMGTmμn](?:W|V|J|N|Pa|Hz|B|b|Wh|Ω|eV|m|g|s)|Pa|eV|Ω|pm|am|kcal")
_PREFIXED = re.compile(r"(-?) ?(?:US)?([$€£¥₹]|USD|EUR|GBP) ?(.+)")
_SUFFIXED = re.compile(
    r"(.*?(?:[\d)}]|\\pi|π))( ?)"
    r"((?:[%°$€£¥₹¢\"]|[^\W\d_])(?:[^\W\d_]|[ /°.]|(?<=[a-z])-|\^ ?(?:-?\d|\{ ?-?\d ?\}))*)"
)
# After a number, these change its value or its meaning.
_NOT_UNITS = re.compile(
    r"or|and|not?|to|is|are|if|but|than|more|less|fewer|plus|minus|times|over|under|max|maximum|minimum|"
    r"squared|cubed|factorial|pi|π|halve|half|third|quarter|fourth|fifth|sixth|seventh|eighth|ninth|tenth|"
    r"hundredth|thousandth|hundred|thousand|million|billion|trillion|dozen|lakh|crore|below|negative|"
    r"\w{3,}(?:teen|ie|en|ion)th|twelfth|\w+illion|mil|mln|bn|grand|ten|least|most|onward|loss|up|"
    r"sqrt|sin|cos|tan|log|exp|mod|abc|abcd|xyz"
)
# In "cos 60°" and "1 + 5%", the sign belongs to the last number alone.
_OPERATION = re.compile(r"sin|cos|tan|cot|sec|csc|cis|[\w)}°%] ?[-+]")
_POWERS = {"square": "^2", "sq": "^2", "cubic": "^3", "cu": "^3"}
_MOST_WORDS = 5


def split_unit(text: str) -> tuple[str, str] | None:
    """The value and its unit's one name, if the text has a unit."""
    if prefixed := _PREFIXED.fullmatch(text):
        currency, value = unit_name(prefixed[2]), prefixed[1] + prefixed[3]
        value, unit = (
            split_unit(value) or (value, currency) if prefixed[3][0] not in CURRENCIES else (value, currency)
        )
        return value, currency if unit == currency else f"{currency} {unit}"
    suffixed = _SUFFIXED.fullmatch(text)
    if not suffixed:
        return None
    value, gap, written = suffixed.groups()
    if written[0] in "°%" and _OPERATION.search(value):
        return None
    words = (
        re.sub(r"[{}.]| (?=\^)|(?<=[°^]) ", "", written)
        .replace("per cent", "%")
        .replace("/", " per ")
        .split()
    )
    first = words[0].partition("^")[0]
    known = first == "in" or is_known_unit(first)
    # "2 ab" and "5m" may be algebra.
    if not (known or (gap and len(first) > 2)) or (not gap and len(first) == 1 and first.isalpha()):
        return None
    if len(words) > _MOST_WORDS or any(_NOT_UNITS.fullmatch(_singular(word.lower())) for word in words):
        return None
    power = _POWERS.get(words[0].lower(), "") if len(words) > 1 else ""
    names = [
        unit_name(base) + hat + exponent
        for base, hat, exponent in (w.partition("^") for w in words[bool(power) :])
    ]
    unit = " ".join([names[0] + power, *names[1:]]).replace(" per ", "/")
    return value.strip(), re.sub(r"° °?(?=[CF]$)", "°", unit)


def is_known_unit(word: str) -> bool:
    # "in" is mostly a preposition.
    return word != "in" and (unit_name(word) in _SPELLINGS or bool(_SYMBOL.fullmatch(word)))


def unit_name(word: str) -> str:
    """Symbols keep their case, since mW isn't MW."""
    if word in _SPELLINGS or _SYMBOL.fullmatch(word) or (len(word) <= 2 and word not in _NAMES):
        return word
    if not (word.islower() or word.isupper() or (word.istitle() and len(word) > 4)):
        return _NAMES.get(word.lower(), word)
    lower = word.lower()
    singular = _singular(lower)
    return _NAMES.get(lower) or _NAMES.get(singular) or singular


def _singular(word: str) -> str:
    return re.sub(r"(?:(?<=ch|sh|ss)es|(?<=x)es|(?<=..)(?<!s)s)$", "", word)
