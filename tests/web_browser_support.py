"""A study served to a real browser, in which time passes only when a test says so."""

import shutil
import threading
from contextlib import contextmanager
from functools import partial

import pytest
from web_support import Clock, opened
from werkzeug.serving import make_server

from teachenv.report.web_study import researcher_files
from teachenv.web.app import create_app
from teachenv.web.researcher import researcher_secret

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
if not CHROMIUM:
    pytest.skip("needs a browser: apt-get install chromium", allow_module_level=True)
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

#: Lets a test wait for the server's replies, so that no time passes while one is on its way.
_TRACK_REQUESTS = """
    const requests = new Set(), realFetch = fetch;
    window.fetch = (...given) => {
        const request = realFetch(...given).then(async (response) => {
            const body = await response.json();
            return { status: response.status, json: async () => body };
        });
        requests.add(request);
        request.catch(() => {}).then(() => requests.delete(request));
        return request;
    };
    const nextTask = () => new Promise((resolve) => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = resolve;
        port2.postMessage(0);
    });
    window.settled = async () => {
        do { await Promise.allSettled(requests); await nextTask(); } while (requests.size);
    };
"""


class Visit:
    """A participant at a `page`. The page's timers and the server share one clock."""

    def __init__(self, context, study, link, clock):
        self.context = context
        self.study = study
        self.link = link
        self.researcher_link = f"{link}researcher/{researcher_secret(study.store)}/"
        self.page = context.new_page()
        self._clock = clock

    def wait(self, seconds):
        """Let time pass, in steps too short for a page to think that it was frozen."""
        while seconds > 0:
            self.freeze(min(seconds, 1))
            seconds -= 1

    def freeze(self, seconds):
        """Let time pass at one stroke, in which no page runs."""
        self.settle()
        self._clock.now += seconds
        self.context.clock.fast_forward(round(1000 * seconds))
        self.settle()

    def settle(self):
        for page in self.context.pages:
            page.evaluate("settled()")

    def consent(self, query=""):
        self.page.goto(self.link + query)
        self.page.click("#agree")

    def start(self):
        """Read a phase's instructions, and go on."""
        self.page.wait_for_selector("#start")
        self.wait(1.1)
        self.page.click("#start")

    def begin(self):
        """Go to the first question, and give its text."""
        self.consent()
        self.start()
        return self.question(1)

    def question(self, trial, page=None):
        """Wait until a trial's question can be answered, and give its text."""
        page = page or self.page
        page.wait_for_selector(f"#card:visible:has([data-trial='{trial}']) form:not(.closed)")
        return page.text_content("#front")

    def enter(self, text="", page=None):
        page = page or self.page
        page.keyboard.insert_text(text)
        page.keyboard.press("Enter")
        self.settle()

    def expect_heading(self, text):
        expect(self.page.locator("h2:visible")).to_have_text(text)
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@contextmanager
def visiting(browser, file, width=1280, height=640):
    """Serve a study, and fail if a page has an error or asks another site for anything."""
    clock = Clock()
    faults = []
    with (
        opened(file, clock) as study,
        browser.new_context(viewport={"width": width, "height": height}) as context,
    ):
        app = create_app(study, partial(researcher_files, study.store.folder))
        server = make_server("127.0.0.1", 0, app, threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        link = f"http://127.0.0.1:{server.port}/"
        context.on("request", lambda r: r.url.startswith(link) or faults.append(r.url))
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
        context.add_init_script(_TRACK_REQUESTS)
        context.clock.install(time=0)
        context.clock.pause_at(1000)
        try:
            yield Visit(context, study, link, clock)
        finally:
            server.shutdown()
    assert not faults
