"""The pages in a real browser."""

import shutil
import threading
from contextlib import contextmanager
from functools import partial

import pytest
from PIL import Image
from web_support import Clock, answer_to, direct, opened, stored, take_part, write_study
from werkzeug.serving import make_server

from teachenv.report.web_study import researcher_files
from teachenv.web.app import create_app, researcher_secret

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs a browser: apt-get install chromium")
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def visiting(browser, file, width=1280):
    """The page's timers and the server's clock both stand still until `wait` moves them."""
    clock = Clock()
    faults = []
    with (
        opened(file, clock) as study,
        browser.new_context(viewport={"width": width, "height": 640}) as context,
    ):
        app = create_app(study, partial(researcher_files, study.store.folder))
        server = make_server("127.0.0.1", 0, app, threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        link = f"http://127.0.0.1:{server.port}/"
        context.on("request", lambda r: r.url.startswith(link) or faults.append(r.url))
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
        context.clock.install(time=0)
        context.clock.pause_at(1)
        page = context.new_page()

        def wait(seconds):
            clock.now += seconds
            context.clock.fast_forward(round(1000 * seconds))

        page.wait = wait
        page.study = study
        page.link = link
        try:
            yield page
        finally:
            server.shutdown()
    assert not faults


def heading(page, text):
    expect(page.locator("h2:visible")).to_have_text(text)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def question(page, trial):
    """Waits for it, and gives the card's text."""
    page.wait_for_selector(f"#card:visible:has([data-trial='{trial}']) form:not(.closed)")
    return page.text_content("#front")


def enter(page, text=""):
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")


def begin(page):
    page.goto(page.link)
    page.click("#agree")
    page.click("#start")


@pytest.mark.parametrize("width", [1280, 320])
def test_a_whole_study_by_keyboard(browser, tmp_path, width):
    Image.new("RGB", (1200, 900), "red").save(tmp_path / "owl.png")
    front = f"word {MARKUP}"
    (tmp_path / "deck.csv").write_text(f"front,picture,back\n{front},owl.png,{answer_to(front)}\n")
    file = write_study(
        tmp_path,
        cards=1,
        showings=2,
        feedback_seconds=3,
        title=MARKUP,
        consent=MARKUP,
        completion=MARKUP,
        delayed_test={"hours": 24, "completion": "https://a.test/?cc=1"},
    )
    with visiting(browser, file, width) as page:
        page.goto(f"{page.link}?PROLIFIC_PID=abc")
        heading(page, "Before you begin")
        expect(page.locator("h1, .written")).to_have_text([MARKUP] * 2)
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        heading(page, "first quiz")
        page.keyboard.press("Enter")
        assert question(page, 1) == front
        expect(page.locator("#picture")).to_have_js_property("naturalWidth", 800)
        expect(page.locator("#submit")).to_be_in_viewport(ratio=1)
        enter(page, "?")
        heading(page, "learning")
        page.keyboard.press("Enter")
        for trial, typed, verdict in (
            (2, MARKUP, "✗ The answer is"),
            (3, answer_to(front), "✓ Right:"),
        ):
            question(page, trial)
            assert "Wort" not in page.content()
            enter(page, typed)
            expect(page.locator("#feedback")).to_have_text(f"{verdict} {answer_to(front)}")
            page.keyboard.type("more")
            expect(page.locator("#typed")).to_have_value(typed)
            heading(page, "learning")
            page.wait(3)
        heading(page, "second quiz")
        expect(page.locator("#progress span")).to_have_text(["1/1", "2/2", "0/1", "0/1"])
        page.keyboard.press("Enter")
        enter(page, answer_to(question(page, 4)))
        heading(page, "Thank you")
        expect(page.locator("td")).to_have_text(["0 of 1", "1 of 1"])
        expect(page.locator("#code strong")).to_have_text(MARKUP)
        expect(page.locator("#return")).to_be_visible()
        page.wait(86_400)
        page.reload()
        heading(page, "delayed test")
        page.keyboard.press("Enter")
        question(page, 5)
        enter(page, "?")
        expect(page.get_by_role("link")).to_have_attribute("href", "https://a.test/?cc=1")
        assert page.locator("img").count() == 1


def test_reloads_lost_connections_two_tabs_and_double_clicks_count_once(browser, tmp_path):
    with visiting(browser, write_study(tmp_path, cards=6)) as page:
        begin(page)
        first = question(page, 1)
        page.wait(4)
        page.reload()
        assert question(page, 1) == first
        expect(page.locator("#countdown")).to_have_text("Time left: 6 s")

        page.context.set_offline(True)
        enter(page, answer_to(first))
        expect(page.locator("#offline")).to_be_visible()
        page.context.set_offline(False)
        page.wait(60)
        question(page, 2)

        page.route("**/answer", lambda route: (route.fetch(), route.abort()), times=1)
        enter(page, "its reply is lost")
        expect(page.locator("#offline")).to_be_visible()
        page.wait(2)
        third = question(page, 3)

        (other := page.context.new_page()).goto(page.link)
        assert question(other, 3) == third
        enter(other, "first tab")
        question(other, 4)
        enter(page, "second tab")
        question(page, 4)

        enter(page, "twice")
        question(page, 5)
        page.click("#submit")
        enter(page, "not skipped")
        question(page, 6)
    rows = stored(tmp_path / "out", "select typed, correct from trials")
    texts = ["its reply is lost", "first tab", "twice", "not skipped"]
    assert rows == [(answer_to(first), 1), *((text, 0) for text in texts), (None, None)]


def test_time_runs_out_and_an_unattended_page_waits(browser, tmp_path):
    with visiting(browser, write_study(tmp_path)) as page:
        begin(page)
        page.keyboard.insert_text(answer_to(question(page, 1)))
        page.wait(10)
        question(page, 2)
        page.wait(10)
        expect(page.get_by_role("button")).to_have_text("Continue")
    rows = stored(tmp_path / "out", "select correct, timed_out from trials")
    assert rows == [(1, 1), (0, 1)]


def test_declining_stores_nothing_and_the_researcher_exports_and_deletes(browser, tmp_path):
    with visiting(browser, write_study(tmp_path, title=MARKUP), 320) as page:
        page.goto(page.link)
        page.click("#decline")
        expect(page.locator("section:visible")).to_contain_text("not taking part")
        take_part(direct(page.study, MARKUP), until=3)
        page.goto(f"{page.link}researcher/{researcher_secret(page.study.store)}/")
        heading(page, "Web study")
        expect(page.locator("table").last.locator("td").nth(1)).to_have_text(MARKUP)
        with page.expect_download() as download:
            page.get_by_role("link", name="trials.csv").click()
        assert download.value.path().read_text().count("first quiz") == 2
        page.get_by_text("Delete a participant's data").click()
        page.fill("[name=participant]", MARKUP)
        page.check("[type=checkbox]")
        page.get_by_role("button", name="Delete").click()
        expect(page.get_by_role("status")).to_contain_text("participant 1 are deleted")
    assert stored(tmp_path / "out", "select id, began from participants") == [(None, None)]
