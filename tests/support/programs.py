import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import dspy

from sc_modules import SelfConsistent
from sc_modules.testing import ScriptedLM

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def chain():
    return dspy.ChainOfThought("question -> answer", rationale_field_type=str)


def exactly(k, program=None, **options):
    return SelfConsistent(program or chain(), min_samples=k, max_samples=k, **options)


def says(answer):
    return {"reasoning": f"So it is {answer}.", "answer": answer}


def answering(*answers, **options):
    return ScriptedLM([says(one) if isinstance(one, str) else one for one in answers], **options)


def ask(module, lm, **inputs):
    with dspy.context(lm=lm):
        return module(**inputs or {"question": "q"})


def ask_async(module, lm, **inputs):
    with dspy.context(lm=lm):
        return asyncio.run(module.acall(**inputs or {"question": "q"}))


def votes(result):
    return [len(vote.samples) for vote in result.consistency.votes]


def failures(result):
    return [sample.failure.kind for sample in result.consistency.samples if sample.failure]


def program(forward, **parts):
    """A module with these attributes and this forward."""
    module = type("Program", (dspy.Module,), {"forward": forward})()
    vars(module).update(parts)
    return module


def in_parallel(module, questions):
    """Not dspy.Parallel: when several run at once, they race on tqdm's list of progress bars."""
    with ThreadPoolExecutor() as pool:
        futures = [pool.submit(copy_context().run, module, question=question) for question in questions]
    return [future.result() for future in futures]
