import dspy
import pytest

from sc_modules import SelfConsistent, ToolGate
from sc_modules.sampling.parts import parts
from tests.support.agents import Bank, by_turn
from tests.support.programs import answering, ask, chain, program


def test_it_finds_what_dspy_finds_in_the_same_order():
    whole = program(None, a=[chain(), {"b": (Bank().agent(),), "c": "text"}], d=chain())
    whole.e = [whole, whole.d]
    theirs = whole.named_sub_modules(type_=(dspy.BaseModule, dspy.Tool))
    assert parts(whole) == [(path.replace("self", "program", 1), part) for path, part in theirs]


class Unread(dict):
    def items(self):
        raise AssertionError("A call's time must not grow with the history.")


@pytest.mark.parametrize(
    ("module", "lm"),
    [
        (SelfConsistent(chain()), answering("4")),
        (
            SelfConsistent(program(lambda self, question: self.a(question=question), a=chain())),
            answering("4"),
        ),
        (ToolGate(Bank().agent()), by_turn()),
    ],
)
def test_a_call_reads_no_history(module, lm):
    module.program.history.append(Unread())
    assert not ask(module, lm).hallucination
