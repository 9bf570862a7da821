"""The program that answers each task, and when two of its answers are one vote."""

import dspy

from sc_adapters.evaluation.problems import Task
from sc_adapters.evaluation.prompts import PROMPTS
from sc_adapters.evaluation.proof_grading import conclusions
from sc_modules.core.answers import ByField, ByKey, Comparer, SameAnswer


def comparer_for(task: Task) -> Comparer:
    """Proofs agree if they derive the same formulas. Neither comparer knows what is right."""
    if task == "proving":
        return ByField({"proof": ByKey(lambda proof: conclusions(proof) or proof)}, SameAnswer())
    return SameAnswer()


def program_for(task: Task) -> dspy.Module:
    instructions, examples = PROMPTS[task]
    if task == "proving":
        prove = dspy.Predict(dspy.make_signature("question -> proof", instructions))
        prove.demos = [dspy.Example(question=one.question, proof=one.work) for one in examples]
        return prove
    solve = dspy.ChainOfThought(
        dspy.make_signature("question -> answer", instructions), rationale_field_type=str
    )
    solve.predict.demos = [
        dspy.Example(question=one.question, reasoning=one.work, answer=one.answer) for one in examples
    ]
    return solve
