"""One reader of times serves logs, options and the Tutor."""

from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest

from teachenv import InputError, Scenario, read_log
from teachenv.logs.moments import parse_moment, read_moment
from teachenv.tutoring.clock import Clock

MIDNIGHT = datetime(2027, 1, 5, tzinfo=UTC).timestamp()
HOUR = 3600


def log_at(time):
    return read_log(pd.DataFrame({"item": "q", "time": [time], "correct": 1}))


@pytest.mark.parametrize(
    ("value", "hour", "offset"),
    [
        ("2027-01-05 09:00:00 UTC+02:00", 7, 2),
        ("2027-01-05 09:00 GMT-3", 12, -3),
        ("2027-01-05 09:00:00 +0530", 3.5, 5.5),
        ("2027-01-05T09:00:00.000+02:00", 7, 2),
        ("20270105T090000+0200", 7, 2),
        ("2027-01-05T09:00Z", 9, 0),
        (" 2027-01-05 ", 0, 0),
        ("5 January 2027 9:00 PM", 21, 0),
        ("20270105", 0, 0),
        (20270105, 0, 0),
        (20270105090000, 9, 0),
        (MIDNIGHT, 0, 0),
        (int(MIDNIGHT) * 1000, 0, 0),
        (date(2027, 1, 5), 0, 0),
        (datetime(2027, 1, 5, 9), 9, 0),
        (datetime(2027, 1, 5, 9, tzinfo=timezone(timedelta(hours=-5))), 14, -5),
        (np.datetime64("2027-01-05T09:00:00.000000000"), 9, 0),
        (pd.Timestamp("2027-01-05 09:00", tz="Europe/Paris"), 8, 1),
    ],
    ids=str,
)
def test_a_time_is_read_as_in_a_log(value, hour, offset):
    seconds = MIDNIGHT + hour * HOUR
    assert read_moment(value) == (seconds, offset * HOUR)
    assert log_at(value).answers["time"][0] == seconds


@pytest.mark.parametrize(
    "value",
    ["", "soon", "2027-02-30", "9:00", None, True, np.nan, np.inf, pd.NaT, np.datetime64("NaT")],
    ids=str,
)
def test_what_is_no_time_is_refused(value):
    with pytest.raises(InputError, match="Cannot read the time"):
        read_moment(value)


def test_an_ambiguous_date_is_refused_with_its_cause():
    with pytest.raises(InputError, match="the day or the month"):
        read_moment("01/02/2027")


@pytest.mark.parametrize(
    ("value", "hour"), [("2027-01-05 09:00:00 UTC+02:00", 7), ("20270105", 0), ("5 Jan 2027", 0)]
)
def test_options_and_the_tutors_clock_agree_with_the_log(value, hour):
    assert parse_moment(value, log_at("2027-01-01")) == MIDNIGHT + hour * HOUR
    clock = Clock(Scenario.load("flashcards", start_date="2027-01-01"))
    assert clock.day(value) == pytest.approx(4 + hour / 24)


def test_a_course_without_dates_takes_plain_seconds():
    assert Clock(Scenario.load("flashcards")).day(20270105) == 20270105 / 86_400
