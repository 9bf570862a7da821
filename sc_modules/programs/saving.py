"""The saved form of a wrapped program."""

from typing import Any

FORMAT = 1
_MARK = "sc_modules_format"


def wrap(program_state: dict[str, Any]) -> dict[str, Any]:
    return {_MARK: FORMAT, "program": program_state}


def unwrap(state: dict[str, Any]) -> dict[str, Any]:
    """The program's state. One that was saved without the wrapper loads too."""
    if _MARK not in state:
        return state
    if state[_MARK] != FORMAT:
        raise ValueError(f"This program was saved in format {state[_MARK]!r}. Upgrade sc-modules to load it.")
    program_state: dict[str, Any] = state["program"]
    return program_state
