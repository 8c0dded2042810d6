"""A calendar says when skills are introduced, reviewed and tested, in days from the start.

A *sitting* is a day's run of reviews. A *reading* measures the students' recall on one day, and
gives them no practice. A metric, such as the paper's ACP (average correctness probability) over
the retention period, is the mean of the readings on its days.
"""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import count, islice
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field, PlainValidator

from teachenv.scenarios.settings import OneOrMore, Real, Settings, Whole
from teachenv.students.log_recall import LOG_RECALL
from teachenv.support.arrays import Counts, Floats, Ints, frozen
from teachenv.support.errors import InputError

WEEK = 7.0
#: Where a clock has dates, a day begins at this hour unless something says otherwise, as in Anki.
USUAL_ROLLOVER_HOUR = 4.0
MAX_DAY = 36_500
MAX_DATES = 10_000
MAX_REVIEWS = 100_000
_ROUNDING_TOLERANCE = 1e-9


class PracticeDay(NamedTuple):
    """What the simulator has to do on a day that has an introduction or a review."""

    day: float
    #: The days of the readings to take first: those that have come due since the last practice.
    readings_due: Floats
    #: The skills whose introduction counts as an attempt today, as an array of one row.
    new_skills: Counts
    #: How many of the course's reviews have been spent when the day is over.
    steps_by_end: int


@dataclass(frozen=True, eq=False)
class Calendar:
    """The days of a course's introductions, reviews and readings.

    On any one day, introductions come first, then reviews, then the reading.
    """

    #: The day on which each skill is introduced.
    introduction_days: Floats
    #: The day of each review that a teacher decides, in order. A sitting repeats its day.
    review_days: Floats
    #: For each metric, the days of the readings that it averages.
    readings: dict[str, Floats]
    #: Whether a day's reading comes before its reviews instead.
    reads_first: bool = False
    #: Whether an introduction gives practice, as an attempt without a win.
    introductions_are_attempts: bool = True
    #: In timed sessions, `review_days` are only typical, and a quick student may have this many.
    most_steps: int | None = None

    def __post_init__(self) -> None:
        for days in (self.introduction_days, self.review_days, *self.readings.values()):
            frozen(days)  # Teachers see them.

    @cached_property
    def steps(self) -> int:
        """The number of reviews that a teacher decides."""
        return len(self.review_days)

    @cached_property
    def reading_days(self) -> Floats:
        """The days on which any metric takes a reading, in order."""
        return np.unique(np.concatenate(list(self.readings.values())))

    @cached_property
    def reading_columns(self) -> dict[str, Ints]:
        """For each metric, the columns that it averages in a table of readings.

        The table has a column for each of `reading_days`, and then one for log recall if that is
        among the metrics.
        """
        columns = {}
        for metric, days in self.readings.items():
            if metric == LOG_RECALL:
                columns[metric] = np.array([len(self.reading_days)])
            else:
                columns[metric] = self.reading_days.searchsorted(days)
        return columns

    @property
    def reading_count(self) -> int:
        """The number of columns in the table that `reading_columns` describes."""
        days = len(self.reading_days)
        return days + 1 if LOG_RECALL in self.readings else days

    @cached_property
    def practice_days(self) -> Floats:
        """The days that have an introduction or a review, in order."""
        return np.unique(np.concatenate([self.introduction_days, self.review_days]))

    @property
    def most_attempts(self) -> int:
        """The most attempts that one skill can get: its introduction, and every review."""
        return (self.most_steps or self.steps) + 1

    @cached_property
    def agenda(self) -> list[PracticeDay]:
        """What happens on each practice day. Readings after the last of them are left out."""
        agenda = []
        taken = 0
        for day in self.practice_days.tolist():
            due = _readings_before_review(self.reading_days, day, self.reads_first)
            readings_due = self.reading_days[taken:due]
            taken = due
            new_skills = self._attempted_on(day)
            agenda.append(PracticeDay(day, readings_due, new_skills, self._steps_by_end_of(day)))
        return agenda

    def _steps_by_end_of(self, day: float) -> int:
        return int(self.review_days.searchsorted(day, "right"))

    def _attempted_on(self, day: float) -> Counts:
        """Return the skills that get an attempt by being introduced on `day`, as one row."""
        if not self.introductions_are_attempts:
            return _no_skills()
        return np.flatnonzero(self.introduction_days == day).astype(np.int32)[None]


def days_after_review(days: Floats, day: float, reads_first: bool) -> Floats:
    """Return those of the reading `days` on which a review given on `day` has an effect."""
    return days[_readings_before_review(days, day, reads_first) :]


def _readings_before_review(days: Floats, day: float, reads_first: bool) -> int:
    """Count the reading `days` that have passed when a review is given on `day`."""
    return int(days.searchsorted(day, "right" if reads_first else "left"))


def _no_skills() -> Counts:
    return np.empty((1, 0), np.int32)


def _parse_date(value: Any) -> date:
    # A datetime is an instance of date, and its time of day must not be dropped silently.
    if type(value) is date:
        return value
    try:
        return date.fromisoformat(value.strip())
    except (AttributeError, ValueError):
        raise ValueError("expected a date written as YYYY-MM-DD") from None


def _check_pair(value: Any) -> Any:
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError("expected pairs of [day, reviews], as in [[7, 3], [10, 5]]")
    return value


def parse_day(value: Any) -> float | date:
    """Read a day that is given either as a number of days from the start or as a date."""
    if isinstance(value, str) and value.strip().isdecimal():
        value = int(value)
    if isinstance(value, str) or type(value) is date:
        return _parse_date(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= MAX_DAY:
        raise ValueError(f"expected a day from 0 to {MAX_DAY:,}, or a date with no time of day")
    return float(value)


Day = Annotated[Any, PlainValidator(parse_day)]
Days = Annotated[OneOrMore[Day], Field(min_length=1, max_length=MAX_DATES)]
Reviews = Annotated[Whole, Field(ge=0, le=MAX_REVIEWS)]
Sitting = Annotated[tuple[Day, Reviews], BeforeValidator(_check_pair)]


class StartSettings(Settings):
    """The keys that place day 0 in a log: a date or, if the log has none, a number of seconds."""

    start_date: Annotated[Any, PlainValidator(_parse_date)] = None
    start_time: Real | None = None
    #: The hour of that clock at which a learner's day begins, for a model that counts whole days.
    rollover_hour: Annotated[Real, Field(ge=0, lt=24)] | None = None

    alternatives: ClassVar[tuple[tuple[str, str], ...]] = (("start_date", "start_time"),)


class CalendarSettings(StartSettings):
    """The keys of a scenario that describe a course's calendar.

    The defaults are the paper's: a new skill each week, three reviews a week from the second week
    on, and then six weekly readings of what has been retained.
    """

    reviews_per_week: Reviews = 3
    retention_weeks: Annotated[Whole, Field(ge=1, le=1_000)] = 6
    holiday_weeks: OneOrMore[Annotated[Whole, Field(ge=0, le=MAX_DAY // 7)]] | None = None
    introduction_days: Days | None = None
    introductions_are_attempts: bool = True
    sittings: Annotated[list[Sitting], Field(max_length=MAX_DATES)] | None = None
    learning_days: Days | None = None
    test_days: Days | None = None
    exam_day: Day | None = None

    alternatives = (
        *StartSettings.alternatives,
        ("sittings", "reviews_per_week"),
        ("test_days", "retention_weeks"),
        ("exam_day", "retention_weeks"),
        ("exam_day", "test_days"),
    )

    def build(self, skills: int) -> Calendar:
        """Return the calendar that these keys describe, for a course of that many `skills`."""
        introductions = self._introductions(skills)
        sitting_days, reviews = self._sittings(introductions)
        if reviews.sum() > MAX_REVIEWS:
            raise InputError(
                f"The calendar has {reviews.sum():,} reviews, and the limit is {MAX_REVIEWS:,}. "
                "Use fewer sittings, or fewer reviews in each."
            )
        last_practice = float(np.concatenate([introductions, sitting_days]).max())
        learning_days = self._day_numbers(self.learning_days or _weekly(0, last_practice))
        test_days = self._tests(last_practice)
        return Calendar(
            introduction_days=introductions,
            review_days=np.sort(np.repeat(sitting_days, reviews)),
            readings={"acp_l": np.unique(learning_days), "acp_r": np.unique(test_days)},
            introductions_are_attempts=self.introductions_are_attempts,
        )

    def _introductions(self, skills: int) -> Floats:
        """Return each skill's day of introduction: by default, one a week outside the holidays."""
        if self.introduction_days is None:
            holidays = set(self.holiday_weeks or ())
            teaching_weeks = (week for week in count() if week not in holidays)
            return WEEK * np.fromiter(islice(teaching_weeks, skills), np.float64)
        if len(self.introduction_days) not in (1, skills):
            raise InputError(
                f"introduction_days has {len(self.introduction_days)} days for {skills} skills. "
                "Give one for each skill, or one for all."
            )
        return np.full(skills, self._day_numbers(self.introduction_days))

    def _sittings(self, introductions: Floats) -> tuple[Floats, Ints]:
        """Return the day of each sitting outside the holidays, and its number of reviews."""
        if self.sittings is None:
            days = np.array(_weekly(introductions.min() + WEEK, introductions.max()))
            reviews = np.full(len(days), self.reviews_per_week)
        else:
            days = self._day_numbers([day for day, _ in self.sittings])
            reviews = np.array([reviews for _, reviews in self.sittings], np.int64)
        is_holiday = np.isin(days // WEEK, self.holiday_weeks or [])
        return days[~is_holiday], reviews[~is_holiday]

    def _tests(self, last_practice: float) -> Floats:
        """Return the days on which retention is read: by default, weekly after the course."""
        if self.exam_day is not None:
            return self._day_numbers([self.exam_day])
        weekly = _weekly(last_practice + WEEK, last_practice + WEEK * self.retention_weeks)
        return self._day_numbers(self.test_days or weekly)

    def _day_numbers(self, days: list[Any]) -> Floats:
        return np.array([self._day_number(day) for day in days], np.float64)

    def _day_number(self, day: float | date) -> float:
        """Return a day as a number of days from the start, also if it is given as a date."""
        if not isinstance(day, date):
            return day
        if self.start_date is None:
            raise InputError(f"The date {day} needs a start_date, the date of day 0. Add one.")
        number = (day - self.start_date).days
        if not 0 <= number <= MAX_DAY:
            raise InputError(
                f"The date {day} is not within {MAX_DAY:,} days after start_date "
                f"({self.start_date}). Correct one of them."
            )
        return float(number)


def _weekly(first: float, last: float) -> list[float]:
    """Return every seventh day from `first`, up to and including `last`."""
    whole_weeks = int((last - first + _ROUNDING_TOLERANCE) // WEEK)
    return [first + WEEK * week for week in range(whole_weeks + 1)]
