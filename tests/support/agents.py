"""A bank, an agent that uses it, and a model whose replies depend on the agent's turn."""

import re
from itertools import cycle

import dspy

from sc_modules.testing import ScriptedLM, calling


class Bank:
    def __init__(self):
        self.paid, self.searched = [], []

    def __deepcopy__(self, memo):
        return self

    def pay(self, to: str, amount: float, memo: str = "") -> str:
        """Send money."""
        self.paid.append((to, amount))
        return f"Sent {amount:g} to {to}."

    def search(self, query: str) -> str:
        """Look something up."""
        self.searched.append(query)
        return f"About {query}."

    def agent(self, max_iters=20):
        return dspy.ReAct("question -> answer", [self.pay, self.search], max_iters=max_iters)


def pay(amount=20, to="Ann", **more):
    return "pay", {"to": to, "amount": amount, **more}


def search(query="invoice"):
    return "search", {"query": query}


def submit(answer="done"):
    return "submit", {"answer": answer}


def prompt_of(request):
    texts = (getattr(part, "text", None) or str(part) for one in request.messages for part in one.parts)
    return "\n".join(texts)


def turn_of(request):
    """From 0. None is the last chance to submit."""
    latest = re.findall(r"Turn (\d+) of|(No turns remain)", prompt_of(request))[-1]
    return None if latest[1] else int(latest[0]) - 1


def by_turn(*turns, **options):
    """Each turn lists replies, given in rotation. A reply is a call, a list of calls or a script line."""
    replies = [cycle(turn) for turn in turns]

    def reply(request):
        turn = turn_of(request)
        line = submit() if turn is None or turn >= len(replies) else next(replies[turn])
        return (
            calling(line) if isinstance(line, tuple) else calling(*line) if isinstance(line, list) else line
        )

    return ScriptedLM(reply, **options)


def outcomes(result):
    return [one.outcome for one in result.consistency.decisions if not one.is_answer]
