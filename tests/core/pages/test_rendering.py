import re
from html import unescape

from sc_modules import Sample, vote
from sc_modules.core.pages import report_html
from sc_modules.core.report import Backtrack
from sc_modules.core.samples import Failure
from sc_modules.core.sources.claims import Claim
from tests.support.recorded import HALL, MARKUP, SLIP, SOUND


def words(html):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", html, flags=re.DOTALL)).split())


def hall():
    return vote([Sample.of(*one.values()) for one in (SOUND, SOUND, SLIP)], question=HALL)


def test_a_notebook_shows_the_verdict_its_reasons_the_steps_and_the_cost():
    report = hall()
    shown = words(report._repr_html_())
    assert f"Confidence {report.confidence:.2f}" in shown
    assert all(reason.text in shown for reason in report.reasons)
    assert "1077 2 1, 2 no vote 1 3" in shown
    assert "It has 23 * 47 = 1071 seats. refuted 23 * 47 is 1081, not 1071" in shown
    assert str(report.cost) in shown


def test_a_backtrack_shows_both_paths():
    report = hall()
    sound, _, slip = report.samples
    repair = Backtrack(
        sample=0, step=0, reason="A slip", outcome="repaired", original=slip, continuation=sound
    )
    shown = words(report_html(report.model_copy(update={"backtracks": (repair,)})))
    assert re.search(r"sample 1 from step 1 repaired A slip Before 1067 .* After 1077", shown)


def test_a_vote_with_no_answer_is_shown():
    assert "Flagged Confidence 0.00" in words(report_html(vote([None])))


def test_every_text_is_escaped():
    claim = Claim(text=MARKUP, verdict="unchecked", reason=MARKUP)
    written = Sample({MARKUP: MARKUP, "b": 1}, MARKUP, model=MARKUP, claims=(claim,))
    failed = Sample(rationale=MARKUP, failure=Failure(kind="error", message=MARKUP))
    report = vote([written, failed])
    extras = {
        "notes": (MARKUP,),
        "not_voted": (MARKUP,),
        "scores": {MARKUP: 1},
        "second_view": report.samples,
    }
    html = report_html(report.model_copy(update=extras), {MARKUP: [MARKUP, "\u202e\x1b"]})
    assert not re.search(r"<(script|img|b|!--)\b|\u202e|\x1b", html)
    assert html.count("</style>") == 1
    assert "{{ 7 * 7 }}" in html
