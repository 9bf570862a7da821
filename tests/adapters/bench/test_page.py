import pytest

from sc_adapters.bench import bench
from sc_modules import Exact, Sample, vote
from sc_modules.core.pages import report_html
from tests.support.chromium import chromium, visiting
from tests.support.recorded import HALL, MARKUP, SLIP, SOUND, recorded, row

FOREIGN = "img, b, main script"


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    marked = {"answer": MARKUP, "text": f"{MARKUP}\u202e"}
    recorded(
        folder,
        row(SOUND, SOUND, SLIP, gold="1077", id="hall", question=HALL),
        row(marked, marked, marked, gold=MARKUP, id=MARKUP, question=MARKUP),
        name="<b>a & 'b'.jsonl",
    )
    rows = [row(*["5" if at == 57 else "4"] * 5, id=f"sum-{at}") for at in range(60)]
    recorded(folder, *rows, name="sums.jsonl")
    page = bench(folder, ["default", "fixed:1", "fixed:3", "rpc"], compare={"answer": Exact()}).html()
    (folder / "bench.html").write_text(page, "utf-8")
    return folder / "bench.html"


@pytest.fixture(scope="module")
def visit(browser, saved):
    with visiting(browser, saved) as opened:
        yield opened


@pytest.fixture
def page(visit, saved):
    visit.page.goto(saved.as_uri())
    visit.page.wait_for_selector(".question")
    yield visit.page
    assert visit.complaints == []
    assert {url for url in visit.requests if not url.startswith("data:")} == {saved.as_uri()}


def listed(page):
    return page.locator(".question .name").all_text_contents()


def opened(page, position):
    question = page.locator(".question").nth(position)
    question.locator("summary").first.press("Enter")
    question.locator(".picks").wait_for()
    return question


def test_it_has_the_table_and_the_four_views_for_each_file(page):
    page.select_option("#file", "sums.jsonl")
    shown = page.locator("section.table:visible")
    assert shown.locator("h3").all_text_contents() == [
        "Accuracy against samples",
        "Risk against coverage",
        "Reliability",
        "Estimation error against model error",
    ]
    assert "98.3" in shown.locator("tbody tr").first.inner_text()
    assert "log-probabilities" in shown.locator(".missing").inner_text()
    assert page.inner_text("#count") == "60 of 60 match"


def test_a_method_can_be_added_to_the_charts(page):
    panels = page.locator(".multiples figure:visible figcaption")
    assert panels.all_text_contents() == ["default", "fixed:3"]
    page.locator("#shown summary").press("Enter")
    page.get_by_label("fixed:1", exact=True).press("Space")
    assert panels.all_text_contents() == ["default", "fixed:1", "fixed:3"]


def test_questions_are_filtered_searched_and_paged(page):
    assert len(listed(page)) == 50
    page.locator("#more").press("Enter")
    assert len(listed(page)) == 62
    assert "sum-48" in page.evaluate("document.activeElement.textContent")
    page.select_option("#filter", "missed")
    assert listed(page) == ["sum-57"]
    assert opened(page, 0).locator(".picks .sc-value").all_text_contents()[0].strip() == "5"
    page.select_option("#filter", "all")
    page.fill("#search", "BROKEN hall")
    assert listed(page) == ["hall"]


def test_a_doubtful_step_is_marked_with_its_reason(page):
    page.select_option("#method", "fixed:3")
    page.select_option("#filter", "doubtful")
    question = opened(page, 0)
    question.locator("summary", has_text="step 1 refuted").press("Enter")
    assert "23 * 47 is 1081, not 1071" in question.locator(".sc-refuted").inner_text()


def test_markup_in_the_input_stays_text(page):
    question = opened(page, 1)
    for part in (".name", ".text", ".view > .sc-text", ".picks bdi", ".sc-sample bdi"):
        assert question.locator(part).first.text_content() == MARKUP
    assert "\\u202e" in question.locator(".sc-sample").first.text_content()
    assert page.locator("#file option").nth(1).text_content() == "<b>a & 'b'.jsonl"
    assert (page.locator(FOREIGN).count(), page.evaluate("window.ran")) == (0, None)


def test_the_policy_stops_a_script_that_isnt_the_pages_own(browser, saved):
    altered = saved.with_name("altered.html")
    altered.write_text(saved.read_text("utf-8").replace("<main>", "<main><script>ran = 1</script>"), "utf-8")
    with visiting(browser, altered) as visit:
        assert visit.page.evaluate("window.ran") is None
        assert "Content Security Policy" in visit.complaints[0]


def test_it_fits_a_narrow_dark_window(browser, saved):
    with visiting(browser, saved, viewport={"width": 360, "height": 700}, color_scheme="dark") as visit:
        opened(visit.page, 1)
        assert visit.page.evaluate("document.documentElement.scrollWidth") == 360
        assert visit.page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 28)"


def test_a_notebooks_view_stays_text_and_styles_only_itself(browser, tmp_path):
    report = vote([Sample.of(MARKUP, MARKUP)] * 2, question=MARKUP)
    host = tmp_path / "notebook.html"
    host.write_text(f"<!doctype html><meta charset=utf-8><main>{report_html(report)}</main>", "utf-8")
    with visiting(browser, host) as visit:
        page = visit.page
        assert page.locator("bdi").first.text_content() == MARKUP
        assert (page.locator(FOREIGN).count(), page.evaluate("window.ran"), visit.complaints) == (0, None, [])
        rules = page.evaluate("[...document.styleSheets[0].cssRules].map((rule) => rule.selectorText)")
        assert all(one.strip().startswith(".sc-report") for rule in rules for one in rule.split(","))


def test_a_page_holds_no_more_questions_than_asked_and_says_so(tmp_path):
    page = bench(recorded(tmp_path, *[row("4")] * 9), "fixed", browse=4).html()
    assert "holds 4 of the 9 questions" in page


@pytest.mark.parametrize("samples", [[None], ["4"], ["5", "5"], [{"answer": "4", "tokens": 10**9}]])
def test_charts_are_drawn_when_there_is_nothing_to_tell_apart(tmp_path, samples):
    page = bench(recorded(tmp_path, row(*samples)), max_samples=len(samples)).html()
    assert "nan" not in page.partition('<script id="data"')[0]
