"""Giving a course a term in one step, and the warning on skills that open after the exam."""

from datetime import date

import numpy as np
import pytest

from teachenv import InputError, Scenario, Tutor, evaluate, recommend, simulate_log, train
from teachenv.cli import main

DAY = 86_400
YEARS = Scenario(item_skills=[[0], [1], [2], [3]], introduction_days=[49, 945, 56, 56])


def test_a_term_has_daily_reviews_one_exam_and_every_skill_in_its_order():
    term = YEARS.for_term("2027-09-06", date(2027, 11, 3), per_day=4)
    assert term.settings["start_date"] == date(2027, 9, 6)
    assert term.calendar.introduction_days.tolist() == [0, 43, 21, 21]
    assert term.calendar.review_days.tolist() == np.arange(1, 58).repeat(4).tolist()
    assert term.calendar.readings["acp_r"].tolist() == [58]
    assert Tutor(term).notes == []


def test_introductions_that_fit_keep_their_gaps_and_days_keep_the_logs_clock():
    term = YEARS.replace(introduction_days=[7, 14, 14, 28], start_time=500).for_term(7, 67)
    assert term.calendar.introduction_days.tolist() == [0, 7, 7, 21]
    assert term.start_time == 500 + 7 * DAY


def test_a_decks_term_ends_in_its_exam():
    term = Scenario(cards=30).for_term("2027-09-06", "2027-09-16", per_day=20)
    assert term.steps == 180
    assert term.calendar.readings[term.objective] == pytest.approx([10])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("2027-09-06", "2027-09-01"), "days after the start"),
        (("2027-09-06", 60), "both as dates"),
        (("soon", "2027-09-01"), "term's start, 'soon'"),
        ((0, 60, 0), "per_day"),
        ((0, 9000, 1000), "reviews in all"),
    ],
)
def test_what_is_not_a_term_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        YEARS.for_term(*arguments)


def test_fit_writes_a_term_and_refuses_a_bad_one_before_it_reads_the_log(tmp_path, capsys):
    log = tmp_path / "log.csv"
    command = ["fit", str(log), "--out", str(tmp_path / "course"), "--quiet", "--term"]
    assert main([*command, "2027-09-06", "2027-09-06"]) != 0
    assert "days after the start" in capsys.readouterr().err
    simulate_log(Scenario(skills=3, items_per_skill=2), students=8).to_csv(log, index=False)
    assert main([*command, "2027-09-06", "2027-09-16", "--per-day", "2"]) == 0
    course = Scenario.load(tmp_path / "course")
    assert course.steps == 18
    assert course.calendar.introduction_days.max() <= 7


def test_skills_that_open_after_the_exam_are_warned_of(tmp_path):
    course = YEARS.replace(sittings=[[50, 2]], exam_day=58)
    warning = "1 of the 4 skills open after the exam on day 58, the last on day 945"
    assert warning in Tutor(course).notes[0]
    assert "3 of the 4" in Tutor(YEARS, exam=50 * DAY).notes[0]
    log = simulate_log(course, students=1)
    assert "open after" not in str(recommend(log, course, exam=1000 * DAY).attrs["notes"])
    assert warning in " ".join(str(evaluate("random", course, runs=2, students=1)).split())
    # The bad setting ends the call after the warning, and so spares the training.
    with pytest.warns(UserWarning, match=warning), pytest.raises(InputError):
        train(tmp_path / "teacher", course, hyper={"no_such_setting": 1})


@pytest.mark.parametrize("preset", ["flashcards", "session"])
def test_a_deck_gets_no_such_warning(preset):
    assert Tutor(preset).notes == []
