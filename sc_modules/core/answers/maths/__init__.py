"""Mathematics, in LaTeX, Unicode or plain text. The text is parsed by a grammar, and is never run."""

from sc_modules.core.answers.maths.grammar import parse
from sc_modules.core.answers.maths.keys import list_key
from sc_modules.core.answers.maths.statements import read_maths
from sc_modules.core.answers.maths.trees import Node, subtrees

__all__ = ["Node", "list_key", "parse", "read_maths", "subtrees"]
