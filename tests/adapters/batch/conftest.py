import asyncio
import json

import dspy
import pytest

from sc_adapters.batch import abatch, batch
from tests.support.programs import answering, chain


class Folder:
    """An input file and its output."""

    def __init__(self, path):
        self.path, self.out = path, path / "out.jsonl"
        self.is_async = False

    def write(self, content, name="in.csv"):
        self.file = self.path / name
        self.file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def questions(self, count):
        return self.write("question\n" + "".join(f"q{at}.\n" for at in range(1, count + 1)))

    def run(self, lm=None, program=None, **options):
        with dspy.context(lm=lm or answering("4")):
            given = program or chain(), self.file, self.out
            return asyncio.run(abatch(*given, **options)) if self.is_async else batch(*given, **options)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.read_text().splitlines()]

    def column(self, name):
        return [line.get(name) for line in self.lines]


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture(params=["sync", "async"])
def each_way(folder, request):
    folder.is_async = request.param == "async"
    return folder
