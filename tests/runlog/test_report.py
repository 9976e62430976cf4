"""The page, in a real browser."""

import shutil
import stat

import pytest
from log_support import ADA, PERSON, backdate, unfence_log

from unfence import BackendError, try_parse

MARKUP = (
    "\n</pre><script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">{{ 7*7 }}&amp;"
)
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("the browser test needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, log, tmp_path):
    for day, replies in (("2020-01-01", [ADA, ADA, ADA, "No."]), ("2020-01-03", [ADA, MARKUP])):
        for number, reply in enumerate(replies):
            model = "<b>" + "long" * 60 if reply == MARKUP else "small"
            log.record(try_parse(reply, PERSON), run_id=f"{day}/{number}", model=model)
            backdate(log, f"{day}/{number}", day)
    log.record(try_parse(ADA, PERSON), run_id="2020-01-01/3", attempt=2)
    unfence_log(log, "report", "-o", tmp_path / "report.html")
    with browser.new_page() as page:
        page.heard = []
        page.on("request", lambda request: page.heard.append(request.url))
        page.on("console", lambda message: page.heard.append(message.text))
        page.goto((tmp_path / "report.html").as_uri())
        yield page


def test_the_page_loads_nothing_and_replies_stay_text(page):
    assert page.heard == [page.url]
    assert page.title() == "unfence run log"
    assert page.locator("script, img, bdi b").count() == 0
    assert MARKUP in page.locator(".reply").all_text_contents()


def test_the_charts_show_the_rates_and_fit_a_phone(page):
    assert page.locator(".figures b").all_inner_texts() == ["6", "33.3%", "16.7%", "0.0%", "–"]
    assert page.locator(".day").count() == 3
    top = float(page.locator(".scale span").first.inner_text().rstrip("%"))
    full = page.locator(".day").first.bounding_box()["height"]
    heights = [bar.bounding_box()["height"] / full * top for bar in page.locator(".day i").all()]
    assert heights == pytest.approx([25, 0, 50, 50], abs=0.5)

    page.set_viewport_size({"width": 340, "height": 700})
    page.get_by_text("Every day as a table").click()
    assert page.get_by_role("row").last.inner_text().split() == [
        "2020-01-01",
        "4",
        "25.0%",
        "0.0%",
        "0.0%",
        "0",
    ]
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_a_log_with_nothing_to_chart(log):
    log.record(BackendError("down"))
    assert "Sample failures" in unfence_log(log, "report").stdout
    assert "No runs." in unfence_log(log, "report", "--model=other").stdout


def test_the_page_is_private_and_never_takes_the_place_of_the_log(log, tmp_path):
    log.record(try_parse(ADA))
    assert "the log itself" in unfence_log(log, "report", "-o", log.path, status=2).stderr
    unfence_log(log, "report", "-o", tmp_path / "report.html")
    assert stat.S_IMODE((tmp_path / "report.html").stat().st_mode) == 0o600
