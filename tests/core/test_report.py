import json
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from sc_modules import Report, Sample, vote


@given(
    st.lists(st.one_of(st.text(st.characters()), st.floats(), st.binary(), st.lists(st.none())), min_size=1)
)
def test_any_report_round_trips_and_prints_no_control_characters(answers):
    samples = [Sample({"a": answer}, rationale=f"{answer}\n2 + 2 = 5 {answer}") for answer in answers]
    report = vote([*samples, None])
    assert Report.model_validate_json(report.model_dump_json()) == report
    assert str(report).replace("\n", "").isprintable()


def test_a_report_reads_plainly():
    report = vote(
        [Sample.of("4", "2 + 2 = 4"), Sample.of("4", "2 * 2 = 4"), Sample.of("5", "2 + 2 = 5"), "6"]
    )
    verdict, why, *rest = str(report).splitlines()
    assert verdict == f"FLAGGED: confidence {report.confidence:.2f} is below 0.70"
    assert why.startswith("Why: 2 of 4 not for it (-")
    assert rest == [
        "Votes of 4 samples:",
        "    2  4",
        "    1  6",
        "    1  (no vote, refuted: Step 1: 2 + 2 is 4, not 5)",
        "Steps: 1 verified",
        "Stopped: max_samples. Cost: 0 requests in 0 waves, 0 + 0 tokens, 0.0 s",
    ]


def test_a_report_of_version_1_opens_whole():
    stored = (Path(__file__).parents[1] / "stored" / "report_version_1.json").read_text()
    report, old = Report.model_validate_json(stored), json.loads(stored)
    assert (report.answer, report.returned, report.backtracks) == ("4", 1, ())
    new = report.model_dump(mode="json")
    assert all(
        was.items() <= now.items() for was, now in zip(old.pop("samples"), new["samples"], strict=True)
    )
    assert old.pop("cost").items() <= new["cost"].items()
    assert (old | {"version": 2}).items() <= new.items()
