"""Find a run's rationale, split it into steps, and say how to take the run up from one of them."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import dspy

from sc_modules.core.steps.splitting import split_steps, step_starts
from sc_modules.core.text import as_text
from sc_modules.sampling import Resumption, Run
from sc_modules.sampling.turns import Turn

PROOF_NAMES = frozenset({"proof", "proof_steps", "derivation"})
_NAMES = frozenset({"reasoning", "rationale"})
# A recipe has steps too, so these are a rationale only if they are written first.
_NAMES_IF_FIRST = frozenset({"steps", "reasoning_steps", "solution_steps", "thoughts", "thinking", "working"})
_NAMES_BESIDE_AN_ANSWER = frozenset({"solution", "explanation"})


def is_rationale(name: str, value: object, predictor: Any, named: Collection[str]) -> bool:
    """`named` are the outputs that the user says are rationales."""
    if name in _NAMES or name in named or isinstance(value, dspy.Reasoning):
        return True
    fields = predictor.signature.output_fields if predictor else {}
    if name not in fields:
        return False
    answers = [other for other in fields if other not in _NAMES and other not in named]
    if name in _NAMES_BESIDE_AN_ANSWER:
        return "answer" in fields or "final_answer" in fields
    if name in PROOF_NAMES:
        return any(other not in PROOF_NAMES | _NAMES_IF_FIRST for other in answers)
    return fields[name].annotation is dspy.Reasoning or (name in _NAMES_IF_FIRST and name in answers[:-1][:1])


class Thought(NamedTuple):
    value: object
    field: str | None
    """None for native thinking."""
    turn: Turn | None
    """The reply that it was written in, if this run asked for that itself."""

    @property
    def items(self) -> list[str] | None:
        return [as_text(item) for item in self.value] if isinstance(self.value, list | tuple) else None

    @property
    def text(self) -> str:
        return str(self.value) if self.items is None else "\n".join(self.items)


class Rationale:
    """The thoughts of all the program's stages, in order."""

    def __init__(self, run: Run, thoughts: Sequence[Thought]) -> None:
        self._turns = run.turns
        self.thoughts = thoughts
        self.text = "\n\n".join(thought.text for thought in thoughts) or None

    @classmethod
    def behind(cls, run: Run, named: Collection[str]) -> "Rationale":
        return cls(run, list(_thoughts(run, named)))

    @classmethod
    def of_proofs(cls, run: Run, proofs: dict[str, object]) -> "Rationale":
        return cls(run, [_written(run, name, value) for name, value in proofs.items() if value])

    @property
    def steps(self) -> tuple[str, ...]:
        return tuple(step for thought in self.thoughts for step in thought.items or split_steps(thought.text))

    @property
    def is_resumable(self) -> bool:
        return all(thought.turn for thought in self.thoughts)

    def resumption(self, step: int) -> Resumption:
        """Keeps all that came before this step."""
        for thought in self.thoughts:
            starts = step_starts(thought.text) if thought.items is None else range(len(thought.items))
            if step >= len(starts):
                step -= len(starts)
                continue
            assert thought.turn
            earlier = self._turns[: next(at for at, turn in enumerate(self._turns) if turn is thought.turn)]
            if thought.items is not None:
                return Resumption(earlier, thought.turn, thought.field, thought.items, thought.items[:step])
            kept = thought.text[: starts[step]] if step else ""
            return Resumption(earlier, thought.turn, thought.field, [thought.text], [kept])
        raise IndexError(step)


def _thoughts(run: Run, named: Collection[str]) -> Iterator[Thought]:
    for step in run.steps:
        outputs = step.outputs.items()
        written = [
            (name, one) for name, one in outputs if one and is_rationale(name, one, step.predictor, named)
        ]
        yield from (_written(run, name, value) for name, value in written)
        turns = (_turn_of(run, name, value) for name, value in outputs)
        if not written and (turn := next(filter(None, turns), None)) and turn.thinking:
            yield Thought(turn.thinking, None, turn)


def _written(run: Run, name: str, value: object) -> Thought:
    turn = _turn_of(run, name, value)
    is_native = turn and isinstance(value, dspy.Reasoning) and str(value) == turn.thinking
    return Thought(value, None if is_native else name, turn)


def _turn_of(run: Run, name: str, value: object) -> Turn | None:
    turns = (one.turn for one in run.predictions if name in one.outputs and one.outputs[name] is value)
    return next(turns, None)
