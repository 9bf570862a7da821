"""The question browser's data: an index to filter, and views that are compressed until opened."""

import gzip
import json
import random
from base64 import b64encode
from collections.abc import Mapping, Sequence
from itertools import accumulate

from sc_adapters.bench.pools import Pool
from sc_adapters.bench.questions import Question
from sc_adapters.bench.trials import Outcome, Trial
from sc_modules.core.pages import templates, visible
from sc_modules.core.report import Report

_VIEWS_A_BUNDLE = 16
# Of samples' text, which takes about half as many bytes in the page.
_MOST_CHARACTERS = 30_000_000


class Browser:
    def __init__(
        self, pools: Sequence[Pool], methods: Sequence[str], limit: int, max_samples: int, seed: int
    ) -> None:
        """Holds up to `limit` questions, chosen at random, and fewer if their samples are long."""
        questions = [question for pool in pools for question in pool.questions]
        drawn = random.Random(seed).sample(questions, min(limit, len(questions)))
        sizes = accumulate(_characters(question, max_samples) for question in drawn)
        self._wanted = {id(one) for one, size in zip(drawn, sizes, strict=True) if size <= _MOST_CHARACTERS}
        self._files = {pool.name: at for at, pool in enumerate(pools)}
        self._methods = {name: at for at, name in enumerate(methods)}
        self._index: list[dict[str, object]] = []
        self._views: list[str] = []
        self._bundles: list[str] = []

    def __len__(self) -> int:
        return len(self._index)

    def add(self, pool: Pool, trial: Trial, picks: Mapping[str, tuple[Outcome, Report]]) -> None:
        """`picks` are those of the first shuffle."""
        question = trial.question
        if id(question) not in self._wanted:
            return
        seen, right = trial.overview(max((outcome.samples for outcome, _ in picks.values()), default=1))
        answers = dict.fromkeys(value for sample in seen.samples for value in sample.answer.values())
        self._index.append(
            {
                "file": self._files[pool.name],
                "id": visible(question.id),
                "text": visible(question.text[:2000]),
                "answers": " ".join(one[:200] for one in (question.gold or "", *answers)),
                "doubtful": any(one.check and one.check.first_error is not None for one in seen.samples),
                "picks": {
                    self._methods[name]: [one.right, one.flagged, round(one.chance, 4)]
                    for name, (one, _) in picks.items()
                },
            }
        )
        view = templates(__package__).get_template("question.html")
        self._views.append(view.render(pool=pool, question=question, picks=picks, seen=seen, right=right))
        if len(self._views) == _VIEWS_A_BUNDLE:
            self._bundles.append(_packed(self._views))
            self._views = []

    def data(self) -> dict[str, object]:
        bundles = [*self._bundles, _packed(self._views)]
        return {"index": _packed(self._index), "bundles": bundles, "viewsInBundle": _VIEWS_A_BUNDLE}


def _characters(question: Question, max_samples: int) -> float:
    share_shown = min(1, max_samples / len(question.samples))
    return len(question.text) + share_shown * sum(len(one.rationale or "") for one in question.samples)


def _packed(value: object) -> str:
    return b64encode(gzip.compress(json.dumps(value).encode(), 6, mtime=0)).decode()
