"""How long each answer took, in seconds."""

import pandas as pd

from teachenv.logs.cells import bad_cell, has_no_value, numbers
from teachenv.logs.times import in_seconds, unit_in_name

_AMOUNT = r"(\d+(?:[.,]\d+)?)"
#: Each layout has four groups: days, hours, minutes and seconds.
_LAYOUTS = (
    rf"P(?:{_AMOUNT}D)?T(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}S)?",  # ISO 8601, as in xAPI.
    rf"(?:(\d+) days?,? )?(?:(\d+):)?(\d+):{_AMOUNT}",
    rf"(?:{_AMOUNT} ?d[a-z]* ?)?(?:{_AMOUNT} ?h[a-z]* ?)?(?:{_AMOUNT} ?min[a-z]* ?)?"
    rf"(?:{_AMOUNT} ?s[a-z]*)?",
)
_SECONDS_IN_PARTS = [86_400, 3_600, 60, 1]
#: Few answers take under 0.3 seconds or over 100, so a median outside these shows the unit.
_MOST_SECONDS = 100
_FEWEST_MILLISECONDS = 300


def read_response_times(cells: pd.Series, unit: str | None) -> tuple[pd.Series, str]:
    """Return each answer's seconds (NaN where not measured), and how the cells were read.

    Args:
        cells: numbers, or durations such as `PT4.2S`, `0:04` and `1 min 4 secs`.
        unit: what the numbers count, if the format says so.
    """
    filled = cells[~has_no_value(cells)]
    values = numbers(filled)
    if values.isna().any():
        seconds = _written_durations(filled)
        reading = "durations"
    else:
        reading = unit or unit_in_name(str(cells.name)) or _evident_unit(filled, values)
        seconds = in_seconds(values, reading)
    # Platforms write 0 or a negative number where their timer failed.
    return seconds.where(seconds > 0).reindex(cells.index), reading


def _written_durations(cells: pd.Series) -> pd.Series:
    seconds = pd.Series(float("nan"), cells.index)
    for layout in _LAYOUTS:
        parts = cells[seconds.isna()].str.extract(f"(?i)^{layout}$")
        amounts = parts.apply(lambda part: part.str.replace(",", ".")).astype(float)
        seconds = seconds.fillna((amounts * _SECONDS_IN_PARTS).sum(axis=1, min_count=1))
    unread = cells[seconds.isna()]
    if len(unread):
        words = unread[numbers(unread).isna()]
        raise bad_cell(
            words if len(words) else unread,
            "which is not a response time like the others",
            "Write them all as numbers, or all as durations such as 0:04 or PT4S.",
        )
    return seconds


def _evident_unit(cells: pd.Series, values: pd.Series) -> str:
    """Tell seconds from milliseconds by the typical answer."""
    measured = values[values > 0]
    if measured.empty or measured.median() <= _MOST_SECONDS:
        return "seconds"
    if measured.median() >= _FEWEST_MILLISECONDS:
        return "milliseconds"
    raise bad_cell(
        cells,
        "which may be seconds or milliseconds",
        "Put the unit in the column's name, such as response_seconds or response_ms.",
    )
