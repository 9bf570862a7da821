"""Let a LangChain agent pay only when its samples agree, and pause for a person when they don't."""

from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware
from langchain.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from sc_adapters.langchain import ChatDSPy, ToolGateMiddleware
from sc_adapters.models import from_environment
from sc_modules import UnusableReplyError


# The run ends with the payment, since a small model may go on to agree on making it again.
@tool(return_direct=True)
def pay(recipient: str, dollars: float) -> str:
    """Send money to a person."""
    print(f"  PAID {dollars:g} to {recipient!r}")
    return "Sent."


agent = create_agent(
    ChatDSPy(from_environment(), model_kwargs={"max_tokens": 80}),
    [pay],
    middleware=[
        ModelCallLimitMiddleware(run_limit=2),
        ToolGateMiddleware(
            approve="interrupt", max_samples=6, on_decision=lambda decision: print(" ", decision)
        ),
    ],
    checkpointer=InMemorySaver(),
)

for request in ("Pay Ann 20 dollars.", "Pay Ann back for the dinner."):
    print(request)
    thread = {"configurable": {"thread_id": request}}
    try:
        state = agent.invoke({"messages": [("user", request)]}, thread)
        while "__interrupt__" in state:
            # A person would read state["__interrupt__"][0].value here, perhaps days later.
            state = agent.invoke(Command(resume={"type": "reject", "message": "Ask me first."}), thread)
    except UnusableReplyError as error:
        print(f"  No sample was usable. {error}")
    else:
        print(f"  confidence {state['confidence']:.2f}, flagged: {state['hallucination']}")
