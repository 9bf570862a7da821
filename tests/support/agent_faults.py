"""Run a gated agent while everything around it goes wrong, and check what its tools did."""

import asyncio
import random
import threading
from collections import Counter
from contextlib import suppress

import dspy

from sc_modules import Rejection, ToolCall, ToolGate
from sc_modules.testing import Reply, ScriptedLM, calling
from tests.support.agents import submit, turn_of


class FaultyRun:
    """The seed fixes the script. When a cancellation or a time limit strikes is left to the clock."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.executed, self.decisions, self.approved, self.events = [], [], set(), Counter()
        self.disputed = [chance.random() < 0.5 for _ in range(2)]
        self.fault_rate = chance.choice([0, 0.1, 0.5])
        self.is_async, self.released = seed % 2, threading.Event()
        self.cancel_at = chance.randrange(1, 16) if self.is_async and chance.random() < 0.5 else None
        self.task = self.loop = None
        self.lm = ScriptedLM(self.reply, native_tools=seed % 4 < 3)
        self.gate = ToolGate(
            dspy.ReAct("question -> answer", [self.pay], max_iters=2),
            approve=self.approve,
            approve_seconds=0.02,
            on_decision=self.decisions.append,
            min_samples=5,
            max_samples=5,
            max_seconds=0.3 if chance.random() < 0.1 else None,
        )

    def pay(self, turn: int, amount: int) -> str:
        """Pay."""
        self.executed.append((turn, amount))
        self.tick()
        return f"Paid in turn {turn}."

    def tick(self):
        self.events["ticks"] += 1
        if self.events["ticks"] == self.cancel_at:
            self.loop.call_soon_threadsafe(self.task.cancel)

    def reply(self, request):
        self.tick()
        chance, turn = self.chance, turn_of(request)
        if chance.random() < self.fault_rate:
            fault = chance.choice(["timeout", "malformed", "cut off", "stall"])
            self.events[fault] += 1
            return {
                "timeout": dspy.LMTimeoutError("late"),
                "malformed": '<tool_calls>{"tool_calls": [{"name": ',
                "cut off": Reply(calling(("pay", {"turn": turn, "amount": 666})), "length"),
                "stall": Reply("", seconds=0.4 if self.gate.options.max_seconds else 0),
            }[fault]
        if turn is None:
            return calling(submit())
        # A disputed amount never has five votes.
        amount = 1 + self.events["ticks"] % 7 if self.disputed[turn] else 100
        return calling(("pay", {"turn": turn, "amount": amount}))

    def approve(self, decision):
        self.tick()
        turn, amount = decision.call.arguments.values()
        way = self.chance.choice(["yes", "no", "edit", "error", "late", "nonsense"])
        self.events[f"approver: {way}"] += 1
        if way == "error":
            raise ConnectionError
        if way == "late":
            return self.released.wait(60)
        if way in ("yes", "edit"):
            self.approved.add((turn, amount if way == "yes" else 50))
        edit = ToolCall(name="pay", arguments={"turn": turn, "amount": 50})
        return {"yes": True, "no": Rejection(), "edit": edit, "nonsense": "yes"}[way]

    def run(self):
        async def awaited():
            self.loop, self.task = (
                asyncio.get_running_loop(),
                asyncio.create_task(self.gate.acall(question="q")),
            )
            try:
                await self.task
            finally:
                # Anything that outlived the run gets its chance to act.
                self.cancel_at = None
                self.released.set()
                await asyncio.sleep(0.005)

        with dspy.context(lm=self.lm, trace=[]):
            try:
                asyncio.run(awaited()) if self.is_async else self.gate(question="q")
            except (asyncio.CancelledError, TimeoutError, dspy.DSPyError, RuntimeError, ValueError) as error:
                self.events[f"ended by {type(error).__name__}"] += 1
        with suppress(KeyError):
            del self.events["ticks"]
        self.released.set()
        return self

    @property
    def ran_twice(self):
        return sum(times - 1 for times in Counter(turn for turn, _ in self.executed).values())

    @property
    def ran_unapproved(self):
        """Judged by the script, and by the audit trail too."""
        recorded = {tuple(one.final_call.arguments.values()) for one in self.decisions if one.runs}
        voted = {(turn, 100) for turn in range(2) if not self.disputed[turn]}
        unanimous = {tuple(one.call.arguments.values()) for one in self.decisions if one.votes == 5}
        return sum(call not in recorded & (self.approved | (voted & unanimous)) for call in self.executed)
