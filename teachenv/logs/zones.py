"""Local times, with their zone in a column of its own."""

import re
import zoneinfo
from datetime import timedelta, timezone, tzinfo

import numpy as np
import pandas as pd

from teachenv.logs.cells import has_no_value

#: North American tutors log these, which the tz database lacks.
_HOURS = {"EDT": -4, "CST": -6, "CDT": -5, "MDT": -6, "PST": -8, "PDT": -7, "Z": 0}
_OWN_ZONE = r":\d\d(?:[.,]\d+)? ?(?:Z|UTC|GMT|[+-]\d)"


def in_utc(seconds: pd.Series, cells: pd.Series, zones: pd.Series) -> tuple[pd.Series, list[str]]:
    """Return times in UTC, and the names in `zones` that are no known zone.

    Args:
        seconds, cells: the times read as if in UTC, and as written. A cell may have its own zone.
    """
    is_local = ~has_no_value(zones) & ~cells.str.contains(_OWN_ZONE)
    seconds = seconds.copy()
    unknown = []
    for name, times in seconds[is_local].groupby(zones[is_local]):
        zone = _zone(str(name))
        if zone is None:
            unknown.append(str(name))
            continue
        wall = pd.DatetimeIndex(pd.to_datetime(times // 1, unit="s"))
        # The hour that comes twice in autumn is taken for the first.
        local = wall.tz_localize(
            zone, ambiguous=np.ones(len(wall), np.bool_), nonexistent=timedelta(hours=1)
        )
        seconds[times.index] = times + (local.tz_convert(None) - wall).total_seconds().to_numpy()
    return seconds, unknown


def _zone(name: str) -> tzinfo | None:
    """Return the zone of an abbreviation, an offset or a name of the tz database, if known."""
    if name.upper() in _HOURS:
        return timezone(timedelta(hours=_HOURS[name.upper()]))
    offset = re.fullmatch(r"(?i)(?:UTC|GMT)? ?([+-])([01]?\d):?([0-5]\d)?", name)
    if offset:
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(shift if offset[1] == "+" else -shift)
    known = {each.lower(): each for each in zoneinfo.available_timezones()}
    return zoneinfo.ZoneInfo(known[name.lower()]) if name.lower() in known else None
