"""Replay recorded samples through the real loop, and compare methods on them. It needs no DSPy."""

from sc_adapters.bench.comparison import Comparison, bench
from sc_adapters.bench.methods import Method
from sc_adapters.bench.results import Results

__all__ = ["Comparison", "Method", "Results", "bench"]
