"""Tells an agent when not to trust its model."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sc_modules.core.answers import equivalent
    from sc_modules.core.report import Report
    from sc_modules.errors import TokenCapError, UnsupportedProgramError, UnusableReplyError
    from sc_modules.programs.self_consistent import SelfConsistent

__all__ = [
    "Report",
    "SelfConsistent",
    "TokenCapError",
    "UnsupportedProgramError",
    "UnusableReplyError",
    "equivalent",
]

# Names load on first use, so that the core can be imported without DSPy.
_HOMES = {
    "Report": "core.report",
    "SelfConsistent": "programs.self_consistent",
    "TokenCapError": "errors",
    "UnsupportedProgramError": "errors",
    "UnusableReplyError": "errors",
    "equivalent": "core.answers",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
