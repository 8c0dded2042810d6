"""These are the intervals and tests of a comparison.

The run is the sampling unit, as its students share a curriculum. A trained teacher has a second
one, the seed of its training.
"""

import math
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import bdtr, stdtrit

from teachenv.support.arrays import Floats


def half_width(samples: Floats) -> Floats:
    """Return the half-width of the 95% t interval for the mean over the first axis.

    A single sample gives NaN.
    """
    squares = ((samples - samples.mean(axis=0)) ** 2).sum(axis=0)
    return half_width_from(squares, len(samples))


def half_width_from(squares: Floats, count: int) -> Floats:
    """Return the same half-width, from the sum of squared deviations of `count` samples."""
    if count < 2:
        return np.full(squares.shape, np.nan)
    return np.asarray(stdtrit(count - 1, 0.975) * np.sqrt(squares / (count - 1) / count))


def lead_over_seeds(own: Floats, other: Floats | None = None) -> tuple[float, float]:
    """Return a teacher's mean lead over another, and the half-width of its 95% interval.

    Each argument has a row for each training seed, and a column for each run. Without `other`,
    the result is for the teacher's own score.

    The runs and each teacher's seeds get a t interval each, and these are added in quadrature
    (Banerjee's method). Pooling their degrees of freedom would cover too little with two or three
    seeds. A teacher with a single row is taken as it is: the interval then says nothing of how
    another training would do.
    """
    if other is None:
        other = np.zeros((1, own.shape[1]))
    by_run = own.mean(axis=0) - other.mean(axis=0)
    widths = [float(half_width(by_run))]
    for scores in (own, other):
        if len(scores) > 1:
            widths.append(float(half_width(scores.mean(axis=1))))
    return float(by_run.mean()), math.hypot(*widths)


def holm(p_values: Floats) -> Floats:
    """Apply Holm's step-down correction, which bounds the chance of any false finding."""
    order = np.argsort(p_values)
    corrected = np.empty_like(p_values)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1.0)


def sign_tests(scores: pd.DataFrame) -> pd.DataFrame:
    """Test every pair of columns of a table of runs by teachers, two-sided. Ties are dropped."""
    rows = []
    for teacher, other in combinations(scores.columns, 2):
        wins = int((scores[teacher] > scores[other]).sum())
        losses = int((scores[teacher] < scores[other]).sum())
        tail = bdtr(min(wins, losses), wins + losses, 0.5)
        rows.append((teacher, other, wins, losses, min(1.0, 2 * float(tail))))
    tests = pd.DataFrame(rows, columns=["teacher", "other", "wins", "losses", "p"])
    return tests.assign(p_holm=holm(tests["p"].to_numpy(np.float64)))


def p_values_against(scores: pd.DataFrame, baseline: str) -> pd.Series:
    """Return each other teacher's sign test against `baseline`, corrected over all the pairs."""
    tests = sign_tests(scores)
    later = tests[tests["teacher"] == baseline].set_index("other")
    earlier = tests[tests["other"] == baseline].set_index("teacher")
    p_values: pd.Series = pd.concat([later["p_holm"], earlier["p_holm"]])
    return p_values


def share_of_headroom(gaps: Floats, headroom: Floats) -> tuple[Floats, Floats]:
    """Return each teacher's mean gap as a share of the mean headroom, with its half-width.

    `gaps` has a row for each run and a column for each teacher. The interval is by the delta
    method.
    """
    if not headroom.mean() > 0:
        return np.full(gaps.shape[1], np.nan), np.full(gaps.shape[1], np.nan)
    share = gaps.mean(axis=0) / headroom.mean()
    return share, half_width((gaps - share * headroom[:, None]) / headroom.mean())
