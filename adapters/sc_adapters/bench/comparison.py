"""Run every method on every question."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from tqdm import tqdm

from sc_adapters.bench.browser import Browser
from sc_adapters.bench.measuring import Ledger
from sc_adapters.bench.methods import Method, method_named, usual_names
from sc_adapters.bench.page import page
from sc_adapters.bench.pools import Pool, files_in, read_pool
from sc_adapters.bench.questions import Columns
from sc_adapters.bench.results import Results
from sc_adapters.bench.table import as_terminal_text
from sc_adapters.bench.trials import Trial
from sc_modules.catalogue import ComparerChoice, comparer_for
from sc_modules.core.answers import Comparer
from sc_modules.core.confidence import DEFAULT_THRESHOLD
from sc_modules.core.text import as_text, counted
from sc_modules.errors import MissingEvidenceError

_OF_ALL_FILES = (
    "Every question weighs the same, so big files and long samples dominate. "
    "A question in several files counts once for each, which narrows the intervals."
)


@dataclass(frozen=True, repr=False)
class Comparison:
    results: Results
    _browser: Browser

    def html(self) -> str:
        """One page that needs no other file and no network."""
        return page(self.results, self._browser)

    def __repr__(self) -> str:
        return as_terminal_text(self.results)


def bench(
    files: str | PathLike[str] | Iterable[str | PathLike[str]],
    methods: str | Sequence[str | Method] = (),
    *,
    max_samples: int = 40,
    min_confidence: float = DEFAULT_THRESHOLD,
    shuffles: int = 1,
    seed: int = 0,
    gold: str = "gold",
    question: str = "question",
    compare: ComparerChoice = None,
    browse: int = 5000,
    progress: bool = False,
) -> Comparison:
    """Compare `methods`, or the usual ones, on recorded samples. The options are in docs/bench.md."""
    if max_samples < 1 or shuffles < 1 or browse < 0:
        raise ValueError("max_samples and shuffles must be at least 1, and browse at least 0.")
    if not 0 <= min_confidence <= 1:
        raise ValueError("min_confidence must be from 0 to 1.")
    chosen = _methods([methods] if isinstance(methods, str) else methods, max_samples, min_confidence)
    comparer, columns = comparer_for(compare), Columns(gold, question)
    paths = files_in([files] if isinstance(files, str | PathLike) else files)
    pools = [
        read_pool(path, name, columns, comparer) for path, name in zip(paths, _names(paths), strict=True)
    ]
    if not chosen:
        recorded = {min(max_samples, _most_samples(pool)) for pool in pools}
        chosen = _methods(usual_names(recorded), max_samples, min_confidence)
    browser = Browser(pools, [method.name for method in chosen], browse, max_samples, seed)
    tables, together = [], Ledger(True, {method.name: [] for method in chosen})
    total, pause = sum(len(pool.questions) for pool in pools), 0.1 if sys.stderr.isatty() else 10
    with tqdm(total=total, unit=" questions", disable=not progress, delay=1, mininterval=pause) as bar:
        for pool in pools:
            ledger = _replayed(pool, chosen, comparer, shuffles, seed, browser, bar.update)
            tables.append(ledger.table(pool.name, pool.notes))
            together.add(ledger, pool.name)
    results = Results(
        max_samples=max_samples,
        min_confidence=min_confidence,
        shuffles=shuffles,
        seed=seed,
        files=tuple(tables),
        overall=together.table("All files", _on_all(pools)) if len(pools) > 1 else None,
    )
    return Comparison(results, browser)


def _methods(given: Sequence[str | Method], max_samples: int, min_confidence: float) -> list[Method]:
    methods = [
        method_named(one, max_samples, min_confidence) if isinstance(one, str) else one for one in given
    ]
    if twice := [name for name, times in Counter(one.name for one in methods).items() if times > 1]:
        raise ValueError(f"The method {twice[0]!r} is named twice.")
    return methods


def _names(paths: Sequence[Path]) -> list[str]:
    uses = Counter(path.name for path in paths)
    return [as_text(path.name if uses[path.name] == 1 else str(path)) for path in paths]


def _most_samples(pool: Pool) -> int:
    return max(len(question.samples) for question in pool.questions)


def _on_all(pools: Sequence[Pool]) -> list[str]:
    if lacking := sum(not pool.has_lengths for pool in pools):
        return [
            _OF_ALL_FILES,
            f"Cost is counted in samples: there are no lengths in {counted(lacking, 'file')}.",
        ]
    return [_OF_ALL_FILES, "Tokens are as each file counts or estimates them: see its notes."]


def _replayed(
    pool: Pool,
    methods: Sequence[Method],
    compare: Comparer,
    shuffles: int,
    seed: int,
    browser: Browser,
    advance: Callable[[], object],
) -> Ledger:
    ledger, most = Ledger(pool.has_lengths, {method.name: [] for method in methods}), _most_samples(pool)
    for method in methods:
        if (needed := method.policy.min_samples) > most:
            ledger.missing[method.name] = f"It needs {needed} samples, and no question has more than {most}."
    for question in pool.questions:
        trial, picks = Trial(question, compare, seed), {}
        for method in (one for one in methods if one.name not in ledger.missing):
            try:
                runs = [trial.run(method, shuffle) for shuffle in range(shuffles)]
            except MissingEvidenceError as error:
                ledger.missing[method.name] = f"Line {question.line}: {error}"
                continue
            ledger.outcomes[method.name].append([outcome for outcome, _ in runs])
            picks[method.name] = runs[0]
        ledger.errors.append(trial.error_of_one_sample())
        browser.add(pool, trial, picks)
        advance()
    return ledger
