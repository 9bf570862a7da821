"""The expression that a question consists of."""

import re
from functools import lru_cache

from sc_modules.core.steps.exact.chains import Chain, chains, expression
from sc_modules.core.steps.exact.sides import Side

_ASKED = re.compile(
    r"(?:question: ?)?(?:(?:what is|what's|find|calculate|compute|evaluate|simplify|expand|"
    r"factor(?:i[sz]e)?|work out)(?: and simplify)?(?: the (?:value of|expression))?:? )?(.+?)[ =?.]{0,6}",
    re.I | re.S,
)
_TO_SOLVE = re.compile(
    r"(?:question: ?)?(?:solve|find all(?: real)? (?:solutions|roots) (?:of|to))"
    r"(?: the (?:equation|inequality))?(?: for \W?[a-z]\W?)?[:,]?\W*",
    re.I,
)
_LONGEST = 500


@lru_cache(maxsize=256)
def asked_expression(question: str) -> Side | None:
    """The 23 * 47 of "What is 23 * 47?"."""
    asked = _ASKED.fullmatch(question.strip()) if len(question) <= _LONGEST else None
    if not asked or re.search(
        r"(?<![\\A-Za-z])(?!times|plus|minus|divided|sqrt|multiplied)[a-z]{4}", asked[1]
    ):
        return None
    side = expression(asked[1])
    return side if side and not side.is_number and not side.is_name and "r" not in side.kinds else None


def asked_relation(question: str) -> Chain | None:
    """The equation or inequality of a question that says to solve it, and sets no other condition."""
    stated = chains(question) if len(question) <= _LONGEST else ()
    if len(stated) != 1 or not _TO_SOLVE.fullmatch(stated[0].before(_LONGEST)):
        return None
    return stated[0] if re.fullmatch(r"\W*(?:for \W?[a-z]\W*)?", stated[0].after(_LONGEST)) else None
