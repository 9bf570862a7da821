"""Each method as a function from a server's address to one that answers a question, blocking or async."""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import cache, partial

import dspy
import its_hub
from langchain_openai import ChatOpenAI
from uqlm import BlackBoxUQ

from benchmarks.peer_questions import MOST_SAMPLES
from benchmarks.tasks import program
from sc_modules import SelfConsistent

Solver = Callable[[str], str | Awaitable[str]]

_INSTRUCTION = 'Reason step by step, and end with a line "Answer: " and your answer.'
_NOTATION = re.compile(r"\s|\$|\\left|\\right|\\[,!]|(?<=\\)[dt](?=frac)")
_ENOUGH_AGREEING = 3
_POOLED_REQUESTS = 96
"""Still six a slot. With hundreds in flight, a run through the OpenAI client has hung."""


def _normalized(answer: str) -> str | None:
    """For every peer. The default of `dspy.majority` deletes the answer "A", and minus signs."""
    return _NOTATION.sub("", answer).lower() or None


def _answer_in(reply: str) -> str:
    return reply.rpartition("\nAnswer:")[2].strip()


def _program(url: str, engine: str) -> dspy.Module:
    dspy.configure(lm=dspy.LM("hosted_vllm/m", api_base=url, engine=engine, temperature=0.7, cache=False))
    return program()


def ours(url: str) -> Solver:
    solve = SelfConsistent(_program(url, "litellm"))
    return lambda question: solve(question=question).answer


def ours_async(url: str) -> Solver:
    solve = SelfConsistent(_program(url, "litellm"))

    async def answer(question: str) -> str:
        return (await solve.acall(question=question)).answer

    return answer


def majority(samples: int, url: str) -> Solver:
    """Concurrent calls through DSPy's own, lighter client. With `n`, DSPy would send them in turn."""
    solve = _program(url, "lm15")

    async def answer(question: str) -> str:
        predictions = await asyncio.gather(*(solve.acall(question=question) for _ in range(samples)))
        return dspy.majority(predictions, normalize=_normalized, field="answer").answer

    return answer


def best_of_n(samples: int, url: str) -> Solver:
    """The reward is how many attempts have given the answer so far, so it votes, and stops early."""
    solve = _program(url, "lm15")

    def answer(question: str) -> str:
        seen = Counter[str | None]()

        def reward(_: dict, prediction: dspy.Prediction) -> float:
            seen[key := _normalized(prediction.answer)] += 1
            return seen[key] if key else 0

        return dspy.BestOfN(solve, samples, reward, threshold=_ENOUGH_AGREEING)(question=question).answer

    return answer


def uqlm(samples: int, url: str) -> Solver:
    """Its fastest scorer. Choosing an answer would load an entailment model, so we take the commonest."""
    model = ChatOpenAI(model="m", base_url=url, api_key="none", temperature=0.7, timeout=120)
    places = asyncio.Semaphore(_POOLED_REQUESTS // samples)

    async def answer(question: str) -> str:
        # A scorer keeps its call's state, so concurrent calls can't share one.
        scorer = BlackBoxUQ(model, ["exact_match"], postprocessor=_answer_in, system_prompt=_INSTRUCTION)
        async with places:
            data = (await scorer.generate_and_score([question], samples - 1, show_progress_bars=False)).data
        answers = [{"answer": one} for one in (*data["responses"], *data["sampled_responses"][0])]
        return dspy.majority(answers, normalize=_normalized).answer

    return answer


@cache
def _its_model(url: str) -> its_hub.OpenAICompatibleLanguageModel:
    """Kept, with its connections, until the process ends."""
    return its_hub.OpenAICompatibleLanguageModel(url, "none", "m", _INSTRUCTION, temperature=0.7)


def its(algorithm: type[its_hub.SelfConsistency], samples: int, url: str) -> Solver:
    """Without its cap on concurrency, which takes a thread for each request that waits."""
    vote = algorithm(
        # Blank answers mustn't agree with each other.
        consistency_space_projection_func=lambda reply: _normalized(_answer_in(reply)) or object(),
        orchestrator=its_hub.LMOrchestrator(max_concurrency=-1),
    )

    async def answer(question: str) -> str:
        return _answer_in((await vote.ainfer(_its_model(url), question, samples))["content"])

    return answer


OURS = {"SelfConsistent, async": ours_async, "SelfConsistent, blocking": ours}
PEERS = {
    f"{name}, {samples}": partial(method, samples)
    for name, method in {
        "dspy.majority": majority,
        "dspy.BestOfN": best_of_n,
        "uqlm": uqlm,
        "its-hub": partial(its, its_hub.SelfConsistency),
        "its-hub Adaptive": partial(its, its_hub.AdaptiveSelfConsistency),
        "its-hub Beta": partial(its, its_hub.BetaSelfConsistency),
    }.items()
    for samples in (5, MOST_SAMPLES)
}
