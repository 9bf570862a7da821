"""A task whose questions say how the model answers them."""

import re
from collections import Counter
from threading import Lock

import dspy

from sc_modules import SelfConsistent, calibrate
from sc_modules.testing import ScriptedLM
from tests.support.programs import chain, says

# Twelve examples are enough for this risk, which keeps the tests quick.
RISK = 0.2


def examples(count, kind="easy", start=0):
    return [
        dspy.Example(question=f"{kind} {number}", answer="4").with_inputs("question")
        for number in range(start, start + count)
    ]


def exact(example, prediction, trace=None):
    return example.answer == prediction.answer


def model(otherwise=None, **options):
    """Right on "easy", always wrong on "tricky", and never twice the same on "hard"."""
    asked, lock = Counter(), Lock()

    def reply(request):
        kind, number = re.search(r"(\w+) (\d+)", request.messages[-1].text).groups()
        with lock:
            asked[f"{kind} {number}"] += 1
            answers = {"easy": "4", "tricky": "5", "hard": str(10 + asked[f"{kind} {number}"])}
        return says(answers[kind]) if kind in answers else otherwise(int(number))

    lm = ScriptedLM(reply, batches=True, **options)
    lm.asked = asked
    return lm


def module(program=None, **options):
    return SelfConsistent(program or chain(), **{"max_samples": 4, "check_steps": False} | options)


def calibrated(lm=None, given=None, target=None, metric=exact, **options):
    with dspy.context(lm=lm or model()):
        options = {"risk": RISK, "progress": False} | options
        return calibrate(target or module(), given or examples(16), metric, **options)
