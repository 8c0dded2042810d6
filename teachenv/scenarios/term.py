"""A term replaces a scenario's calendar: daily reviews from a first day until an exam."""

from datetime import date, timedelta
from typing import Any

import numpy as np

from teachenv.scenarios.calendar import MAX_DATES, MAX_REVIEWS, Calendar, parse_day
from teachenv.support.arrays import Floats
from teachenv.support.errors import InputError, whole_number
from teachenv.support.units import SECONDS_IN_DAY

#: Skills are introduced within this share of a term, which leaves the rest for review.
_TEACHING_SHARE = 0.75
_SHORTEST_TERM = 2
USUAL_PER_DAY = 10


def course_term(calendar: Calendar, days: int, per_day: int) -> dict[str, Any]:
    """Return the keys that give a course a term of so many days."""
    return {
        "introduction_days": _within(calendar.introduction_days, days),
        "sittings": [[day, per_day] for day in range(1, days)],
        "exam_day": days,
        "holiday_weeks": None,
        "learning_days": None,
    }


def deck_term(days: int, per_day: int) -> dict[str, Any]:
    """Return the keys that give a deck a term, whose last day has no reviews."""
    return {
        "steps": per_day * (days - 1),
        "days_per_step": 1 / per_day,
        "final_delay": per_day,
        "objective": "final_recall",
    }


def clock_from(start: float | date, start_time: float, has_dates: bool) -> dict[str, Any]:
    """Return the key that puts day 0 at `start`: a date, or a day since `start_time`."""
    if isinstance(start, date):
        return {"start_date": start}
    seconds = start_time + SECONDS_IN_DAY * start
    if has_dates:
        return {"start_date": date(1970, 1, 1) + timedelta(seconds=seconds)}
    return {"start_time": seconds}


def checked_term(start: Any, exam: Any, per_day: int) -> tuple[float | date, int]:
    """Return a term's start and its length in days, or refuse what is not a term."""
    whole_number("per_day", per_day, 1, MAX_REVIEWS)
    first = _read("start", start)
    last = _read("exam", exam)
    if isinstance(first, date) and isinstance(last, date):
        days = (last - first).days
    elif isinstance(first, date) or isinstance(last, date):
        raise InputError("Give a term's start and exam both as dates, or both as days.")
    else:
        days = int(last - first)
    if not _SHORTEST_TERM <= days <= MAX_DATES or per_day * days > MAX_REVIEWS:
        raise InputError(
            f"The exam must be from {_SHORTEST_TERM} to {MAX_DATES:,} days after the start, with "
            f"at most {MAX_REVIEWS:,} reviews in all. This term has {days:,} days."
        )
    return first, days


def late_skill_warnings(calendar: Calendar, exam: float | None = None) -> list[str]:
    """Warn if some skills open only after an `exam` day, which by default is the last test."""
    if "acp_r" not in calendar.readings:  # It is a deck, whose cards are all open.
        return []
    if exam is None:
        exam = calendar.readings["acp_r"].item(-1)
    skills = len(calendar.introduction_days)
    late = calendar.introduction_days[calendar.introduction_days > exam]
    if not len(late):
        return []
    return [
        f"{len(late):,} of the {skills:,} skills open after the exam on day {exam:g}, the "
        f"last on day {late.max():g}, so they cannot be reviewed. Change introduction_days, or "
        "give the course a term with Scenario.for_term or fit --term."
    ]


def _read(name: str, value: Any) -> float | date:
    try:
        return parse_day(value)
    except ValueError as error:
        raise InputError(f"Cannot read the term's {name}, {value!r}: {error}.") from None


def _within(introduction_days: Floats, days: int) -> Floats:
    """Return the introductions from day 0 on, in their order, and closer together if need be."""
    waits = introduction_days - introduction_days.min()
    last = min(_TEACHING_SHARE * days, days - _SHORTEST_TERM)
    if waits.max() <= last:
        return np.asarray(waits)
    # By rank, since a few skills that one learner met years later would crowd all the others.
    distinct, ranks = np.unique(waits, return_inverse=True)
    return np.asarray(np.floor(ranks * last / (len(distinct) - 1)))
