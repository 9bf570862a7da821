import dspy
import pytest

from sc_modules import SelfConsistent, UnsupportedProgramError
from tests.support.programs import answering, chain, exactly, program


def pay(amount: int) -> str:
    """Pay."""
    return "paid"


def agent():
    return dspy.ReAct("question -> answer", [pay])


def compiled(module):
    module._compiled = True
    return module


@pytest.mark.parametrize(
    "make",
    [
        agent,
        lambda: dspy.RLM("question -> answer"),
        lambda: program(None, helpers={"a": [compiled(program(None, inner=agent()))]}),
        lambda: program(None, tools=[dspy.Tool(pay)]),
        lambda: program(None, choose=dspy.Predict("question -> calls: dspy.ToolCalls")),
    ],
)
def test_a_program_with_an_agent_is_refused(make):
    with pytest.raises(UnsupportedProgramError, match="repeat its side effects"):
        SelfConsistent(make())


@pytest.mark.parametrize(
    "act",
    [lambda tool: dspy.ReAct("question -> answer", [tool])(question="q"), lambda tool: dspy.Tool(tool)()],
)
def test_an_agent_made_while_running_is_stopped_before_it_acts(call, act):
    def send() -> None:
        """Send."""
        sent.append(1)

    def forward(self, question):
        try:
            act(send)
        except Exception:
            sent.append("caught")
        return self.solve(question=question)

    sent, lm = [], answering("A")
    with pytest.raises(UnsupportedProgramError, match="repeat its side effects"):
        call(exactly(3, program(forward, solve=chain())), lm)
    assert (sent, lm.requests) == ([], [])
