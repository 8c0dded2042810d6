"""When a Tutor advises: what is due, exams that differ or are over, and days that are not 24 h."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from teachenv import InputError, Scenario, Tutor

DAY = 86_400
DECK = Scenario(cards=8, student="fsrs")
DATED = Scenario(cards=8, student="spaced", start_date="2027-01-04")
PARIS = ZoneInfo("Europe/Paris")


def test_a_card_falls_due_when_its_recall_falls_below_the_retention():
    tutor = Tutor(Scenario(cards=8, student="hlr", right_weight=1, wrong_weight=1, bias=1))
    assert tutor.due("ann", DAY).empty
    tutor.observe("ann", 3, True, DAY)
    assert tutor.due("ann", DAY + 60).empty
    (row,) = tutor.due("ann", 9 * DAY, retention=0.7).itertuples()
    assert row.item == "3"
    assert row.recall == pytest.approx(tutor.predict("ann", 3, 9 * DAY).item(), abs=1e-3)
    assert tutor.predict("ann", 3, row.due).item() == pytest.approx(0.7, abs=1e-3)
    assert tutor.due("ann", row.due - 600, retention=0.7).empty


def test_a_missed_card_is_due_in_ten_minutes_and_the_longest_overdue_comes_first():
    tutor = Tutor(DECK)
    tutor.observe("ann", 1, True, DAY)
    tutor.observe("ann", 2, False, DAY + 60)
    assert tutor.due("ann", DAY + 120).empty
    assert tutor.due("ann", DAY + 700)["item"].tolist() == ["2"]
    assert tutor.due("ann", 300 * DAY)["item"].tolist() == ["2", "1"]


def test_the_items_that_are_due_cover_the_skills_that_are():
    course = Scenario(item_skills=[[0, 1], [1, 0], [2], [3]], introduction_days=[0, 0, 0, 50])
    tutor = Tutor(course)
    tutor.observe("ann", 1, False, DAY)
    tutor.observe("ann", 2, False, DAY + 60)
    assert tutor.due("ann", 2 * DAY)["skills"].tolist() == [("0", "1"), ("2",)]


@pytest.mark.parametrize("retention", [0, 1, 90, "high", float("nan")])
def test_a_bad_retention_is_refused(retention):
    with pytest.raises(InputError, match="between 0 and 1"):
        Tutor(DECK).due("ann", DAY, retention)


def test_an_exam_given_to_next_takes_the_place_of_the_tutors():
    tutors = [Tutor(DECK, exam=day * DAY) for day in (5, 60)]
    for tutor in tutors:
        tutor.observe("ann", 0, False, DAY)
    soon, late = (tutor.next("ann", 2 * DAY) for tutor in tutors)
    pd.testing.assert_frame_equal(tutors[0].next("ann", 2 * DAY, exam=60 * DAY), late)
    assert not soon.equals(late)
    with pytest.raises(InputError, match="exam is not after"):
        tutors[1].next("ann", 2 * DAY, exam=DAY)


def test_a_loaded_tutor_still_advises_after_its_exam(tmp_path):
    Tutor(DATED, exam="2027-03-01").save(tmp_path / "tutor")
    tutor = Tutor.load(tmp_path / "tutor")
    advice = tutor.next("ann", "2027-04-01", 3)
    assert len(advice) == 3
    assert "exam is over" in advice.attrs["notes"][-1]
    assert tutor.next("ann", "2027-04-01", exam="2027-06-01").attrs["notes"] == []


@pytest.mark.parametrize("teacher", [None, "leitner"])
@pytest.mark.parametrize(
    "start", ["2027-03-25T23:30", "2027-03-25T02:30", "2027-10-28T00:30", "2027-10-28T02:30"]
)
def test_a_plan_has_every_date_once_when_the_clocks_change(start, teacher):
    at = datetime.fromisoformat(start).replace(tzinfo=PARIS)
    plan = Tutor(DATED, teacher).plan("ann", at, at + timedelta(days=7), per_day=1)
    dates = plan["time"].dt.tz_convert(PARIS).dt.date
    assert dates.tolist() == [at.date() + timedelta(days=day) for day in range(7)]
    assert plan["day"].tolist() == list(range(7))


def test_today_begins_at_midnight_on_the_day_that_the_clocks_change():
    tutor = Tutor(DATED, exam=date(2027, 4, 5))
    tutor.observe("ann", 0, True, datetime(2027, 3, 27, 23, 30, tzinfo=PARIS))
    tutor.observe("ann", 1, True, datetime(2027, 3, 28, 0, 30, tzinfo=PARIS))
    plan = tutor.plan("ann", datetime(2027, 3, 28, 12, tzinfo=PARIS), per_day=3)
    assert (plan["day"] == 0).sum() == 2
