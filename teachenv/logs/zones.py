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
    """`seconds` is `cells` read as UTC. Also returns the names that are no known zone."""
    is_local = ~has_no_value(zones) & ~cells.str.contains(_OWN_ZONE)
    seconds = seconds.copy()
    strange = []
    for name, times in seconds[is_local].groupby(zones[is_local]):
        if (zone := _zone(str(name))) is None:
            strange.append(str(name))
            continue
        wall = pd.DatetimeIndex(pd.to_datetime(times // 1, unit="s"))
        # The hour that comes twice in autumn is taken for the first.
        local = wall.tz_localize(zone, np.ones(len(wall), np.bool_), timedelta(hours=1))
        seconds[times.index] = times + (local.tz_convert(None) - wall).total_seconds().to_numpy()
    return seconds, strange


def _zone(name: str) -> tzinfo | None:
    if name.upper() in _HOURS:
        return timezone(timedelta(hours=_HOURS[name.upper()]))
    if offset := re.fullmatch(r"(?i)(?:UTC|GMT)? ?([+-])([01]?\d):?([0-5]\d)?", name):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(shift if offset[1] == "+" else -shift)
    known = {each.lower(): each for each in zoneinfo.available_timezones()}
    return zoneinfo.ZoneInfo(known[name.lower()]) if name.lower() in known else None
