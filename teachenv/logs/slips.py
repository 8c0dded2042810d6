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
    """Find the rows that repeat an answer that was given only once.

    On a coarse clock, a learner can give the same answer twice within a tick. So equal rows are
    copies only if all of a learner's rows come equally often, or if the clock is too fine for that.
    """
    is_repeat = rows.duplicated(ANSWER_COLUMNS)
    if not is_repeat.any():
        return is_repeat
    distinct = rows[~is_repeat]
    has_hours = (rows["time"] % SECONDS_IN_DAY).nunique() > 1
    simultaneous_answers = distinct.duplicated(["learner", "time"]).sum()
    if has_hours and is_repeat.sum() > simultaneous_answers:
        return is_repeat

    # A log that was joined to itself has every row a multiple of that many times.
    equal_rows = rows.groupby(ANSWER_COLUMNS, sort=False)["time"]
    occurrences = equal_rows.transform("size")
    counts = occurrences[~is_repeat]
    by_learner = counts.groupby(distinct["learner"])
    learner_factors = by_learner.agg(np.gcd.reduce).where(by_learner.size() >= _LEAST_FOR_PATTERN)
    log_factor = np.gcd.reduce(counts.to_numpy())
    factor = rows["learner"].map(learner_factors).fillna(log_factor)
    return equal_rows.cumcount() >= occurrences / factor


def far_off(times: pd.Series, log: Log) -> pd.Series:
    """Find the few times that lie over half a year from the rest, and further than those span."""
    ordered = np.sort(times.to_numpy())
    count = len(times)
    if count < 3 or log.is_order_only:
        return pd.Series(False, times.index)
    few = int(np.clip(count // 10, 1, max(20, count // 1000)))
    span_of_the_rest = ordered[-few - 1] - ordered[few]
    # Gap n lies between the times n and n + 1.
    wide_gaps = np.flatnonzero(np.diff(ordered) > max(_LEAST_GAP, span_of_the_rest))
    early_gaps = wide_gaps[wide_gaps < few]
    late_gaps = wide_gaps[wide_gaps >= count - 1 - few]
    first = ordered[max(early_gaps + 1, default=0)]
    last = ordered[min(late_gaps, default=-1)]
    is_far = ~times.between(first, last)
    is_minority = 2 * is_far.sum() < count
    return is_far & is_minority


def warnings(log: Log, rows: pd.DataFrame) -> Iterator[str]:
    """Yield what may make results from a log wrong. `rows` are its answers in source order."""
    if log.is_order_only:
        yield (
            "The log has only an order, not times, so it says nothing about forgetting or about "
            "when to review. If the column does count time, give --time-unit."
        )
    practice = log.practice()
    far = practice[far_off(practice["time"], log)]
    if len(far):
        learner, item, time = far[["learner", "item", "time"]].iloc[-1]
        yield (
            f"The log has {counted(len(far), 'answer')} far in time from all the others, such as "
            f"that of {learner!r} to {item!r} at {moment_text(time, log)}. Check for a typing slip."
        )
    repeats = _suspect_repeats(rows)
    if repeats:
        yield (
            f"{repeats:,} of the {len(log.answers):,} answers repeat another in every way. They "
            "are kept, as the clock is coarse. If they are duplicates, remove them: they make a "
            "model look better than it is."
        )


def _suspect_repeats(rows: pd.DataFrame) -> int:
    """Count the repeated rows if they look like copies, and otherwise return 0.

    True repeats are a minority, and are written within the sitting in which they were given.
    """
    repeats = int(rows.duplicated(ANSWER_COLUMNS).sum())
    if not repeats:
        return 0
    starts_sitting = rows.groupby("learner")["time"].diff() != 0
    sitting = starts_sitting.groupby(rows["learner"]).cumsum()
    apart = repeats - rows[ANSWER_COLUMNS].assign(sitting=sitting).duplicated().sum()
    return repeats if apart > len(rows) / 100 or repeats > len(rows) / 3 else 0
