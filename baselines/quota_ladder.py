"""A *ladder* is a coarse map of a `spaced` memory, on which a dynamic programme can run.

A skill's ten traces are summed up in two numbers. Its *rung* is the strength that it would have at
the exam with no more reviews. Its *rest* is 0 if it has been reviewed in this sitting, 1 if in the
last, and otherwise 2. Traces depend only on the days of the reviews, so one ladder serves for all.
"""

from typing import NamedTuple

import numpy as np

from teachenv.beliefs.outlook import MOST_REVIEWS
from teachenv.students.spaced import TIME_SCALES, Spaced
from teachenv.support.arrays import Array, Flags, Floats, Ints

RESTS = 3
#: More rungs gain next to nothing on Pacing, and half as many lose about 0.002.
RUNGS = 29
#: The strength at a review is rounded to one of so many values.
_REVIEW_STRENGTHS = 128
#: By rest, how often the usual skill is reviewed on an occasion. A place has that skill's traces.
_USUAL_RATES = np.array([0.05, 0.15, 0.15])[:, None]


class Ladder(NamedTuple):
    """What a review does on each of T occasions, at each place. A *place* is a rest and a rung."""

    #: (rungs,) the strength of each rung, and some strengths that a skill may have at a review.
    exam_strengths: Floats
    review_strengths: Floats
    #: (T, rests, rungs) which of `review_strengths` a place has.
    strength_now: Ints
    #: (T, rests, rungs) the rung that a review leads to. It may lie between two.
    reached: Floats
    #: (T,) whether an occasion is the last of its sitting.
    ends_sitting: Flags

    def rung_of(self, strengths: Array) -> Floats:
        """Return where some strengths at the exam lie on the ladder."""
        return _rung_of(strengths, self.exam_strengths)


def ladder_for(model: Spaced, days: Floats, exam: float) -> Ladder:
    """Return the ladder for occasions on some `days`, by following the usual skill through them."""
    strengths = np.linspace(0, _top_strength(model, days, exam), RUNGS)
    waits = np.diff(days, append=exam)
    ends_sitting = waits > 0
    now = np.empty((len(days), RESTS, RUNGS))
    reached = np.empty(now.shape)
    # A place holds its share of the usual skills times their mean traces, and then that share.
    held = np.zeros((RESTS, RUNGS, len(TIME_SCALES) + 1))
    held[-1, 0, -1] = 1
    for occasion, day in enumerate(days):
        shares = held[..., -1]
        traces = held[..., :-1] / np.where(shares > 0, shares, 1)[..., None]
        after = _practised(model, traces)
        at_exam = _readout(model, exam - day)
        gain = _filled((after - traces) @ at_exam, shares)
        now[occasion] = strengths + _filled(traces @ (model.weights - at_exam), shares)
        reached[occasion] = _rung_of(strengths + gain, strengths)

        reviewed = np.dstack([after, np.ones(shares.shape)]) * (shares * _USUAL_RATES)[..., None]
        held *= 1 - _USUAL_RATES[..., None]
        beyond, rung = np.modf(reached[occasion])
        np.add.at(held[0], rung.astype(int), reviewed * (1 - beyond[..., None]))
        np.add.at(held[0], rung.astype(int) + 1, reviewed * beyond[..., None])
        if ends_sitting[occasion]:
            held[..., :-1] *= np.exp(-waits[occasion] / TIME_SCALES)
            held = np.stack([np.zeros_like(held[0]), held[0], held[1] + held[2]])
    rounded = np.linspace(0, now.max(), _REVIEW_STRENGTHS)
    strength_now = np.rint(now / rounded[1]).astype(np.int64)
    return Ladder(strengths, rounded, strength_now, reached, ends_sitting)


def _top_strength(model: Spaced, days: Floats, exam: float) -> float:
    """Return the strength at the exam after a few more even reviews than a quota can have."""
    reviews = np.linspace(days[0], days[-1], MOST_REVIEWS + 2)
    traces = np.zeros(len(TIME_SCALES))
    for wait in np.diff(reviews, prepend=days[0]):
        traces = _practised(model, traces * np.exp(-wait / TIME_SCALES))
    return float(traces @ _readout(model, exam - days[-1]))


def _rung_of(strengths: Array, rungs: Floats) -> Floats:
    # It stays under the top, so that there is always a rung above.
    return np.asarray(np.clip(strengths / rungs[1], 0, len(rungs) - 1.001), np.float64)


def _readout(model: Spaced, wait: float) -> Floats:
    """Return what a unit of each trace adds to the strength after a wait."""
    return np.asarray(model.weights * np.exp(-wait / TIME_SCALES))


def _practised(model: Spaced, traces: Floats) -> Floats:
    rows = traces.reshape(-1, len(TIME_SCALES))
    after = model.practise(rows, np.zeros(len(rows)), np.ones(len(rows), np.bool_), {})
    return after.reshape(traces.shape)


def _filled(values: Floats, shares: Floats) -> Floats:
    """Give each place that no usual skill reaches a value from the nearest rungs that one does."""
    for row, share in zip(values, shares, strict=True):
        (known,) = share.nonzero()
        if len(known):
            row[:] = np.interp(np.arange(RUNGS), known, row[known])
    return values
