"""What a gate asks of each tool's calls."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import Annotated

from pydantic import BaseModel, Field, field_validator

from sc_modules.core.answers import Comparer, SameAnswer
from sc_modules.core.calibration import Guarantee
from sc_modules.core.gating.arguments import Schema, has_argument
from sc_modules.core.gating.support import call_confidence

DEFAULT_CALL_THRESHOLD = 0.8
# The fewest that a coin flip seldom gets past: all six agree once in 32 times.
DEFAULT_FIRST_WAVE = 6
_NEAR = 0.85


class ToolRule(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """An argument inside another is named with a dot: `message.body`."""

    min_confidence: Annotated[float, Field(ge=0, le=1, strict=True)] | None = None
    """None is the gate's own."""
    read_only: Annotated[bool, Field(strict=True)] = False
    """Its best-supported call always runs, and is flagged if it is under the threshold."""
    free_text: Sequence[str] = ()
    """Arguments that are compared by meaning."""
    ignore: Sequence[str] = ()
    """Arguments that aren't compared."""

    @field_validator("free_text", "ignore", mode="before")
    @classmethod
    def _one_is_a_list_of_one(cls, names: object) -> object:
        return (names,) if isinstance(names, str) else names


@dataclass(frozen=True)
class Gate:
    rules: Mapping[str, ToolRule] = field(default_factory=dict)
    min_confidence: float = DEFAULT_CALL_THRESHOLD
    min_samples: int = DEFAULT_FIRST_WAVE
    max_samples: int = 16
    compare_text: Comparer = field(default_factory=SameAnswer)
    blocks: bool = True
    """If not, every tool is treated as read-only."""
    guarantees: Mapping[str, Guarantee] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.rules, Mapping) or not all(
            isinstance(name, str) and isinstance(rule, ToolRule) for name, rule in self.rules.items()
        ):
            raise TypeError("tools maps a tool's name to its rule: {'search': ToolRule(read_only=True)}.")

    def rule(self, tool: str) -> ToolRule:
        return self.rules.get(tool) or ToolRule()

    def threshold(self, tool: str) -> float:
        own = self.rule(tool).min_confidence
        return self.min_confidence if own is None else own

    def is_read_only(self, tool: str) -> bool:
        return self.rule(tool).read_only or not self.blocks

    def within(self, outer: "Gate") -> "Gate":
        """What a gate inside another asks: all that either has been told to."""
        rules = dict(self.rules)
        for name, theirs in outer.rules.items():
            stricter = max(self.threshold(name), outer.threshold(name))
            read_only = theirs.read_only and self.rule(name).read_only
            rules[name] = self.rule(name).model_copy(
                update={"min_confidence": stricter, "read_only": read_only}
            )
        return replace(self, rules=rules, min_confidence=max(self.min_confidence, outer.min_confidence))

    def out_of_reach(self) -> str | None:
        """A warning, if even `max_samples` agreeing samples can't meet one of the thresholds."""
        best = call_confidence(self.max_samples, 0)
        strictest = max([self.min_confidence, *map(self.threshold, self.rules)])
        if best < strictest < 1:
            return (
                f"Some calls can never pass: {self.max_samples} agreeing samples score {best:.3f}, which is "
                f"below min_confidence={strictest}. Raise max_samples, or lower min_confidence."
            )
        return None

    def check_names(self, tools: Collection[str], *, is_complete: bool = True) -> None:
        """A misspelt name would leave a tool under a laxer rule than the user meant.

        If the agent may have other tools, only a near miss of one with no rule is taken for a misspelling.
        """
        unruled = [name for name in tools if name not in self.rules]
        for name in self.rules:
            if name not in tools and (is_complete or any(_is_near(name, other) for other in unruled)):
                raise ValueError(f"tools: the agent has no tool {name!r}. It has: {', '.join(tools)}.")

    def check_arguments(self, schemas: Mapping[str, Schema]) -> None:
        for tool, schema in schemas.items():
            rule = self.rule(tool)
            if unknown := [one for one in (*rule.free_text, *rule.ignore) if not has_argument(schema, one)]:
                known = ", ".join(schema.get("properties", ())) or "none"
                raise ValueError(f"tools: {tool} has no argument {unknown[0]!r}. It has: {known}.")


def _is_near(name: str, other: str) -> bool:
    return SequenceMatcher(None, name.lower(), other.lower()).quick_ratio() >= _NEAR
