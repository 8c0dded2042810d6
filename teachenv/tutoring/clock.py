"""Times as people give them, and as the days of a course."""

import math
from datetime import datetime, tzinfo
from typing import Any

import numpy as np
import pandas as pd

from teachenv.logs.log import Log
from teachenv.logs.moments import is_date, read_moment
from teachenv.scenarios.calendar import MAX_DAY
from teachenv.scenarios.scenario import Scenario
from teachenv.support.arrays import Floats
from teachenv.support.errors import InputError
from teachenv.support.units import INSTANT, SECONDS_IN_DAY


class Clock:
    """Turns times into a scenario's days, and back. A number is seconds, as in `Log.answers`."""

    def __init__(self, scenario: Scenario) -> None:
        self._start = scenario.start_time
        self._has_dates = scenario.has_dates
        self._planned = np.append(scenario.calendar.practice_days, np.inf)

    def day(self, time: Any) -> float:
        """Return the day of one time, as a user gives it."""
        return self.days(np.array([self.seconds(time)]), repr(time)).item()

    def seconds(self, time: Any) -> float:
        """Return the seconds of one time, as a user gives it."""
        return self._read(time)[0]

    def days(self, seconds: Floats, given: str | None = None) -> Floats:
        """Return the days of some times in seconds. An error quotes the time as it was `given`."""
        days = (seconds - self._start) / SECONDS_IN_DAY
        is_near = np.abs(days) <= MAX_DAY
        if not is_near.all():
            fix = "a date" if self._has_dates else "seconds on the log's clock"
            raise InputError(
                f"The time {given or seconds[~is_near][0]} is not within 100 years of the course's "
                f"start. Give {fix}."
            )
        # Rounding must not part an answer from the sitting in which it was given.
        nearest = self._planned[self._planned.searchsorted(days - INSTANT)]
        return np.where(nearest - days < INSTANT, nearest, days)

    def midnight(self, time: Any) -> float:
        """Return the start of the day of `time`, in its own time zone if it has one."""
        day = self.day(time)
        zone = self._read(time)[1]
        start = math.floor(day + zone + INSTANT) - zone
        return self._by_local_clock(start, time) - INSTANT

    def each_day(self, time: Any, end: float) -> Floats:
        """Return the day of `time`, and of that hour on each later date that is before day `end`.

        The hour is read in the time zone of `time`, whose clocks may change on the way.
        """
        first = self.day(time)
        later = first + np.arange(1, math.ceil(end - first) + 1, dtype=np.float64)
        later = np.array([self._by_local_clock(day, time) for day in later.tolist()])
        return np.append(first, later[later < end - INSTANT])

    def times(self, days: Floats) -> Any:
        """Return days as dates or, on a clock without dates, as seconds."""
        seconds = self._start + SECONDS_IN_DAY * days
        if not self._has_dates:
            return seconds.round(6)
        return pd.to_datetime((1e6 * seconds).round().astype(np.int64), unit="us", utc=True).array

    def check(self, log: Log) -> None:
        """Refuse a log that has dates where the scenario has none, or the other way round."""
        if log.has_dates != self._has_dates:
            raise InputError(
                "The log has dates, and the scenario has no start_date. Add one: the date of its "
                "day 0."
                if log.has_dates
                else "The scenario has a start_date, and the log has no dates. Give the log dates, "
                "or replace start_date with start_time, the log's second at which day 0 begins."
            )

    def _by_local_clock(self, day: float, time: Any) -> float:
        """Move a day by as much as the clocks of the zone of `time` have changed since `time`."""
        if not isinstance(time, datetime) or time.tzinfo is None:
            return day
        offset = self._offset(day, time.tzinfo)
        moved = day - (offset - self._read(time)[1])
        # The hour that the clocks skip has no such moment, and the one after it serves.
        return moved if self._offset(moved, time.tzinfo) == offset else day

    def _offset(self, day: float, zone: tzinfo) -> float:
        """Return the days by which a time zone is ahead of UTC on a day of the course."""
        offset = datetime.fromtimestamp(round(self._start + SECONDS_IN_DAY * day), zone).utcoffset()
        return offset.total_seconds() / SECONDS_IN_DAY if offset else 0.0

    def _read(self, time: Any) -> tuple[float, float]:
        """Return a time's seconds, and the days by which its time zone is ahead of UTC."""
        if self._has_dates:
            moment = read_moment(time)
            return moment.seconds, moment.utc_offset / SECONDS_IN_DAY
        if is_date(time):
            raise InputError(
                f"The course's times are numbers, not dates, so {time} is not on its clock. "
                "Give seconds, or add a start_date to the scenario."
            )
        try:
            return float("" if isinstance(time, bool) else time), 0.0
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"Cannot read the time {time!r}. Give seconds.") from None
