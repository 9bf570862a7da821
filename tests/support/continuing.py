"""Make a real model backtrack, whatever it writes."""

import dspy
from dspy.adapters.base import Prompt
from dspy.lm15 import Message

from sc_modules import Finding

STORY = "Describe a cat in three short sentences."


class SecondStepIsWrong:
    def verify(self, question, steps):
        return [Finding("refuted", "It is the second") if at == 1 else None for at in range(len(steps))]


class WholeReply(dspy.Adapter):
    """For a model too small to follow a format."""

    def format(self, signature, demos, inputs):
        return Prompt(system=None, messages=(Message.user(inputs["question"]),))

    def parse(self, signature, completion):
        return {"reasoning": completion.strip(), "answer": "cat"}


def assert_continued(result):
    finished = [cut for cut in result.consistency.backtracks if cut.outcome != "failed"]
    assert finished
    for cut in finished:
        first = cut.original.check.steps[0].text
        assert cut.continuation.rationale.startswith(first)
        assert not cut.continuation.rationale.removeprefix(first).lstrip().startswith(first)
    assert any(cut.continuation.rationale != cut.original.rationale for cut in finished)
