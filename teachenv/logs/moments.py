"""Single times as a user gives them, read as a log's time column would be."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from teachenv.logs import dates, times
from teachenv.logs.cells import CellError, cell_text, numbers
from teachenv.logs.log import Log
from teachenv.support.errors import InputError

_ISO_TEXT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?")


class Moment(NamedTuple):
    """A point in time, with the time zone in which it was given."""

    #: Since the start of 1970 in UTC.
    seconds: float
    #: The seconds by which the zone is ahead of UTC. A time without a zone is in UTC.
    utc_offset: float = 0.0


def read_moment(value: object) -> Moment:
    """Read one time: a text, a number, a date, a datetime, a datetime64 or a Timestamp.

    The result is that of a log whose time column holds only this value. So 20270105 is a date,
    and 1800000000 counts seconds since 1970.

    Raises:
        InputError: if the value is not a time, or could be several, as 01/02/2027 could.
    """
    return _plain_moment(value) or _moment_as_in_a_log(value)


def is_date(value: object) -> bool:
    """Say whether a value is a date of any kind, as opposed to a number or to nonsense."""
    if not isinstance(value, str):
        return isinstance(value, date | np.datetime64)
    with suppress(ValueError):
        float(value)
        return False
    return dates.looks_like_date(value)


def parse_moment(value: object, log: Log) -> float:
    """Return a date, or a number in the log's own unit, in the seconds of `log.answers`."""
    if is_date(value):
        if not log.has_dates:
            raise InputError(
                f"The log's times are numbers, not dates, so {value} is not on its clock. "
                "Give a number in the log's own unit."
            )
        return read_moment(value).seconds
    text = pd.Series([cell_text(value)], dtype="str")
    number = numbers(text)
    if number.isna().any():
        example = "a date, such as 2024-03-29" if log.has_dates else "a number in the log's unit"
        raise InputError(f"Cannot read the time {value!r}. Give {example}.")
    compact = times.compact_dates(text)
    if log.has_dates and compact is not None:
        return float(compact.iloc[0])
    seconds = times.on_clock(number, log.seconds_per_unit, log.time_origin)
    if log.has_dates and not times.is_plausible_date(seconds).all():
        raise InputError(
            f"The log's times are dates, and {value} is not on its clock. "
            "Give a date, such as 2024-03-29 or 2024-03-29T20:32."
        )
    return float(seconds.iloc[0])


def _plain_moment(value: object) -> Moment | None:
    """Read the usual forms in microseconds. Return None for those that need the log's reader."""
    if isinstance(value, int | float | np.integer | np.floating):
        is_epoch = times.EARLIEST_DATE <= value <= times.LATEST_DATE
        return Moment(float(value)) if is_epoch else None
    if isinstance(value, str) and _ISO_TEXT.fullmatch(value):
        with suppress(ValueError):
            value = datetime.fromisoformat(value)
    elif isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]").item()
    elif isinstance(value, date) and not isinstance(value, datetime):
        value = datetime(value.year, value.month, value.day)
    # The year of pandas' NaT is NaN, which fails the comparison too.
    if not isinstance(value, datetime) or not value.year >= dates.FIRST_YEAR:
        return None
    offset = value.utcoffset()
    if offset is None:
        return Moment(value.replace(tzinfo=UTC).timestamp())
    return Moment(value.timestamp(), offset.total_seconds())


def _moment_as_in_a_log(value: object) -> Moment:
    text = pd.Series([cell_text(value)], dtype="str", name="time")
    try:
        seconds, _ = times.read_times(text, unit=None, date_order=None)
    except CellError as error:
        raise InputError(
            f"Cannot read the time {value!r}, {error.problem}. "
            "Give a date, such as 2024-03-29T20:32."
        ) from None
    return Moment(float(seconds.iloc[0]), dates.utc_offset(text.iloc[0]))
