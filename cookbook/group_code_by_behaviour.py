"""Vote on generated code by what it does on test inputs, not by how it is written.

This runs the model's code. A subprocess with a time limit is no sandbox: use a container for real work.
"""

import subprocess
import sys
import tempfile

import dspy

from sc_adapters.models import from_environment
from sc_modules import ByKey, SelfConsistent

TESTS = "print([median(xs) for xs in ([1], [3, 1, 2], [4, 1, 3, 2], [5, 5, 1, 9])])"


def behaviour(code: str) -> object:
    source = code.strip().removeprefix("```python").removesuffix("```")
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-I", "-c", f"{source}\n{TESTS}"]
        try:
            return subprocess.run(
                command, capture_output=True, check=True, timeout=5, cwd=folder, env={}
            ).stdout
        except subprocess.SubprocessError:
            # Broken programs must not agree with each other by being broken.
            return ("failed", code)


if __name__ == "__main__":
    dspy.configure(lm=from_environment())
    write = SelfConsistent(dspy.Predict("question -> answer"), compare=ByKey(behaviour), max_samples=8)
    result = write(question="Write a Python function median(xs). Reply with the code alone.")
    print(result.answer, result.consistency, sep="\n\n")
