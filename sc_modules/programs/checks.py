"""Mistakes in how a program is wrapped or called, caught before any request where a signature shows them."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import dspy
from dspy.adapters.utils import annotation_allows_none

from sc_modules.core.answers import ByField
from sc_modules.core.answers.by_type import is_choice
from sc_modules.core.gating import Gate
from sc_modules.core.samples import Sample
from sc_modules.core.voting import count
from sc_modules.errors import UnsupportedProgramError
from sc_modules.programs.options import Options
from sc_modules.sampling.guard import holds_tools, is_single_predictor, refuse_unguardable
from sc_modules.sampling.parts import parts


def check_program(program: object, options: Options) -> None:
    if not isinstance(program, dspy.Module):
        given = f"the class {program.__name__}" if isinstance(program, type) else type(program).__name__
        raise TypeError(
            f"SelfConsistent wraps a DSPy module, such as dspy.Predict('question -> answer'), not {given}."
        )
    unanimous = count([Sample({"answer": 1081}, output_tokens=100)]).repeated(options.max_samples)
    best = options.estimator.estimate(unanimous).chance
    if options.max_samples > 1 and best < options.min_confidence:
        warnings.warn(
            f"Nearly every answer will be flagged: {options.max_samples} agreeing samples score "
            f"{best:.3f}, which is below min_confidence={options.min_confidence}. "
            "Raise max_samples, or lower min_confidence.",
            stacklevel=4,
        )
    refuse_unguardable(program)
    if holds_tools(program):
        check_agent_options(options)
    if signature := (program.signature if type(program) is dspy.ReAct else _signature(program)):
        check_outputs(signature.output_fields, options)
        check_sources(signature.fields, options)


def check_agent_options(options: Options) -> None:
    """Left to pass, these would seem to have checked an answer that they never saw."""
    unusable = {"second_view": options.second_view, "sources": options.sources, "verifiers": options.judge}
    if named := [name for name, value in unusable.items() if value]:
        raise UnsupportedProgramError(
            f"{named[0]}: this needs the whole program to be sampled, and one with tools is run once. "
            "Use it on a SelfConsistent around the stage that writes the answer."
        )


def check_gate(agent: dspy.Module, gate: Gate, options: Options) -> None:
    check_agent_options(options)
    if warning := gate.out_of_reach():
        warnings.warn(warning, stacklevel=4)
    found = [part for _, part in parts(agent)]
    reacts: list[Any] = [part for part in found if isinstance(part, dspy.ReAct)]
    if any(f"{options.prefix}decisions" in one.signature.output_fields for one in reacts if one is agent):
        raise UnsupportedProgramError("The agent has its own output named 'decisions'. Set prefix='sc_'.")
    # Of a program that holds no tool, nothing is known until it runs.
    if held := [str(part.name) for part in found if isinstance(part, dspy.Tool)]:
        names = list(dict.fromkeys(name for name in held if name != "submit" or not reacts))
        gate.check_names(names, is_complete=isinstance(agent, dspy.ReAct))
    for react in reacts:
        gate.check_arguments({name: one.as_function_tool().parameters for name, one in react.tools.items()})


def check_outputs(names: Collection[str], options: Options, written: Collection[str] = ()) -> None:
    """`written` are the outputs of the program's stages, which it may not return."""
    if taken := [name for name in options.verdict_names if name in names]:
        raise UnsupportedProgramError(
            f"The program has its own output named {taken[0]!r}. Rename ours with the prefix option: "
            "SelfConsistent(program, prefix='sc_') gives sc_confidence, sc_hallucination and sc_consistency."
        )
    compared = options.compare.comparers if isinstance(options.compare, ByField) else ()
    rationales = [name for name in options.rationale if name not in written]
    for option, named in (("fields", options.fields or ()), ("compare", compared), ("rationale", rationales)):
        if unknown := [name for name in named if name not in names]:
            raise ValueError(
                f"{option}: the program has no output {unknown[0]!r}. It has: {', '.join(names)}."
            )


def check_sources(names: Collection[str], options: Options) -> None:
    if unknown := [name for name in options.sources if name not in names]:
        raise ValueError(
            f"sources: the program has no input or output {unknown[0]!r}. It has: {', '.join(names)}."
        )


def check_inputs(program: dspy.Module, args: Sequence[Any], inputs: Mapping[str, Any]) -> None:
    """DSPy only warns of a missing input, and samples can agree on a question that they were never asked."""
    signature = _signature(program)
    if not signature or "signature" in inputs:
        return
    expected = signature.input_fields
    takes = f"The program takes, by keyword: {', '.join(expected)}."
    if args:
        raise TypeError(takes)
    for name, field in expected.items():
        if name not in inputs and field.is_required() and not annotation_allows_none(field.annotation):
            raise TypeError(f"The input {name!r} is missing. {takes}")


def only_chooses(program: dspy.Module) -> bool:
    """Whether its signature shows that the answer is one of a few."""
    outputs = signature.output_fields if (signature := _signature(program)) else {}
    answers = [field.annotation for name, field in outputs.items() if name != "reasoning"]
    return bool(answers) and all(kind is bool or is_choice(kind) for kind in answers)


def _signature(program: dspy.Module) -> Any:
    return getattr(program, "predict", program).signature if is_single_predictor(program) else None
