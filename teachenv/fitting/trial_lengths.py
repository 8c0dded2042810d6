"""This module reads off a log's clock how long each trial took, from its start to the next one's.

A log seldom says whether a row's time is that of the question or of the response. And where the
clock starts again in each block, only the order of the source's rows shows which trial came next.
So each reading is tried. One is possible if its trials do not overlap, and the best of those
leaves the most regular pauses between a response and the next question.
"""

from itertools import product

import numpy as np

from teachenv.fitting.numbered_log import NumberedLog
from teachenv.support.arrays import Floats, Ints
from teachenv.support.units import SECONDS_IN_DAY

#: After a longer pause than this, in seconds, the learner had left.
_LONGEST_PAUSE = 30.0
#: A clock that counts whole seconds can make trials seem to overlap by this much.
_ROUNDING = 1.0
_MOST_OVERLAPS = 0.03


def trial_lengths(log: NumberedLog, expected_response: Floats) -> Floats:
    """Return each row's whole trial in seconds, or NaN where the log does not show it.

    Args:
        expected_response: the seconds that stand in for each response that was not measured.
    """
    is_measured = log.seconds > 0
    response = np.where(is_measured, log.seconds, expected_response)
    stamps = SECONDS_IN_DAY * log.day
    orders = [np.arange(len(stamps))]
    if log.source_row is not None:
        orders.append(np.lexsort((log.source_row, log.learner)))

    best = np.full(len(stamps), np.nan)
    least_spread = np.inf
    for order, starts in product(orders, (stamps, stamps - response)):
        lengths = _until_next(starts, log.learner, order)
        pauses = lengths - response
        is_in_sitting = pauses <= _LONGEST_PAUSE
        measured = pauses[is_in_sitting & is_measured]
        if not len(measured) or np.mean(measured < -_ROUNDING) > _MOST_OVERLAPS:
            continue
        spread = measured[measured >= -_ROUNDING].std()
        if spread < least_spread:
            least_spread = spread
            best = np.where(is_in_sitting & (lengths > 0), lengths, np.nan)
    return best


def _until_next(starts: Floats, learner: Ints, order: Ints) -> Floats:
    """Return the seconds from each row's start to that of its learner's next row in `order`."""
    lengths = np.full(len(starts), np.nan)
    has_next = np.diff(learner[order]) == 0
    lengths[order[:-1][has_next]] = np.diff(starts[order])[has_next]
    return lengths
