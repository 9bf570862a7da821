"""Worked examples for the plain `question -> answer` chain of thought.

Left to itself, a small model restates the question as its reasoning and answers in a sentence, which leaves
no steps to check and no two answers alike. A program with instructions, descriptions, types or demos of its
own has said what it wants, and gets no examples.
"""

from collections.abc import Sequence
from dataclasses import replace

from dspy.lm15 import Message, Request

from sc_adapters.local.forms import Blank

_PLAIN_FIELDS = (
    "Your input fields are:\n1. `question` (str):\n"
    "Your output fields are:\n1. `reasoning` (str): \n2. `answer` (str):\n"
)
_PLAIN_INSTRUCTIONS = "Given the fields `question`, produce the fields `answer`."
_EXAMPLES = (
    (
        "Which is longer, the Nile or the Thames?",
        "The Nile is about 6650 km long.\nThe Thames is about 350 km long.\nSo the Nile is longer.",
        "The Nile",
    ),
    (
        "A shelf holds 4 rows of 6 jars and 2 books. Then 9 jars are sold. How many jars are left?",
        "The question asks for the jars that are left, so the books don't matter.\n"
        "At first there are 4 * 6 = 24 jars.\nAfter the sale there are 24 - 9 = 15 jars.",
        "15",
    ),
)


def with_examples(request: Request, form: Sequence[Blank]) -> Request:
    system = request.system if isinstance(request.system, str) else ""
    plain = system.startswith(_PLAIN_FIELDS) and system.endswith(f"  {_PLAIN_INSTRUCTIONS}")
    if not plain or len(form) != 2 or sum(turn.role == "user" for turn in request.messages) != 1:
        return request
    turns = []
    for question, *values in _EXAMPLES:
        asked = form[0].opening.replace("reasoning", "question") + question
        asked += form[0].closing.replace("reasoning", "question")
        reply = (blank.opening + value + blank.closing for blank, value in zip(form, values, strict=True))
        turns += [Message.user(asked), Message.assistant("".join(reply))]
    return replace(request, messages=(*turns, *request.messages))
