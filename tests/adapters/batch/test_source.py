import csv
import gzip
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sc_adapters.batch.columns import Wanted
from sc_adapters.batch.lines import as_written
from sc_adapters.batch.source import Source

ROWS = [{"id": "007", "question": "Café, or tea?"}, {"id": "NA", "question": "2; 3"}]
TABLE = 'id,question\n007,"Café, or tea?"\nNA,2; 3\n'
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def source(folder, content, name="in.csv", encoding=None, **chosen):
    return Source(folder.write(content, name).file, Wanted([("question",)], chosen=chosen), encoding)


def columns(*args, **options):
    return [row.columns for row in source(*args, **options).rows()]


def questions(*args, **options):
    return [row.inputs.get("question") for row in source(*args, **options).rows()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.CSV", TABLE.encode("utf-8-sig")),
        ("in.csv", TABLE.replace("\n", "\r\n").rstrip()),
        ("in.csv", TABLE.replace("\n", "\r")),
        ("in.csv", 'sep=;\nid;question\n007;Café, or tea?\n;\n  \nNA;"2; 3"\n'),
        ("in.txt", "id\tquestion\n007\tCafé, or tea?\nNA\t2; 3\n".encode("utf-16")),
        ("in.csv", '"id", "question"\n007, "Café, or tea?"\nNA, 2; 3\n'),
        ("in.csv", "Export of 2 May, by Ann\n,\n" + TABLE),
        ("in.csv", "Question,\n\n" + TABLE),
        ("in.csv", "Question, answer and notes\n" + TABLE),
        ("in.csv", "Exported by,Ann\n" + TABLE),
        ("in.csv", '"Quiz,\nof May",\n' + TABLE),
        ("in.csv", "\ufeff" + TABLE.replace("NA,", '\ufeff"id",question\nNA,')),
        ("in.jsonl", "".join(f"\ufeff{line}\n" for line in LINES.splitlines())),
        ("in.json", json.dumps({"authors": [{"id": 1}], "data": ROWS})),
        ("in.csv", TABLE.replace("\n", ",,\n")),
        ("in.csv", TABLE.replace("NA,", "id,question\nNA,")),
        ("in.csv", f"```csv\n{TABLE}```\n"),
        ("in.csv.gz", gzip.compress(TABLE.encode())),
        ("in.jsonl", f"\n{LINES}\n".replace("\n", "\r\n").encode("utf-8-sig")),
        ("in.jsonl", json.dumps(ROWS, indent=1)),
        ("in.json", LINES),
        ("in.json", json.dumps(ROWS).encode("utf-16")),
        ("in.json", json.dumps({"version": 1, "tags": ["a"], "data": ROWS}).encode("utf-8-sig")),
    ],
)
def test_a_file_as_people_save_it_gives_the_rows_of_a_clean_one(folder, name, content):
    assert columns(folder, content, name) == ROWS
    assert source(folder, content, name).contents().digest == source(folder, TABLE).contents().digest


@pytest.mark.parametrize("mark", [",", ";", "\t", "|"])
def test_a_file_of_one_column_is_never_split(folder, mark):
    asked = [f"If x is {at}{mark} what's 2x?" for at in range(3)]
    content = "\n".join([" Question ", *asked, '"Say ""a, b""', 'twice"'])
    assert questions(folder, content) == [*asked, 'Say "a, b"\ntwice']
    assert "one column" in source(folder, content).contents().notes[0]


def test_a_name_may_have_a_line_break_in_it(folder):
    assert columns(folder, 'question,"Right\nanswer"\na,4\n') == [{"question": "a", "Right\nanswer": "4"}]
    assert columns(folder, '"Row\nid";question\n7;a\n') == [{"Row\nid": "7", "question": "a"}]
    with pytest.raises(ValueError, match="line 3 has 3 cells"):
        columns(folder, 'question,"Right\nanswer"\na,4,5\n')


def test_a_cell_under_the_header_may_hold_an_inputs_name(folder):
    assert questions(folder, 'question,"kind, if known"\nWhy?,question\nSo.,claim\n') == ["Why?", "So."]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_byte_order_mark_outranks_the_encoding_that_is_named(folder, encoding):
    assert columns(folder, TABLE.encode("utf-8-sig"), encoding=encoding) == ROWS


def test_a_split_at_what_may_be_a_sentences_comma_is_said(folder):
    assert "line 3" in source(folder, "question,gold\na,4\nIf x is 2, what is 2x?\n").contents().notes[0]


def test_repeated_and_blank_names_lose_no_value(folder):
    assert columns(folder, ",question,a,a,a_2,\n0,q,1,2,3,4\n") == [
        {"column_1": "0", "question": "q", "a": "1", "a_2": "2", "a_2_2": "3", "column_6": "4"}
    ]
    for name in ("in.json", "in.jsonl"):
        assert columns(folder, '{"question": "q", "a": 1, "a": 2}', name) == [
            {"question": "q", "a": 1, "a_2": 2}
        ]


@pytest.mark.parametrize("name", ["in.json", "in.jsonl"])
def test_numbers_keep_their_digits_and_texts_their_characters(folder, name):
    line = '{"question": "q", "a": [1.10, 0.12345678901234567890123, 123456789012345678901234567890, 1E+400]}'
    assert questions(folder, r'{"question": "half \ud83d"}', name) == ["half \ud83d"]
    assert as_written(columns(folder, line, name)[0]) == line


def test_a_list_of_texts_is_a_list_of_questions(folder):
    assert questions(folder, '["a", "b"]', "in.json") == ["a", "b"]
    assert questions(folder, '{"name": "n", "questions": ["a", "b"]}', "in.json") == ["a", "b"]


def test_a_column_or_an_encoding_can_be_named(folder):
    assert questions(
        folder, "question;Le Problème\nno;é\n".encode("cp1252"), encoding="cp1252", question="le problème"
    ) == ["é"]
    assert questions(folder, "question,question\na,b\n", question="question_2") == ["b"]
    assert questions(folder, "question,question\na,b\n", question="question") == ["a"]


def test_cells_left_off_the_end_are_blank_and_that_is_said(folder):
    assert columns(folder, "question,note\na\nb\n") == [{"question": one, "note": ""} for one in "ab"]
    assert "line 2" in source(folder, "question,note\na\n").contents().notes[0]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("in.csv", "id,question\n1,a\n2,b, c\n", "line 3 has 3 cells.*quotation marks"),
        ("in.csv", "id,question,gold\n1,half\nand half,4\n", "line 3 .*line break"),
        ("in.csv", 'id,question\n1,"open\n2,b\n', "line 2: a cell starts with a quotation mark"),
        ("in.csv", "id,prompt\n1,a\n", "no column 'question'.*'prompt'.*--column question="),
        ("in.csv", "What is 2 + 2?\nAnd 3?\n", "no header"),
        ("in.csv", "question,question\na,b\n", "more than one column.*question_2"),
        ("in.csv", "Question,QUESTION\na,b\n", "more than one column"),
        ("in.csv", "question\né\n".encode("cp1252"), "--encoding cp1252"),
        ("in.csv", "question\n", "no rows"),
        ("in.json", "", "no rows"),
        ("in.xlsx", "", r"\.csv"),
        ("in.csv.gz", gzip.compress(TABLE.encode())[:-9], "ended"),
        ("in.jsonl", LINES + '{"question": \n', "line 3 isn't JSON"),
        ("in.jsonl", LINES + "4\n", "line 3 isn't an object"),
        ("in.jsonl", '{"prompt": "a"}', "no column 'question'"),
        ("in.jsonl", '{"question": ' + "[" * 5000, "nested"),
        ("in.json", '{"question": "q", "a": ' + "[" * 600 + "]" * 600 + ', "id": 1}', "nested"),
        ("in.json", '[{"question": ' + "1" * 5000 + "}]", "isn't JSON"),
        ("in.json", '{"id": {"0": 1, "1": 2}, "question": {"0": "a", "1": "b"}}', "whole columns"),
        ("in.json", '{"question": ["a", "b"]}', "whole columns"),
        ("in.json", '{"name": "Quiz", "question": ["a", "b"]}', "whole columns"),
        ("in.json", json.dumps({"question": "Quiz", "items": ROWS}), "rows may be its 'items'"),
        ("in.json", '{"columns": ["id", "question"], "data": [[1, "a"]]}', "no column 'question'"),
        ("in.json", json.dumps({"tags": ["x"], "data": {"rows": ROWS}}), "no column 'question'"),
        ("in.csv", "id,kind,text\n1,question,Why\n2,claim,So\n", "line 2 may be the header.*'text'"),
        ("in.csv", "kind,text\nclaim,So\nquestion,Why\nquestion,How\n", "line 3 may be the header"),
        ("in.jsonl", '["a", "4"]\n["b", "5"]', "one list"),
        ("in.json", json.dumps(ROWS)[:-1], "isn't JSON"),
        ("in.json", json.dumps({"train": ROWS, "test": ROWS}), "several lists.*'train', 'test'"),
    ],
)
def test_an_ambiguous_or_broken_file_is_refused_with_the_cause(folder, name, content, said):
    with pytest.raises(ValueError, match=said):
        source(folder, content, name).contents()


def test_a_file_that_changes_while_it_is_read_is_refused(folder):
    rows = source(folder, TABLE).rows()
    next(rows)
    folder.write(TABLE + "3,more\n")
    with pytest.raises(ValueError, match="changed"):
        next(rows)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text(" ,;|\t\"'\\\n#a7é").filter(str.strip), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.integers(1, 3),
)
def test_whatever_a_csv_writer_wrote_is_read_back(folder, texts, separator, width):
    names, content = ["question", "b", "c"][:width], io.StringIO()
    csv.writer(content, delimiter=separator).writerows([names, *([text] * width for text in texts)])
    assert columns(folder, content.getvalue()) == [dict.fromkeys(names, text) for text in texts]
