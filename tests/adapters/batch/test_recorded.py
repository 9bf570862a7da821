import json

import pytest

from sc_adapters.batch import Recorded
from sc_modules import Sample, vote
from tests.support.programs import answering
from tests.support.recorded import HALL, SLIP, SOUND


def checked(folder, *rows, **options):
    folder.write(json.dumps(rows), "in.json").run(lm := answering("4"), Recorded(**options))
    assert not lm.requests
    return folder.lines


def test_one_rationale_gets_its_first_wrong_step_and_is_never_trusted_alone(each_way):
    slip, sound, steps = checked(
        each_way,
        {"question": HALL, "Reasoning": SLIP["text"], "answer": "1067"},
        {"question": HALL, "rationale": SOUND["text"] + "\nThe answer is 1077."},
        {"steps": ["2 + 2 = 4", "4 * 3 = 13"]},
    )
    assert (slip["first_error"], slip["confidence"], slip["input_answer"]) == (0, 0, "1067")
    assert "1081" in slip["check"]["steps"][0]["reason"]
    assert (sound["first_error"], sound["answer"].strip("."), sound["hallucination"]) == (None, "1077", True)
    assert (steps["first_error"], steps["answer"], steps["hallucination"]) == (1, None, True)


def test_several_samples_get_the_vote(folder):
    samples = [SLIP, SLIP, SLIP, SOUND, SOUND]
    (line,) = checked(folder, {"question": HALL, "samples": samples})
    report = vote([Sample.of(one["answer"], one["text"]) for one in samples], question=HALL)
    assert (line["answer"], line["confidence"]) == ("1077", report.confidence)
    assert (line["first_error"], line["first_errors"]) == (None, [0, 0, 0, None, None])


@pytest.mark.parametrize("name", ["samples", "rationales"])
def test_a_cell_may_hold_whole_replies_as_json(folder, name):
    replies = json.dumps([f"{one['text']}\n#### {one['answer']}" for one in (SLIP, SOUND)]).replace('"', '""')
    folder.write(f'problem,{name}\n"{HALL}","{replies}"\n').run(program=Recorded())
    assert (folder.lines[0]["answer"], folder.lines[0]["first_errors"]) == ("1077", [0, None])


def test_a_list_as_pandas_writes_it_is_a_list_and_never_one_step(folder):
    cells = ["['2 + 2 = 4', '4 * 3 = 13']", "['2 + 2 = 4' '4 * 3 = 13']"]
    folder.write("\n".join(["steps", *cells])).run(program=Recorded())
    assert folder.column("first_error") == [1, None]
    assert "isn't JSON" in folder.lines[1]["error"]


def test_a_blank_column_gives_way_to_the_next(folder):
    folder.write('samples,rationale,answer\n,2 + 2 = 5,5\n"[4, 4]",,5\n').run(program=Recorded())
    assert (folder.column("answer"), folder.column("first_error")) == (["5", "4"], [0, None])


def test_the_threshold_is_the_users(folder):
    assert checked(folder, {"samples": ["4"] * 5}, min_confidence=0.999)[0]["hallucination"]
    with pytest.raises(ValueError, match="min_confidence"):
        Recorded(min_confidence=7)


def test_a_bad_row_fails_alone(folder):
    rows = [[], "4", [{"reply": "4"}], [{"answer": "4", "mean_logprob": 3}], [{"text": 5}], ["4", None]]
    lines = checked(folder, *({"samples": one} for one in rows))
    assert [line.get("error", "")[:11] for line in lines] == ["BadRowError"] * 5 + [""]
