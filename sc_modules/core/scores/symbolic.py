"""Scores for answers that are expressions. An answer that isn't one agrees with nothing."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations

from sc_modules.core.answers.maths import Node, subtrees
from sc_modules.core.answers.merging import merged
from sc_modules.core.answers.texts import read, syntax_tree
from sc_modules.core.scores.score import Score, lone_values, pair_share, pairs_within
from sc_modules.core.text import as_text
from sc_modules.core.voting import Tally
from sc_modules.errors import MissingEvidenceError

_SAME_OPERATION = {"factors": "*", "fraction": "/"}


@dataclass(frozen=True)
class SymbolicEquivalence:
    """The share of pairs that are algebraically equivalent (9, 14)."""

    name: str = "symbolic_equivalence"

    def score(self, tally: Tally) -> float:
        keys = Counter(merged([read(text) for text, _ in _expressions(self, tally)]))
        return pair_share(pairs_within(keys.values()), tally)


@dataclass(frozen=True)
class TreeSimilarity:
    """The mean over pairs of |T(a) & T(b)| / |T(a) | T(b)| (8, 15), where T is the set of subexpressions."""

    name: str = "tree_similarity"

    def score(self, tally: Tally) -> float:
        trees = Counter(_subexpressions(tree) for _, tree in _expressions(self, tally))
        across = sum(2 * trees[a] * trees[b] * _overlap(a, b) for a, b in combinations(trees, 2))
        return pair_share(pairs_within(trees.values()) + across, tally)


def tree_similarity(a: Node, b: Node) -> float:
    """|T(a) & T(b)| / |T(a) | T(b)| (8, 15), for one pair."""
    return _overlap(_subexpressions(a), _subexpressions(b))


def _subexpressions(tree: Node) -> frozenset[Node]:
    return frozenset(subtrees(_canonical(tree)))


def _overlap(a: frozenset[Node], b: frozenset[Node]) -> float:
    return len(a & b) / len(a | b)


def _expressions(score: Score, tally: Tally) -> list[tuple[str, Node]]:
    texts = [as_text(value) for value in lone_values(score, tally)]
    parsed = [(text, tree) for text in texts if (tree := syntax_tree(text))]
    if texts and not parsed:
        raise MissingEvidenceError(
            f"The score {score.name!r} needs answers that are mathematics, and none is."
        )
    return parsed


def _canonical(node: Node) -> Node:
    """Without brackets, the choice of notation, or the order of a sum's or product's parts."""
    if node[0] == "group":
        return _canonical(node[1])
    kind = _SAME_OPERATION.get(node[0], node[0])
    parts = [_canonical(part) if isinstance(part, tuple) else part for part in node[1:]]
    if kind in ("+", "*"):
        parts = sorted((one for part in parts for one in (part[1:] if part[0] == kind else [part])), key=repr)
    return (kind, *parts)
