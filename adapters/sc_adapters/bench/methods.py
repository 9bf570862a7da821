"""Methods by their short names: [VOTER+]RULE[:SETTINGS]."""

from collections.abc import Set
from dataclasses import dataclass, fields
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from sc_modules.catalogue import DEFAULT_RULE, DEFAULT_VOTER, RULES, VOTERS, rule_for, voter_for
from sc_modules.core.confidence import VoteShare, default_model
from sc_modules.core.policy import DEFAULT_MIN_SAMPLES, Policy
from sc_modules.core.stopping import Fixed, StoppingRule
from sc_modules.core.voting import Voter

_VOTERS_OF_STEPS = {"structured", "structured_weights"}
_SIZES = (1, 3, 5, 10, 20, 40)
_EFFORTS = (0.5, 2, 4)
_NUMBERS = TypeAdapter(dict[str, Annotated[float, Field(gt=0, le=1e6)]])


@dataclass(frozen=True)
class Method:
    name: str
    """Methods whose names are the same up to a colon form one curve."""
    policy: Policy
    voter: Voter
    checks_steps: bool = True


def usual_names(recorded: Set[int]) -> list[str]:
    """The default and the baselines, for files that offer these numbers of samples a question."""
    most = max(recorded)
    return [
        "default",
        *(f"default:effort={effort}" for effort in _EFFORTS),
        *(f"fixed:{size}" for size in _SIZES if size < most),
        f"fixed:{most}" if len(recorded) == 1 else "fixed",
        "adaptive_consistency",
        "esc",
        "consol",
    ]


def method_named(name: str, max_samples: int, min_confidence: float) -> Method:
    try:
        return _method("".join(name.lower().split()), max_samples, min_confidence)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = ": ".join([*map(str, problem["loc"]), problem["msg"].removeprefix("Value error, ")])
    except ValueError as error:
        cause = str(error)
    raise ValueError(f"The method {name!r}: {cause}")


def _method(name: str, max_samples: int, min_confidence: float) -> Method:
    head, _, tail = name.partition(":")
    *voters, rule_name = head.split("+")
    if rule_name in VOTERS:
        voters, rule_name = [*voters, rule_name], "fixed"
    if rule_name != "default" and rule_name not in RULES:
        raise ValueError(
            f"it must end in default or a rule ({', '.join(RULES)}), or be a voter ({', '.join(VOTERS)})."
        )
    is_default = rule_name == "default"
    rule: Any = rule_for(DEFAULT_RULE if is_default else rule_name)
    settings = _settings(tail, [*(one.name for one in fields(rule)), "max_samples", "min_confidence"])
    is_sized = isinstance(rule, Fixed) and "max_samples" in settings
    most, threshold = settings.pop("max_samples", max_samples), settings.pop("min_confidence", min_confidence)
    if most != int(most) or most > max_samples:
        raise ValueError(f"its samples must be a whole number up to --max-samples, which is {max_samples}.")
    if threshold > 1:
        raise ValueError("min_confidence must be at most 1.")
    stop: StoppingRule = TypeAdapter(type(rule)).validate_python(settings)
    if is_default:
        policy = Policy(
            min(DEFAULT_MIN_SAMPLES, int(most)), int(most), threshold, stop, None, default_model()
        )
        return Method(name, policy, voter_for(voters or DEFAULT_VOTER))
    # A size that was asked for is a least size too, so that a file with fewer samples is reported.
    policy = Policy(int(most) if is_sized else 1, int(most), threshold, stop, None, VoteShare())
    return Method(name, policy, voter_for(voters or "majority"), bool(_VOTERS_OF_STEPS.intersection(voters)))


def _settings(text: str, known: list[str]) -> dict[str, float]:
    """A number with no name is the first of `known`."""
    settings = {}
    for setting in filter(None, text.split(",")):
        key, _, value = setting.rpartition("=")
        if (key := key or known[0]) not in known:
            raise ValueError(f"it has no setting {key!r}. It has: {', '.join(known)}.")
        settings[key] = value
    return _NUMBERS.validate_python(settings)
