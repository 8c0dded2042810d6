"""When skills are introduced, reviewed and tested. Time is in days from the start."""

from collections.abc import Iterator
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
MAX_DAY = 36_500
MAX_DATES = 10_000
MAX_REVIEWS = 100_000


class Occasion(NamedTuple):
    day: float
    readings_due: Floats  # the reading days since the previous occasion, and before this one
    new_skills: Counts  # (1, n)
    steps_by_end: int  # the reviews spent when the day is over


@dataclass(frozen=True, eq=False)
class Calendar:
    """On any one day, introductions come first, then reviews, then the reading of ACP."""

    introduction_days: Floats  # (K,)
    review_days: Floats  # (steps,) the day of each decision
    readings: dict[str, Floats]  # for each metric, the days that it averages
    #: If so, a day's reading comes before its reviews instead.
    reads_first: bool = False
    introductions_are_attempts: bool = True

    def __post_init__(self) -> None:
        for days in (self.introduction_days, self.review_days, *self.readings.values()):
            frozen(days)  # Teachers see them.

    @cached_property
    def steps(self) -> int:
        return len(self.review_days)

    @cached_property
    def reading_days(self) -> Floats:
        return np.unique(np.concatenate(list(self.readings.values())))

    @cached_property
    def reading_columns(self) -> dict[str, Ints]:
        """For each metric, where its days are in `reading_days`. Log recall comes after them."""
        return {
            metric: np.searchsorted(self.reading_days, [np.inf] if metric == LOG_RECALL else days)
            for metric, days in self.readings.items()
        }

    @property
    def reading_count(self) -> int:
        return len(self.reading_days) + (LOG_RECALL in self.readings)

    @cached_property
    def practice_days(self) -> Floats:
        """The days with an introduction or a review."""
        return np.unique(np.concatenate([self.introduction_days, self.review_days]))

    @property
    def most_attempts(self) -> int:
        return self.steps + 1

    @cached_property
    def agenda(self) -> list[Occasion]:
        """What happens on each practice day."""
        days = self.practice_days
        steps_by_end = self.review_days.searchsorted(days, side="right").tolist()
        due = self.reading_days.searchsorted(days, "right" if self.reads_first else "left")
        return [
            Occasion(day, before, self._attempted_on(day), end)
            for day, before, end in zip(
                days.tolist(), np.split(self.reading_days, due), steps_by_end, strict=False
            )
        ]

    def agenda_from(self, step: int) -> Iterator[Occasion]:
        """From a review on, without that day's introductions or any readings."""
        today = self.review_days.item(step)
        days = self.practice_days
        for day in days[days.searchsorted(today) :].tolist():
            new_skills = self._attempted_on(day if day > today else np.inf)
            yield Occasion(
                day, days[:0], new_skills, int(self.review_days.searchsorted(day, "right"))
            )

    def _attempted_on(self, day: float) -> Counts:
        if not self.introductions_are_attempts:
            return np.empty((1, 0), np.int32)
        return np.flatnonzero(self.introduction_days == day).astype(np.int32)[None]


def days_after_review(days: Floats, day: float, reads_first: bool) -> Floats:
    """Those of some reading days on which a review given on `day` counts."""
    return days[days.searchsorted(day, "right" if reads_first else "left") :]


def _parse_date(value: Any) -> date:
    try:
        return value if type(value) is date else date.fromisoformat(value.strip())
    except (AttributeError, ValueError):
        raise ValueError("expected a date written as YYYY-MM-DD") from None


def _pair(value: Any) -> Any:
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError("expected pairs of [day, reviews], as in [[7, 3], [10, 5]]")
    return value


def _parse_day(value: Any) -> float | date:
    if isinstance(value, str) and value.strip().isdecimal():
        value = int(value)
    if isinstance(value, str) or type(value) is date:
        return _parse_date(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= MAX_DAY:
        raise ValueError(f"expected a day from 0 to {MAX_DAY:,}, or a date with no time of day")
    return float(value)


Day = Annotated[Any, PlainValidator(_parse_day)]
Days = Annotated[OneOrMore[Day], Field(min_length=1, max_length=MAX_DATES)]
Reviews = Annotated[Whole, Field(ge=0, le=MAX_REVIEWS)]
Sitting = Annotated[tuple[Day, Reviews], BeforeValidator(_pair)]


class StartSettings(Settings):
    """Where day 0 lies in a log: on a date or, in a log without dates, at a number of seconds."""

    start_date: Annotated[Any, PlainValidator(_parse_date)] = None
    start_time: Real | None = None

    alternatives: ClassVar[tuple[tuple[str, str], ...]] = (("start_date", "start_time"),)


class CalendarSettings(StartSettings):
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
        introductions = self._introductions(skills)
        sitting_days, reviews = self._sittings(introductions)
        if reviews.sum() > MAX_REVIEWS:
            raise InputError(
                f"The calendar has {reviews.sum():,} reviews, and the limit is {MAX_REVIEWS:,}. "
                "Use fewer sittings, or fewer reviews in each."
            )
        last_day = float(np.concatenate([introductions, sitting_days]).max())
        learning = self._numbers(self.learning_days or _weekly(0, last_day))
        if self.exam_day is not None:
            tests = self._numbers([self.exam_day])
        else:
            retention = _weekly(last_day + WEEK, last_day + WEEK * self.retention_weeks)
            tests = self._numbers(self.test_days or retention)
        return Calendar(
            introduction_days=introductions,
            review_days=np.sort(np.repeat(sitting_days, reviews)),
            readings={"acp_l": np.unique(learning), "acp_r": np.unique(tests)},
            introductions_are_attempts=self.introductions_are_attempts,
        )

    def _introductions(self, skills: int) -> Floats:
        if self.introduction_days is None:
            holidays = set(self.holiday_weeks or ())
            weeks = islice((week for week in count() if week not in holidays), skills)
            return WEEK * np.fromiter(weeks, np.float64)
        if len(self.introduction_days) not in (1, skills):
            raise InputError(
                f"introduction_days has {len(self.introduction_days)} days for {skills} skills. "
                "Give one for each skill, or one for all."
            )
        return np.full(skills, self._numbers(self.introduction_days))

    def _sittings(self, introductions: Floats) -> tuple[Floats, Ints]:
        if self.sittings is None:
            days = np.array(_weekly(introductions.min() + WEEK, introductions.max()))
            reviews = np.full(len(days), self.reviews_per_week)
        else:
            days = self._numbers([day for day, _ in self.sittings])
            reviews = np.array([reviews for _, reviews in self.sittings], np.int64)
        held = ~np.isin(days // WEEK, self.holiday_weeks or [])
        return days[held], reviews[held]

    def _numbers(self, days: list[Any]) -> Floats:
        return np.array([self._number(day) for day in days], np.float64)

    def _number(self, day: float | date) -> float:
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
    return [first + WEEK * week for week in range(int((last - first + 1e-9) // WEEK) + 1)]
