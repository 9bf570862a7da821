"""The keys that several kinds of mathematical answer share."""

from collections import Counter
from collections.abc import Hashable, Sequence

from sc_modules.core.answers.maths.trees import Node


def list_key(items: Sequence[Hashable]) -> Hashable:
    """Solutions in any order. A list of one is its item."""
    return items[0] if len(items) == 1 else ("list", frozenset(Counter(items).items()))


def infinity(node: Node) -> int:
    """1 or -1 for an infinity of that sign, and otherwise 0."""
    if node[0] == "sign" and node[1] in "+-":
        return infinity(node[2]) * (1 if node[1] == "+" else -1)
    return int(node == ("symbol", "infty"))
