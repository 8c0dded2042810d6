"""The pages in a real browser."""

import pytest
from PIL import Image
from web_browser_support import CHROMIUM, expect, playwright, visiting
from web_support import answer_to, direct, exported, stored, take_part, write_study

MARKUP = "<img src=x onerror=alert(1)>"
SET_HIDDEN = """(hidden) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


def answers(tmp_path, *columns):
    return [tuple(row[column] for column in columns) for row in exported(tmp_path / "out")]


def write_picture_deck(folder, *fronts):
    Image.new("RGB", (1200, 900), "red").save(folder / "owl.png")
    rows = (f"{front},owl.png,{answer_to(front)}\n" for front in fronts)
    (folder / "deck.csv").write_text("front,picture,back\n" + "".join(rows))


@pytest.mark.parametrize("width", [1280, 320])
def test_a_whole_study_by_keyboard(browser, tmp_path, width):
    front = f"word {MARKUP}"
    write_picture_deck(tmp_path, front)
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

    def start(phase):
        visit.expect_heading(phase)
        visit.wait(1.1)
        page.keyboard.press("Enter")

    with visiting(browser, file, width) as visit:
        page = visit.page
        page.goto(f"{visit.link}?PROLIFIC_PID=abc")
        visit.expect_heading("Before you begin")
        expect(page.locator("h1, .written")).to_have_text([MARKUP] * 2)
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        start("first quiz")
        assert visit.question(1) == front
        expect(page.locator("#picture")).to_have_js_property("naturalWidth", 800)
        expect(page.locator("#submit")).to_be_in_viewport(ratio=1)
        visit.enter("?")
        start("learning")
        for trial, typed, verdict in (
            (2, MARKUP, "✗ The answer is"),
            (3, answer_to(front), "✓ Right:"),
        ):
            visit.question(trial)
            assert "Wort" not in page.content()
            visit.enter(typed)
            expect(page.locator("#feedback")).to_have_text(f"{verdict} {answer_to(front)}")
            page.keyboard.type("more")
            expect(page.locator("#typed")).to_have_value(typed)
            visit.expect_heading("learning")
            visit.wait(3.1)
        expect(page.locator("#progress span")).to_have_text(["1/1", "2/2", "0/1", "0/1"])
        start("second quiz")
        visit.enter(answer_to(visit.question(4)))
        visit.expect_heading("Thank you")
        expect(page.locator("td")).to_have_text(["0 of 1", "1 of 1"])
        expect(page.locator("#code strong")).to_have_text(MARKUP)
        expect(page.locator("#return")).to_be_visible()
        visit.freeze(86_401)
        page.reload()
        start("delayed test")
        visit.question(5)
        visit.enter("?")
        expect(page.get_by_role("link")).to_have_attribute("href", "https://a.test/?cc=1")
        assert page.locator("img").count() == 1


def test_reloads_lost_replies_two_tabs_and_double_clicks_count_once(browser, tmp_path):
    with visiting(browser, write_study(tmp_path, cards=6)) as visit:
        page = visit.page
        first = visit.begin()
        visit.wait(4.1)
        page.reload()
        assert visit.question(1) == first
        expect(page.locator("#countdown")).to_have_text("Time left: 6 s")
        visit.enter(answer_to(first))
        visit.question(2)

        page.route("**/answer", lambda route: (route.fetch(), route.abort()), times=1)
        visit.enter("its reply is lost")
        expect(page.locator("#offline")).to_be_visible()
        visit.wait(2)
        third = visit.question(3)

        other = visit.context.new_page()
        other.goto(visit.link)
        assert visit.question(3, other) == third
        visit.enter("first tab", other)
        visit.question(4, other)
        visit.enter("second tab")
        visit.question(4)

        visit.enter("twice")
        visit.question(5)
        page.click("#submit")
        visit.enter("not skipped")
        visit.question(6)
    texts = ["its reply is lost", "first tab", "twice", "not skipped"]
    expected = [(answer_to(first), "1"), *((text, "0") for text in texts)]
    assert answers(tmp_path, "typed", "correct") == expected


def test_time_runs_out_and_an_unattended_page_waits(browser, tmp_path):
    with visiting(browser, write_study(tmp_path, cards=5, answer_seconds=3)) as visit:
        first = visit.begin()
        visit.wait(0.5)
        visit.page.keyboard.insert_text(answer_to(first))
        visit.wait(22)
        expect(visit.page.get_by_role("button")).to_have_text("Continue")
    assert answers(tmp_path, "correct", "timed_out") == [("1", "1"), ("0", "1"), ("0", "1")]


def test_someone_who_is_typing_when_the_countdown_ends_may_finish(browser, tmp_path):
    with visiting(browser, write_study(tmp_path, answer_seconds=3)) as visit:
        answer = answer_to(visit.begin())
        visit.wait(2.5)
        visit.page.keyboard.type(answer[:3])
        visit.wait(1)
        visit.enter(answer[3:])
        assert answers(tmp_path, "typed", "correct", "timed_out") == [(answer, "1", "1")]
        visit.question(2)
        for _ in range(10):  # But not for ever.
            visit.page.keyboard.type("x")
            visit.wait(1)
        assert answers(tmp_path, "timed_out") == [("1",), ("1",)]


def test_the_rest_of_a_word_and_a_late_tap_do_not_reach_the_next_card(browser, tmp_path):
    with visiting(browser, write_study(tmp_path, cards=4, answer_seconds=3)) as visit:
        page = visit.page
        answer = answer_to(visit.begin())
        page.keyboard.type(answer[:3])
        visit.wait(4)
        for key in [*answer[3:], "Enter"]:
            visit.wait(1)
            page.keyboard.press(key)
        visit.settle()
        assert answers(tmp_path, "typed") == [("Wor",)]

        visit.wait(3.1)
        visit.question(2)
        expect(page.locator("#typed")).to_have_value("")
        visit.wait(3.1)
        expect(page.locator("#feedback")).to_have_text("Time is up.")
        visit.wait(1)
        page.click("#submit")
        visit.wait(1.6)
        visit.question(3)
    assert answers(tmp_path, "typed", "unfair") == [("Wor", "cut off"), ("", "")]


def test_a_late_tap_answers_no_card(browser, tmp_path):
    with visiting(browser, write_study(tmp_path, answer_seconds=3)) as visit:
        visit.begin()
        visit.wait(3.1)
        visit.wait(0.9)
        visit.page.click("#submit")
        visit.settle()
    assert len(answers(tmp_path)) == 1


def test_a_late_or_doubled_enter_skips_no_instructions(browser, tmp_path):
    with visiting(browser, write_study(tmp_path, cards=1, showings=1, answer_seconds=3)) as visit:
        visit.begin()
        visit.enter("?")
        for _ in range(3):
            visit.wait(0.6)
            visit.enter()
        assert visit.page.get_by_text("Now you learn").is_visible()
        visit.start()
        visit.question(2)
        visit.wait(3.1)
        for _ in range(3):
            visit.wait(0.9)
            visit.enter()
        visit.wait(2)
        assert visit.page.get_by_text("the same cards once more").is_visible()


@pytest.mark.parametrize("phase", ["first quiz", "learning"])
def test_an_idle_second_tab_takes_no_answer_away(browser, tmp_path, phase):
    file = write_study(tmp_path, answer_seconds=5, feedback_seconds=1)
    with visiting(browser, file) as visit:
        trial = 1 if phase == "first quiz" else 4
        take_part(direct(visit.study, "p"), until=trial)
        idle = visit.context.new_page()
        for page in (idle, visit.page):
            page.goto(f"{visit.link}?PROLIFIC_PID=p")
            answer = answer_to(visit.question(trial, page))
        visit.wait(4.5)
        visit.page.keyboard.insert_text(answer)
        visit.wait(1)
        visit.enter()
        assert answers(tmp_path, "typed", "correct")[trial - 1 :] == [(answer, "1")]


def test_an_idle_tab_that_is_left_behind_stands_down(browser, tmp_path):
    with visiting(browser, write_study(tmp_path, answer_seconds=5)) as visit:
        visit.begin()
        idle = visit.context.new_page()
        idle.goto(visit.link)
        visit.question(1, idle)
        visit.wait(4)
        visit.enter("first")
        visit.wait(4)
        assert idle.get_by_text("in another window").is_visible()
        visit.enter("second")
    assert answers(tmp_path, "typed") == [("first",), ("second",)]


def test_the_clock_waits_for_a_picture_and_one_that_fails_can_be_skipped(browser, tmp_path):
    write_picture_deck(tmp_path, "word1", "word2")
    held = []
    with visiting(browser, write_study(tmp_path, cards=2, answer_seconds=3)) as visit:
        page = visit.page
        page.route("**/picture/1", lambda route: held.append(route))
        page.route("**/picture/2", lambda route: route.abort())
        visit.consent()
        with page.expect_request("**/picture/1"):
            visit.start()
        visit.wait(6)
        assert answers(tmp_path) == []
        held[0].continue_()
        answer = answer_to(visit.question(1))
        visit.wait(2)
        visit.enter(answer)
        visit.wait(11)
        page.get_by_role("button", name="Skip this card").click()
        visit.expect_heading("learning")
    rows = answers(tmp_path, "correct", "response_seconds", "unfair")
    assert rows == [("1", "2.0", ""), ("0", "0.0", "no picture")]


@pytest.mark.parametrize("how", ["hidden", "frozen", "frozen and reloaded"])
def test_a_locked_phone_stops_the_clock(browser, tmp_path, how):
    with visiting(browser, write_study(tmp_path, answer_seconds=5)) as visit:
        answer = answer_to(visit.begin())
        visit.wait(2)
        visit.page.keyboard.type(answer[:2])
        if how == "hidden":
            visit.page.evaluate(SET_HIDDEN, True)
            visit.wait(8)
            visit.page.evaluate(SET_HIDDEN, False)
        else:
            visit.freeze(20)
        assert answers(tmp_path) == []
        if "reloaded" in how:
            visit.page.reload()
            visit.question(1)
        visit.wait(2)
        visit.enter(answer[2:])
    assert answers(tmp_path, "correct", "timed_out", "restarts") == [("1", "0", "1")]


def test_a_resent_answer_keeps_its_own_time(browser, tmp_path):
    with visiting(browser, write_study(tmp_path)) as visit:
        answer = answer_to(visit.begin())
        visit.wait(3)
        visit.context.set_offline(True)
        visit.enter(answer)
        expect(visit.page.locator("#offline")).to_be_visible()
        visit.context.set_offline(False)
        visit.freeze(60)
        visit.question(2)
    assert answers(tmp_path, "correct", "response_seconds", "restarts") == [("1", "3.0", "1")]


@pytest.mark.parametrize("has_picture", [False, True])
def test_a_long_question_and_its_feedback_fit_above_a_keyboard(browser, tmp_path, has_picture):
    front = "What is the word for the part of a cell that turns food into the energy it needs? " * 2
    back = "the mitochondrion, which some people call the powerhouse of the cell"
    Image.new("RGB", (400, 300)).save(tmp_path / "cell.png")
    picture = "cell.png" if has_picture else ""
    (tmp_path / "deck.csv").write_text(f'front,picture,back\n{front},{picture},"{back}"\n')
    with visiting(browser, write_study(tmp_path, cards=1, feedback_seconds=3), 360) as visit:
        visit.begin()
        visit.enter("?")
        visit.start()
        visit.question(2)
        visit.page.set_viewport_size({"width": 360, "height": 330})
        visit.enter("?")
        expect(visit.page.locator("#solution")).to_have_text(back)
        for part in ("#feedback", "#typed", "#front", "#countdown"):
            expect(visit.page.locator(part)).to_be_in_viewport(ratio=0.99)


def test_the_delayed_test_opens_by_itself_and_the_first_code_stays_in_sight(browser, tmp_path):
    delayed_test = {"hours": 24 * 30, "completion": "SECOND"}
    file = write_study(tmp_path, cards=1, completion="FIRST-1", delayed_test=delayed_test)
    with visiting(browser, file) as visit:
        take_part(direct(visit.study, "p"))
        visit.page.goto(f"{visit.link}?PROLIFIC_PID=p")
        visit.expect_heading("Thank you")
        visit.freeze(30 * 86_400 - 5)
        visit.expect_heading("Thank you")
        visit.wait(6)
        shown = visit.page.locator("section:visible")
        assert "Welcome back" in shown.inner_text()
        assert "FIRST-1" in shown.inner_text()
        visit.start()
        visit.question(7)
        visit.enter("?")
        assert "FIRST-1" in shown.inner_text()
        assert "SECOND" in shown.inner_text()


def test_a_studys_own_instructions(browser, tmp_path):
    instructions = {"General": f"Leave out the article.\n\n{MARKUP}", "learning": "Now learn."}
    with visiting(browser, write_study(tmp_path, cards=1, instructions=instructions)) as visit:
        texts = visit.page.locator("#ready p:visible")
        visit.consent()
        expect(texts).to_contain_text(["Leave out the article.", MARKUP, "This quiz", "Start"])
        visit.start()
        visit.question(1)
        visit.enter("?")
        expect(texts).to_have_text(["Leave out the article.", MARKUP, "Now learn.", "Start"])


def delete_by_id(visit, name):
    visit.page.get_by_text("Delete a participant's data").click()
    visit.page.fill("[name=participant]", name)
    visit.page.check("[type=checkbox]")
    visit.page.get_by_role("button", name="Delete").click()
    expect(visit.page.get_by_role("status")).to_contain_text("participant 1 are deleted")


def test_declining_stores_nothing_and_the_researcher_exports_and_deletes(browser, tmp_path):
    with visiting(browser, write_study(tmp_path, title=MARKUP), 320) as visit:
        page = visit.page
        page.goto(visit.link)
        page.click("#decline")
        expect(page.locator("section p:visible")).to_contain_text("not taking part")
        take_part(direct(visit.study, MARKUP), until=3)
        page.goto(visit.researcher_link)
        visit.expect_heading("Web study")
        expect(page.locator("table").last.locator("td").nth(1)).to_have_text(MARKUP)
        with page.expect_download() as download:
            page.get_by_role("link", name="trials.csv").click()
        assert download.value.path().read_text().count("first quiz") == 2
        delete_by_id(visit, MARKUP)
    assert stored(tmp_path / "out", "select id, began from participants") == [(None, None)]


def test_reloading_the_researchers_page_deletes_nobody(browser, tmp_path):
    with visiting(browser, write_study(tmp_path, participants=40)) as visit:
        direct(visit.study, "p")("consent")
        visit.page.goto(visit.researcher_link)
        delete_by_id(visit, "p")
        direct(visit.study, "p")("consent")
        visit.page.reload()
        assert stored(tmp_path / "out", "select id from participants where began") == [("p",)]
        expect(visit.page.locator(".finding")).to_contain_text("0 of 40 participants finished")
