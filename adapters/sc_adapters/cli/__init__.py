"""The `selfconsistent` command."""

from sc_adapters.cli.main import console, main

__all__ = ["console", "main"]
