"""The `selfconsistent` command."""

from sc_adapters.cli.main import main

__all__ = ["main"]
