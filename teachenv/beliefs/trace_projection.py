"""The compiled projection of `spaced` and `retrieval` students. A test holds it to the plain one.

Cells that share a timetable go through it side by side, as the columns of single-precision arrays,
so that the processor works on eight at a time.
"""

from typing import NamedTuple

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.beliefs.posterior import PROBIT
from teachenv.beliefs.projection import Projection, Projector, Timetables
from teachenv.students.retrieval import Retrieval
from teachenv.students.spaced import TIME_SCALES, Spaced
from teachenv.support.arrays import Features, Flags, Floats, Ints
from teachenv.support.compiled import inlined, kernel, leaf

_TRACES = len(TIME_SCALES)
_RATES = (1 / TIME_SCALES).astype(np.float32)
#: So many cells fit in the processor's fastest cache.
_SIDE_BY_SIDE = 256
_ZERO = np.float32(0)
_ONE = np.float32(1)


class _Model(NamedTuple):
    """A model's numbers, with the names that `Retrieval` gives them, and the rules of a course."""

    weights: Features
    saturation: np.float32
    spacing: np.float32
    study_gain: Features
    wrong_gain: Features
    wrong_loss: Features
    outcome_matters: bool
    reads_first: bool
    answers_are_drawn: bool


def projector_for(belief: Belief, reads_first: bool, answers_are_drawn: bool) -> Projector:
    """Return the fastest projector. A model's subclass may change its equations, so it has none."""
    is_compiled = type(belief.prior.average.model) in (Spaced, Retrieval)
    return (TraceProjector if is_compiled else Projector)(belief, reads_first, answers_are_drawn)


class TraceProjector(Projector):
    """Follows each cell's *strength*, the weighted sum of its traces, in which a term is linear."""

    def __init__(self, belief: Belief, reads_first: bool, answers_are_drawn: bool) -> None:
        super().__init__(belief, reads_first, answers_are_drawn)
        model = belief.prior.average.model
        assert isinstance(model, Spaced)
        outcomes = model if isinstance(model, Retrieval) else _DEFAULT_OUTCOMES
        self._model = _Model(
            model.weights.astype(np.float32),
            np.float32(model.saturation),
            np.float32(model.spacing),
            outcomes.study_gain.astype(np.float32),
            outcomes.wrong_gain.astype(np.float32),
            outcomes.wrong_loss.astype(np.float32),
            outcome_matters=outcomes is model,
            reads_first=reads_first,
            answers_are_drawn=answers_are_drawn,
        )
        parameters = belief.prior.cell_parameters
        self._base = parameters["easiness"] + parameters["level"]
        self._learnability = parameters["learnability"]

    def project(
        self, cells: Ints, timetables: Timetables, timetable_of_cell: Ints, wants_chances: bool
    ) -> Projection:
        is_left_to_chance = self._model.outcome_matters and np.isnan(timetables.outcomes).any()
        needs_chances = bool(wants_chances or is_left_to_chance)
        _, schedules, reviews = timetables.days.shape
        strengths = np.empty((schedules, timetables.tests.shape[1], len(cells)))
        chances = np.zeros((schedules, reviews if needs_chances else 0, len(cells)))
        _project(
            self._model,
            *self.belief.memories,
            cells,
            *timetables,
            timetable_of_cell,
            self._curves(cells) if needs_chances else np.empty((5, 0), np.float32),
            self.is_unseen,
            strengths,
            chances,
        )
        terms = strengths[..., None] * self._learnability.take(cells, axis=0)
        terms += self._base.take(cells, axis=0)
        return Projection(terms, chances)

    def _curves(self, cells: Ints) -> Features:
        """Return five rows that give a logit from a strength s: the coefficients of two curves.

        Its mean is linear in s, and 1 + PROBIT * its variance is quadratic, so three points do.
        """
        strengths = np.array([-1.0, 0.0, 1.0])[:, None, None]
        mean, variance = self.logits(
            self._base[cells] + strengths * self._learnability[cells], cells
        )
        below, middle, above = 1 + PROBIT * np.broadcast_to(variance, mean.shape)
        of_mean = mean[1], mean[2] - mean[1]
        of_variance = middle, (above - below) / 2, (above + below) / 2 - middle
        return np.array([*of_mean, *of_variance], np.float32)


#: It fills the places that a `spaced` student does not use.
_DEFAULT_OUTCOMES = Retrieval()


@inlined
def _decay(x: np.float32) -> np.float32:
    """Return exp(-x) for x >= 0, to within 1e-5 of itself or 1e-8, with no call to a library."""
    y = (x if x < np.float32(20) else np.float32(20)) * np.float32(-1 / 32)
    series = np.float32(1 / 120) + y * np.float32(1 / 720)
    series = np.float32(1 / 6) + y * (np.float32(1 / 24) + y * series)
    power = _ONE + y * (_ONE + y * (np.float32(1 / 2) + y * series))
    for _ in range(5):
        power *= power
    return power


@kernel
def _project(
    model: _Model,
    state: Floats,
    last_practised: Floats,
    cells: Ints,
    today: Floats,
    days: Floats,
    tests: Floats,
    outcomes: Floats,
    timetable_of_cell: Ints,
    curves: Features,
    is_unseen: Flags,
    strengths: Floats,
    chances: Floats,
) -> None:
    """Fill in `strengths`, and `chances` if it has room for them, a few cells at a time."""
    present = np.empty((_TRACES, _SIDE_BY_SIDE), np.float32)
    traces = np.empty((_TRACES, _SIDE_BY_SIDE), np.float32)
    strength = np.empty(_SIDE_BY_SIDE, np.float32)
    chance = np.zeros(_SIDE_BY_SIDE, np.float32)
    faster = np.empty(_SIDE_BY_SIDE, np.float32)
    end = 0
    while end < len(cells):
        first = end
        table = timetable_of_cell[first]
        while end < min(first + _SIDE_BY_SIDE, len(cells)) and timetable_of_cell[end] == table:
            end += 1
        count = end - first
        _load(state, last_practised, cells[first:end], today[table], strength, present)

        for schedule, outcome in enumerate(outcomes):
            source = present
            clock = today[table]
            previous = -np.inf
            for review in range(days.shape[2] + 1):
                day = days[table, schedule, review] if review < days.shape[2] else np.inf

                # Read the tests that fall between the previous review and this one.
                for test in range(tests.shape[1]):
                    at = max(tests[table, test], today[table])
                    if previous < at <= day if model.reads_first else previous <= at < day:
                        _read(model, source, count, at - clock, strength)
                        _copy(strength, strengths[schedule, test, first:end])
                if day == np.inf:
                    break

                if chances.shape[1]:
                    _read(model, source, count, day - clock, strength)
                    _find_chances(strength, curves, first, count, chance)
                    for n in range(count if review == 0 else 0):
                        chance[n] *= not is_unseen[cells[first + n]]
                    _copy(chance, chances[schedule, review, first:end])
                if model.outcome_matters:
                    _settle(model, outcome, count, chance)
                    _answer(model, source, count, day - clock, chance, strength, faster, traces)
                else:
                    _practise(model, source, count, day - clock, faster, traces)
                source = traces
                clock = previous = day


@leaf
def _copy(row: Features, into: Floats) -> None:
    for n in range(len(into)):
        into[n] = row[n]


@leaf
def _load(
    state: Floats, last_practised: Floats, cells: Ints, day: float, idle: Features, traces: Features
) -> None:
    """Fill the columns of `traces` with some cells' traces as they are on `day`."""
    for n, cell in enumerate(cells):
        idle[n] = day - last_practised[cell]
        for i in range(_TRACES):
            traces[i, n] = state[cell, 0, i]
    for i in range(_TRACES):
        trace = traces[i]
        for n in range(len(cells)):
            trace[n] *= _decay(idle[n] * _RATES[i])


@leaf
def _read(model: _Model, traces: Features, count: int, wait: float, strength: Features) -> None:
    """Fill in each cell's strength after so many days."""
    for n in range(count):
        strength[n] = 0
    for i in range(_TRACES):
        weight = model.weights[i] * _decay(np.float32(wait) * _RATES[i])
        trace = traces[i]
        for n in range(count):
            strength[n] += weight * trace[n]


@leaf
def _find_chances(
    strength: Features, curves: Features, first: int, count: int, chance: Features
) -> None:
    mean_0 = curves[0, first:]
    mean_1 = curves[1, first:]
    spread_0 = curves[2, first:]
    spread_1 = curves[3, first:]
    spread_2 = curves[4, first:]
    for n in range(count):
        s = strength[n]
        spread = spread_0[n] + s * (spread_1[n] + s * spread_2[n])
        logit = (mean_0[n] + s * mean_1[n]) / np.sqrt(spread)
        odds = _decay(abs(logit))
        chance[n] = (_ONE if logit > 0 else odds) / (_ONE + odds)


@leaf
def _settle(model: _Model, outcome: float, count: int, chance: Features) -> None:
    """Turn each chance into the share of the answer that counts as right."""
    if not np.isnan(outcome):
        for n in range(count):
            chance[n] = outcome
    elif not model.answers_are_drawn:
        for n in range(count):
            chance[n] = chance[n] > 0.5


@leaf
def _practise(
    model: _Model, before: Features, count: int, wait: float, faster: Features, after: Features
) -> None:
    """Fill in the traces after a wait and a practice, as `Spaced.practise` does."""
    _fade(before, count, wait, after)
    for n in range(count):
        faster[n] = 0
    for i in range(_TRACES):
        traces = after[i]
        for n in range(count):
            trace = traces[n]
            traces[n] = trace + _decay(model.saturation * trace + model.spacing * faster[n])
            faster[n] += trace


@leaf
def _answer(
    model: _Model,
    before: Features,
    count: int,
    wait: float,
    right: Features,
    total: Features,
    faster: Features,
    after: Features,
) -> None:
    """Fill in the traces after a wait and a partly `right` answer, as `Retrieval.practise` does."""
    _fade(before, count, wait, after)
    for n in range(count):
        faster[n] = 0
        total[n] = 0
    for i in range(_TRACES):
        traces = after[i]
        for n in range(count):
            total[n] += traces[n]
    for i in range(_TRACES):
        traces = after[i]
        study_gain = model.study_gain[i]
        wrong_gain = model.wrong_gain[i]
        wrong_loss = model.wrong_loss[i]
        for n in range(count):
            trace = traces[n]
            room = _decay(model.saturation * trace + model.spacing * faster[n])
            gain = wrong_gain if total[n] > _ZERO else study_gain
            if_wrong = trace * _decay(wrong_loss * room) + gain * room
            traces[n] = if_wrong + right[n] * (trace + room - if_wrong)
            faster[n] += trace


@leaf
def _fade(before: Features, count: int, wait: float, after: Features) -> None:
    for i in range(_TRACES):
        share = _decay(np.float32(wait) * _RATES[i])
        old = before[i]
        new = after[i]
        for n in range(count):
            new[n] = old[n] * share
