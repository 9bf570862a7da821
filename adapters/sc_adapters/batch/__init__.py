"""Put a file of rows through a program, resumably.

A `Source` streams rows from `tables` (under `headers`) or `records` (in `wrappers`). A `Flight` keeps a
`Task` busy with them: `Asking` a program, or checking `Recorded` rationales. An `Output` takes each result as
one of `lines`.
"""

from sc_adapters.batch.recorded import Recorded
from sc_adapters.batch.running import BatchOptions, BatchStoppedError, abatch, batch
from sc_adapters.batch.saved import load_program
from sc_adapters.batch.summary import Summary

__all__ = ["BatchOptions", "BatchStoppedError", "Recorded", "Summary", "abatch", "batch", "load_program"]
