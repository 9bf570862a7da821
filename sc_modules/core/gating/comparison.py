"""When two calls are the same call."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from sc_modules.core.answers import Field
from sc_modules.core.answers.records import exact_key
from sc_modules.core.gating.arguments import Place, Schema, is_within, leaves, name_of
from sc_modules.core.gating.decisions import ToolCall
from sc_modules.core.gating.rules import Gate


class Gist(NamedTuple):
    """All of a call that is compared."""

    tool: str
    values: frozenset[tuple[Place, Hashable]]

    def argument(self, name: str) -> frozenset[tuple[Place, Hashable]]:
        return frozenset(one for one in self.values if name_of(one[0]) == name)


def gists(calls: Sequence[ToolCall], gate: Gate, schemas: Mapping[str, Schema]) -> list[Gist]:
    """Free text is grouped among these calls, so gists can be compared only with each other."""
    values: list[dict[Place, Hashable]] = [{} for _ in calls]
    texts: defaultdict[tuple[str, Place], dict[int, str]] = defaultdict(dict)
    for at, call in enumerate(calls):
        rule = gate.rule(call.name)
        for place, value in leaves(call.arguments, schemas.get(call.name, {})).items():
            if any(is_within(place, name) for name in rule.ignore):
                continue
            if isinstance(value, str) and any(is_within(place, name) for name in rule.free_text):
                texts[call.name, place][at] = value
            else:
                values[at][place] = value if isinstance(value, type) else exact_key(value)
    for (_, place), written in texts.items():
        labels = gate.compare_text.group(list(written.values()), Field("text")).labels
        for at, label in zip(written, labels, strict=True):
            values[at][place] = (str, label)
    return [Gist(call.name, frozenset(own.items())) for call, own in zip(calls, values, strict=True)]


def disputed(rivals: Iterable[Gist]) -> list[str]:
    """The arguments on which calls to one tool differ."""
    values = [gist.values for gist in rivals]
    differing = frozenset().union(*values) - frozenset.intersection(*values) if values else frozenset()
    return sorted({name_of(place) for place, _ in differing})
