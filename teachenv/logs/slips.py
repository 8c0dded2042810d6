"""What goes wrong when logs are typed or put together: copied rows, and far-off times."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from teachenv.logs.log import ANSWER_COLUMNS, Log
from teachenv.logs.times import moment_text
from teachenv.support.terminal import counted
from teachenv.support.units import SECONDS_IN_DAY

_LEAST_FOR_PATTERN = 5
_LEAST_GAP = 180 * SECONDS_IN_DAY


def copies(rows: pd.DataFrame) -> pd.Series:
    """Which rows repeat an answer that was given only once.

    On a coarse clock, a learner can give the same answer twice within a tick. So equal rows are
    copies only if all of a learner's rows come equally often, or if the clock is too fine for that.
    """
    is_repeat = rows.duplicated(ANSWER_COLUMNS)
    if not is_repeat.any():
        return is_repeat
    distinct = rows[~is_repeat]
    has_hours = (rows["time"] % SECONDS_IN_DAY).nunique() > 1
    if has_hours and is_repeat.sum() > distinct.duplicated(["learner", "time"]).sum():
        return is_repeat
    same = rows.groupby(ANSWER_COLUMNS, sort=False)["time"]
    size = same.transform("size")
    counts = size[~is_repeat]
    by_learner = counts.groupby(distinct["learner"])
    times = by_learner.agg(np.gcd.reduce).where(by_learner.size() >= _LEAST_FOR_PATTERN)
    factor = rows["learner"].map(times).fillna(np.gcd.reduce(counts.to_numpy()))
    return same.cumcount() >= size / factor


def far_off(times: pd.Series, log: Log) -> pd.Series:
    """Which times are a few, cut off from the rest by half a year and by more than those span."""
    ordered = np.sort(times.to_numpy())
    count = len(times)
    if count < 3 or log.is_order_only:
        return pd.Series(False, times.index)
    few = int(np.clip(count // 10, 1, max(20, count // 1000)))
    gaps = np.diff(ordered)
    wide = np.flatnonzero(gaps > max(_LEAST_GAP, ordered[-few - 1] - ordered[few]))
    first = ordered[max(wide[wide < few] + 1, default=0)]
    last = ordered[min(wide[wide >= count - 1 - few], default=-1)]
    is_far = ~times.between(first, last)
    return is_far & (2 * is_far.sum() < count)


def warnings(log: Log, rows: pd.DataFrame) -> Iterator[str]:
    """`rows` are the answers in the order of their source."""
    if log.is_order_only:
        yield (
            "The log has only an order, not times, so it says nothing about forgetting or about "
            "when to review. If the column does count time, give --time-unit."
        )
    practice = log.practice()
    if len(far := practice[far_off(practice["time"], log)]):
        learner, item, time = far[["learner", "item", "time"]].iloc[-1]
        yield (
            f"The log has {counted(len(far), 'answer')} far in time from all the others, such as "
            f"that of {learner!r} to {item!r} at {moment_text(time, log)}. Check for a typing slip."
        )
    if repeats := _suspect_repeats(rows):
        yield (
            f"{repeats:,} of the {len(log.answers):,} answers repeat another in every way. They "
            "are kept, as the clock is coarse. If they are duplicates, remove them: they make a "
            "model look better than it is."
        )


def _suspect_repeats(rows: pd.DataFrame) -> int:
    """True repeats are a minority, and are written within the sitting in which they were given."""
    repeats = int(rows.duplicated(ANSWER_COLUMNS).sum())
    if not repeats:
        return 0
    sitting = (rows.groupby("learner")["time"].diff() != 0).groupby(rows["learner"]).cumsum()
    apart = repeats - rows[ANSWER_COLUMNS].assign(sitting=sitting).duplicated().sum()
    return repeats if apart > len(rows) / 100 or repeats > len(rows) / 3 else 0
