import json

import pytest

from sc_adapters.bench import bench
from sc_modules import Sample, vote
from tests.support.programs import answering, ask, exactly
from tests.support.recorded import HALL, SLIP, SOUND, measured, recorded, row


def outcome(path, method="fixed", **options):
    return measured(bench(path, method, **options))[method]


def notes(path):
    return " ".join(bench(path, "fixed").results.files[0].notes)


def with_report(report, **columns):
    return {"consistency": report.model_dump(mode="json"), **columns}


@pytest.mark.parametrize(
    ("line", "accuracy"),
    [
        (row("0.5", "1/2", "3", gold="\\frac{1}{2}"), 1),
        (row(4, 4.0, 5, gold=4), 1),
        (row(0, gold=0), 1),
        (row(False, gold="false"), 1),
        (row({"answer": {"a": [1]}}, gold={"a": [1]}), 1),
        (row("5", "5", "4"), 0),
        (row(None, "", "4"), 1),
        (row(None), 0),
        (row({"answer": "4", "correct": False}), 0),
        ({"samples": [{"answer": "x", "correct": True}]}, 1),
        ({"Gold ": "4", "Samples": [{"Answer": "4"}]}, 1),
        (row({"answer": "\ud83d", "text": "\ud83d"}, gold="\ud83d", id="\ud83d"), 1),
    ],
)
def test_samples_are_graded_by_their_mark_or_by_the_gold(tmp_path, line, accuracy):
    assert outcome(recorded(tmp_path, line))["accuracy"] == accuracy


@pytest.mark.parametrize(
    ("samples", "tokens", "said"),
    [
        ([{"answer": "4", "tokens": 10, "text": "x" * 70}], 10, "output only"),
        ([{"answer": "4", "text": "x" * 70}], 20, "estimated from the text for 1 of 1"),
        ([{"answer": "4", "tokens": 10}, "4"], 20, "1 of 2 samples have no length"),
        (["4"], None, "counted in samples"),
    ],
)
def test_a_length_that_wasnt_recorded_is_said_to_be_so(tmp_path, samples, tokens, said):
    path = recorded(tmp_path, row(*samples))
    assert outcome(path)["tokens"] == tokens
    assert said in notes(path)


def test_a_folder_is_its_files_gzipped_or_not_and_each_counts_once(tmp_path):
    first = recorded(tmp_path, row("4"), name="a.jsonl.gz")
    recorded(tmp_path, row("5"), row("5"), name="b.jsonl")
    (tmp_path / "README.md").write_text("Not samples")
    results = bench([tmp_path, first], "fixed").results
    assert [(table.name, table.questions) for table in results.tables] == [
        ("a.jsonl.gz", 1),
        ("b.jsonl", 2),
        ("All files", 3),
    ]
    assert results.overall.methods[0].accuracy.value == pytest.approx(1 / 3)


def test_a_byte_order_mark_and_blank_lines_change_nothing(tmp_path):
    path = tmp_path / "saved.jsonl"
    path.write_bytes(f"\ufeff{json.dumps(row('4'))}\r\n\r\n{json.dumps(row('5'))}".encode())
    assert outcome(path)["accuracy"] == 0.5


def test_a_modules_report_is_replayed_beside_a_gold_column(tmp_path):
    report = ask(exactly(3), answering("4", "4", "5")).consistency
    found = outcome(recorded(tmp_path, with_report(report, expected=4)), gold="expected")
    assert (found["accuracy"], found["samples"]) == (1, 3)
    assert found["tokens"] > sum(sample.output_tokens for sample in report.samples)


def test_a_refuted_sample_of_a_report_votes_again_for_a_baseline(tmp_path):
    report = vote([Sample.of(*one.values()) for one in (SLIP, SLIP, SOUND)], question=HALL)
    path = recorded(tmp_path, with_report(report, gold="1077", question=HALL))
    assert (outcome(path)["accuracy"], outcome(path, "default:effort=4")["accuracy"]) == (0, 1)


@pytest.mark.parametrize(("gold", "accuracy"), [({"size": 3, "tags": ["a"]}, 1), ({"size": 4}, 0)])
def test_an_answer_of_several_fields_is_graded_on_those_that_the_gold_has(tmp_path, gold, accuracy):
    report = vote([Sample({"size": 3, "tags": ["a"]})])
    assert outcome(recorded(tmp_path, with_report(report, gold=gold)))["accuracy"] == accuracy


def test_reports_that_stopped_early_are_said_to_bias_the_replay(tmp_path):
    lines = [with_report(vote(["4"] * size), gold="4") for size in (2, 6)]
    assert "biases a replay" in notes(recorded(tmp_path, *lines))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"gold": "4", "samples": ["4"', "isn't JSON"),
        (b'[{"gold": "4", "samples": ["4"]}]', "isn't a JSON object"),
        (b'{"gold": "caf\xe9", "samples": ["4"]}', "isn't UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"gold": "4", "answers": ["4"]}', "neither .* It has: gold, answers"),
        (b'{"label": "4", "samples": ["4"]}', "--gold. It has: label, samples"),
        (b'{"gold": " ", "samples": ["4"]}', '"gold" is blank'),
        (b'{"gold": "4", "samples": []}', "samples: List should have at least 1"),
        (b'{"gold": "4", "samples": "44"}', "samples: Input should be a valid list"),
        (b'{"gold": "4", "samples": ["4", {"text": "4"}]}', r"samples\[1\].answer: Field required"),
        (b'{"gold": "4", "samples": [{"answer": "4", "tokens": -1}]}', r"samples\[0\].tokens"),
        (b'{"gold": "4", "samples": [{"answer": "4", "mean_logprob": 0.9}]}', "mean_logprob"),
        (b'{"gold": "4", "consistency": {"version": 99}}', "consistency.version"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, line, cause):
    path = recorded(tmp_path, row("4"))
    path.write_bytes(path.read_bytes() + b"\n" + line)
    with pytest.raises(ValueError, match=f"samples.jsonl, line 3: .*{cause}"):
        bench(path)


def test_a_file_that_is_empty_cut_short_or_absent_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"has no \.jsonl"):
        bench(tmp_path)
    with pytest.raises(ValueError, match=r"absent\.jsonl: there is no such"):
        bench(tmp_path / "absent.jsonl")
    with pytest.raises(ValueError, match=r"samples\.jsonl: the file has no questions"):
        bench(recorded(tmp_path))
    path = recorded(tmp_path, row("4"), name="cut.jsonl.gz")
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match=r"cut\.jsonl\.gz: it can't be read"):
        bench(path)
