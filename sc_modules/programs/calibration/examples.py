"""Check the examples, leave out those that are no new evidence, and split the rest."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

import dspy

from sc_modules.core.text import counted
from sc_modules.programs.calibration.digests import digest
from sc_modules.programs.checks import check_inputs

Examples: TypeAlias = dict[str, dspy.Example]
"""By a digest of their inputs."""


def independent(examples: Iterable[dspy.Example], program: Any) -> Examples:
    demos = [demo for _, one in program.named_sub_modules(type_=dspy.Predict) for demo in one.demos]
    shown: dict[tuple[str, ...], set[str]] = {}
    kept: dict[str, dspy.Example] = {}
    given = list(examples)
    for example in given:
        inputs = _inputs(example)
        check_inputs(program, (), inputs)
        if (names := tuple(inputs)) not in shown:
            shown[names] = {_gist({name: demo.get(name) for name in names}) for demo in demos}
        if (gist := _gist(inputs)) not in shown[names]:
            kept.setdefault(gist, example)
    if repeats := len(given) - len(kept):
        warnings.warn(
            f"Left out {counted(repeats, 'example')} with the same inputs as an earlier one or a demo.",
            stacklevel=3,
        )
    return {digest(_inputs(example)): example for example in kept.values()}


def split(
    examples: Examples, size: int, seed: int, fitted: Collection[str], tested: Collection[str]
) -> tuple[Examples, Examples]:
    """`size` examples to fit on, and the rest. Those that were sampled for a part before stay in it."""
    order = sorted(examples, key=lambda key: (key not in fitted, key in tested, digest([seed, key])))
    size = min(size, len(examples.keys() - tested))
    parts = (sorted(keys, key=lambda key: digest([seed, key])) for keys in (order[:size], order[size:]))
    fitting, test = ({key: examples[key] for key in keys} for keys in parts)
    return fitting, test


def _inputs(example: object) -> dict[str, Any]:
    if not isinstance(example, dspy.Example):
        raise TypeError(f"examples: each must be a dspy.Example, not {type(example).__name__}.")
    if not example._input_keys:
        raise ValueError("examples: say which fields are inputs, as in example.with_inputs('question').")
    return dict(example.inputs().items())


def _gist(inputs: Mapping[str, Any]) -> str:
    """Texts that differ only in case or spacing are one question."""
    return digest(
        {name: one.casefold().split() if isinstance(one, str) else one for name, one in inputs.items()}
    )
