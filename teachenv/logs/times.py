"""A log's clock: its time column in seconds."""

import math
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from teachenv.logs import dates
from teachenv.logs.cells import bad_cell, numbers, refuse_rounded
from teachenv.logs.headers import key
from teachenv.logs.log import Log
from teachenv.support.units import SECONDS_IN_DAY

DAY = float(SECONDS_IN_DAY)
TIME_UNITS = {
    "nanoseconds": 1e-9,
    "microseconds": 1e-6,
    "milliseconds": 1e-3,
    "seconds": 1.0,
    "minutes": 60.0,
    "hours": 3_600.0,
    "days": DAY,
    "weeks": 7 * DAY,
    "spreadsheet": DAY,
    "order": 1.0,
}
_SHORT_UNITS = {
    "ns": "nanoseconds",
    "us": "microseconds",
    "ms": "milliseconds",
    "s": "seconds",
    "sec": "seconds",
    "secs": "seconds",
    "min": "minutes",
    "h": "hours",
    "d": "days",
}
_EPOCH_UNITS = ("seconds", "milliseconds", "microseconds", "nanoseconds")
#: Columns that count answers, not time, as `key` writes them.
_ORDERS = (
    *("order", "orderid", "problemlogid", "actionnum", "actionid", "solvingid", "row", "rowid"),
    *("index", "position", "sequence", "trial", "trialindex", "attempt"),
)
_SPREADSHEET_ORIGIN = -25_569 * DAY  # 1899-12-30
#: A number is taken for a date only from 1990 to 2100. These are their seconds since 1970.
EARLIEST_DATE = 631_152_000
LATEST_DATE = 4_102_444_800


@dataclass(frozen=True)
class TimeScale:
    """How a log's source counts time: its time n is `origin + n * seconds_per_unit` seconds."""

    #: The same in words, for the log's notes.
    reading: str
    has_dates: bool
    seconds_per_unit: float = 1.0
    origin: float = 0.0
    #: Whether the source gives the time on a wall clock, which depends on the zone.
    is_local: bool = False
    is_order: bool = False


_DATES = TimeScale("dates (UTC where no zone is given)", has_dates=True, is_local=True)


def unit_name(word: str) -> str | None:
    """Return the one of `TIME_UNITS` that a word such as `ms` or `day` stands for, if any."""
    word = word.strip().lower()
    for name in (word, word + "s"):
        if name in TIME_UNITS:
            return name
    return _SHORT_UNITS.get(word)


def read_times(
    cells: pd.Series, unit: str | None, date_order: str | None
) -> tuple[pd.Series, TimeScale]:
    """Return a column of times in seconds, and how it counts time.

    Args:
        unit, date_order: what the user or the format says of numbers, and of dates like 1/2/24.
    """
    if cells.empty:
        return cells.astype(float), TimeScale(unit or "dates", has_dates=unit is None)
    if cells.str.contains(r"[:/]|\d-").all():
        return dates.date_seconds(cells, date_order), _DATES
    refuse_rounded(cells)
    values = numbers(cells)
    if values.isna().any():
        if values.notna().mean() > 0.5:
            raise bad_cell(cells[values.isna()], "among times that are numbers", "Correct it.")
        return dates.date_seconds(cells, date_order), _DATES
    if unit == "order" or (unit is None and key(cells.name) in _ORDERS):
        return values, TimeScale("an order only", has_dates=False, is_order=True)
    compact = compact_dates(cells) if unit is None else None
    if compact is not None:
        return compact, _DATES
    unit = unit or _named_unit(str(cells.name), values) or _evident_unit(cells, values)
    scale = _numeric_scale(values, unit)
    return on_clock(values, scale.seconds_per_unit, scale.origin), scale


def _numeric_scale(values: pd.Series, unit: str) -> TimeScale:
    """Decide whether numbers in a known unit are dates, or on a clock of the log's own."""
    seconds = TIME_UNITS[unit]
    if unit == "spreadsheet":
        return TimeScale(
            "spreadsheet dates",
            has_dates=True,
            seconds_per_unit=seconds,
            origin=_SPREADSHEET_ORIGIN,
            is_local=True,
        )
    if unit in _EPOCH_UNITS and is_plausible_date(values * seconds).mean() > 0.5:
        return TimeScale(f"{unit} since 1970", has_dates=True, seconds_per_unit=seconds)
    reading = f"{unit} on the log's own clock (see --time-unit)"
    return TimeScale(reading, has_dates=False, seconds_per_unit=seconds)


def moment_text(seconds: float, log: Log) -> str:
    """Return a time of `log.answers` as its user would write it."""
    if log.has_dates:
        return f"{np.datetime64(math.floor(seconds), 's')} UTC".replace("T", " ", 1)
    return f"{seconds / log.seconds_per_unit:.12g} on the log's clock"


def in_seconds(values: pd.Series, unit: str) -> pd.Series:
    """Return lengths of time, given in one of `TIME_UNITS`, in seconds."""
    return on_clock(values, TIME_UNITS[unit], 0.0)


def on_clock(values: pd.Series, scale: float, origin: float) -> pd.Series:
    """Return the seconds of times that count units of `scale` seconds from `origin`."""
    if origin:  # Spreadsheets keep times to the millisecond.
        return (values * scale + origin).round(3)
    # 0.001 is not exact as a float, and 1000 is.
    return values * scale if scale >= 1 else values / round(1 / scale)


def is_plausible_date(seconds: pd.Series) -> pd.Series:
    """Find the times that, as seconds since 1970, lie from 1990 to 2100."""
    return seconds.between(EARLIEST_DATE, LATEST_DATE)


def compact_dates(cells: pd.Series) -> pd.Series | None:
    """Read dates such as 20240329 or 20240329180000. Return None unless all are such."""
    for digits, layout in ((6, "%Y%m%d"), (12, "%Y%m%d%H%M%S")):
        if cells.str.fullmatch(rf"(?:19|20)\d{{{digits}}}").all():
            seconds = dates.parse(cells, layout)
            if is_plausible_date(seconds).all():
                return seconds
    return None


def unit_in_name(name: str) -> str | None:
    """Return the unit that a column's name states, as `day` and `time (ms)` do."""
    units = map(unit_name, re.findall("[A-Z]?[a-z]+|[A-Z]+", name))
    return next((unit for unit in units if unit and unit != "order"), None)


def _named_unit(name: str, values: pd.Series) -> str | None:
    """Return the unit in a time column's name. Its days may be a spreadsheet's dates."""
    unit = unit_in_name(name)
    is_serial = is_plausible_date(values * DAY + _SPREADSHEET_ORIGIN).all()
    return "spreadsheet" if unit == "days" and is_serial else unit


def _evident_unit(cells: pd.Series, values: pd.Series) -> str:
    """Tell what numbers count from their size, and refuse those that leave a doubt."""
    if is_plausible_date(values * DAY + _SPREADSHEET_ORIGIN).all():
        if "date" in str(cells.name).lower() or (values % 1 != 0).any():
            return "spreadsheet"
        raise bad_cell(
            cells,
            "which may be a spreadsheet's date or a count of seconds",
            "Say which with --time-unit spreadsheet or --time-unit seconds.",
        )
    if values.abs().max() < EARLIEST_DATE:
        return "seconds"
    fits = {unit: is_plausible_date(values * TIME_UNITS[unit]) for unit in _EPOCH_UNITS}
    unit = max(fits, key=lambda unit: fits[unit].sum())
    if not fits[unit].all():
        raise bad_cell(
            cells[~fits[unit]],
            "and the times are neither all dates in one unit since 1970 nor plausible as seconds",
            "Correct it, or give the unit with --time-unit.",
        )
    return unit
