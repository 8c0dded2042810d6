"""Dates written as text."""

import re
import warnings

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from teachenv.logs.cells import bad_cell

#: How to put the three numbers of a `_SHORT_DATE` in the order year, month, day.
DATE_ORDERS = {"day-first": r"\3-\2-\1", "month-first": r"\3-\1-\2", "year-first": r"\1-\2-\3"}
_SHORT_DATE = r"^(\d\d?)[/.-] ?(\d\d?)[/.-] ?(\d{4}|\d\d)\b,?"
_ISO_DATE = r"\d{4}[/.-]\d\d?[/.-]\d|\d{8}T"
_NAMED_MONTH = r"(?i)\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_EPOCH = pd.Timestamp(0, tz="UTC").as_unit("us")
#: Parsers fill in the year 1 or 1900 where the year or the whole date is missing.
FIRST_YEAR = 1901
_OFFSET = r"(?i)(?::\d\d(?:[.,]\d+)?|T\d{2,6}|[AP]M|UTC|GMT)\s?([+-])(\d\d?):?(\d\d)?(?!\d)"


def looks_like_date(text: str) -> bool:
    """Say whether a text is meant as a date, be it a valid one or not."""
    return starts_with_date(text.strip()) or re.search(_NAMED_MONTH, text) is not None


def starts_with_date(text: str) -> bool:
    """Say whether a text opens with a date in digits, such as 2024-03-29 or 29/3/24."""
    return bool(re.match(_ISO_DATE, text) or re.match(_SHORT_DATE, text))


def utc_offset(text: str) -> float:
    """Return the seconds by which a written time is ahead of UTC, or 0 if it does not say."""
    offset = re.search(_OFFSET, text)
    if offset is None:
        return 0.0
    sign, hours, minutes = offset.groups("0")
    seconds = 3600.0 * int(hours) + 60.0 * int(minutes)
    return seconds if sign == "+" else -seconds


def date_seconds(cells: pd.Series, date_order: str | None) -> pd.Series:
    """Return dates as seconds since 1970. Those without a zone are taken as UTC."""
    distinct = cells.drop_duplicates()  # A quiz has one time for all its questions.
    seconds = _distinct_seconds(distinct, date_order).to_numpy()
    codes, _ = pd.factorize(cells)  # Both are in the order of first appearance.
    return pd.Series(seconds[codes], cells.index, name=cells.name)


def _distinct_seconds(cells: pd.Series, date_order: str | None) -> pd.Series:
    text = _standard_text(cells, date_order)
    is_iso = text.str.match(_ISO_DATE)
    seconds = parse(text.where(is_iso), "ISO8601")
    if seconds.notna().all():
        return seconds
    # Without a year and a day, a parser fills in its own.
    is_spelled = text.str.contains(_NAMED_MONTH) & text.str.contains(r"^[^:]*\d\D+\d\d|:.* \d{4}$")
    # It would also swap an impossible month with the day.
    has_month = ~text.str.match(r"\d{4}[/.-](?:1[3-9]|[2-9]\d)")
    rest = text[seconds.isna() & (is_iso | is_spelled) & has_month]
    if len(rest):
        seconds = seconds.fillna(_parse_other(rest))
    if seconds.isna().any():
        kind = f"{date_order} date" if date_order else "date"
        raise bad_cell(
            cells[seconds.isna()],
            f"which is not a {kind}",
            "Write all times as numbers or all as dates, such as 2024-03-29 20:32, or name the "
            "right column with --time-column.",
        )
    return seconds


def parse(text: pd.Series, layout: str) -> pd.Series:
    """Return dates in one layout as seconds since 1970, or NaN where the layout does not fit."""
    moments = pd.to_datetime(text, format=layout, utc=True, errors="coerce")
    moments = moments.where(moments.dt.year >= FIRST_YEAR)
    return (moments.dt.as_unit("us") - _EPOCH).dt.total_seconds()


def _standard_text(cells: pd.Series, date_order: str | None) -> pd.Series:
    """Rewrite dates so that pandas cannot misread them: the year first, and zones as offsets."""
    text = cells.str.replace("[\\s\u00a0\u202f]+", " ", regex=True)
    # dateutil would read GMT+2 as two hours behind, as POSIX does.
    text = text.str.replace(r" ?(?:UTC|GMT)([+-]\d)", r"\1", regex=True)
    text = text.str.replace(r" (?:UTC|GMT)$", "", regex=True)
    text = text.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    is_short = text.str.match(_SHORT_DATE)
    if is_short.any():
        return text.mask(is_short, _year_first(text[is_short], date_order))
    return text


def _parse_other(text: pd.Series) -> pd.Series:
    """Read dates that are not ISO's. One layout is tried on all first, since that is fast."""
    with warnings.catch_warnings(action="ignore"):
        layout = guess_datetime_format(text.iloc[0]) or "mixed"
        seconds = parse(text, layout)
        return seconds.fillna(parse(text[seconds.isna()], "mixed"))


def _year_first(text: pd.Series, date_order: str | None) -> pd.Series:
    """Rewrite dates such as 29/3/24 as 2024-3-29."""
    text = text.str.replace(
        _SHORT_DATE, DATE_ORDERS[date_order or _evident_order(text)], regex=True
    )
    text = text.str.replace(r"^([7-9]\d-)", r"19\1", regex=True)
    return text.str.replace(r"^(\d\d-)", r"20\1", regex=True)


def _evident_order(text: pd.Series) -> str:
    """Tell whether the day or the month comes first, from a number that is over 12."""
    days = text.str.replace(_SHORT_DATE + ".*", r"\1 \2", regex=True).unique()
    first, second = zip(*(map(int, day.split()[:2]) for day in days), strict=True)
    if text.str.match(r"\d\d-\d\d-\d\d\b").all() and max(second) <= 12:
        raise bad_cell(
            text,
            "where the year may come first or last",
            "Say which with --date-order day-first, month-first or year-first.",
        )
    if max(first) > 12 or first == second:
        return "day-first"
    if max(second) > 12:
        return "month-first"
    raise bad_cell(
        text,
        "and no date shows whether the day or the month comes first",
        "Say which with --date-order day-first or --date-order month-first.",
    )
