"""Group the samples that have a vote, and rank the groups."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Protocol, runtime_checkable

from sc_modules.core.answers import AnswerKey, answer_key
from sc_modules.core.samples import Sample
from sc_modules.core.text import as_text
from sc_modules.core.voting.majority import Majority


@runtime_checkable
class Voter(Protocol):
    def weigh(self, samples: Sequence[Sample]) -> Sequence[float]:
        """One weight of zero or more for each sample. Failed samples aren't shown."""


@dataclass(frozen=True)
class Group:
    members: tuple[int, ...]
    """Positions in `Tally.samples`. The first speaks for the group."""
    weight: float


@dataclass(frozen=True)
class Tally:
    samples: tuple[Sample, ...]
    """Every sample drawn, failed ones too."""
    groups: tuple[Group, ...]
    """The winner first."""
    agreement: Mapping[str, float]
    """For each field, the share of all samples that gave the winner's value."""

    @property
    def votes(self) -> int:
        return sum(len(group.members) for group in self.groups)


def count(samples: Sequence[Sample], voter: Voter | None = None, key: AnswerKey = answer_key) -> Tally:
    """Samples are in one group when all their fields agree. The order of the samples decides nothing."""
    keys = {
        position: {name: key(value) for name, value in sample.answer.items()}
        for position, sample in enumerate(samples)
        if sample.failure is None
    }
    if not keys:
        return Tally(tuple(samples), (), {})
    weights = dict(zip(keys, _weigh(voter or Majority(), [samples[at] for at in keys]), strict=True))
    members: defaultdict[Hashable, list[int]] = defaultdict(list)
    for position, fields in keys.items():
        members[frozenset(fields.items())].append(position)
    spellings = {position: as_text(samples[position].answer) for position in keys}
    usage = Counter(spellings.values())

    def merit(position: int) -> tuple[float, ...]:
        logprob = samples[position].mean_logprob
        # The checksum is a tie-break that depends on neither arrival nor the alphabet.
        checksum = zlib.crc32(spellings[position].encode())
        return (
            weights[position],
            usage[spellings[position]],
            -math.inf if logprob is None else logprob,
            checksum,
        )

    def standing(group: Group) -> tuple[float, ...]:
        known = [p for at in group.members if (p := samples[at].mean_logprob) is not None]
        return group.weight, fmean(known) if known else -math.inf, merit(group.members[0])[-1]

    groups = [
        Group(tuple(sorted(positions, key=merit, reverse=True)), math.fsum(weights[at] for at in positions))
        for positions in members.values()
    ]
    groups.sort(key=standing, reverse=True)
    agreement = {
        name: sum(name in fields and fields[name] == value for fields in keys.values()) / len(samples)
        for name, value in keys[groups[0].members[0]].items()
    }
    return Tally(tuple(samples), tuple(groups), agreement)


def _weigh(voter: Voter, samples: Sequence[Sample]) -> list[float]:
    weights = [float(weight) for weight in voter.weigh(samples)]
    if len(weights) != len(samples) or not all(0 <= weight < math.inf for weight in weights):
        raise ValueError(f"{type(voter).__name__}.weigh must return one finite weight >= 0 for each sample.")
    return weights
