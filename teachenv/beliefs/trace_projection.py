"""The compiled projection of `spaced` and `retrieval` students. A test holds it to the plain one.

Cells go through their schedules side by side, as the columns of single-precision arrays, so that
the processor works on many at a time.
"""

from typing import NamedTuple

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.beliefs.posterior import PROBIT, Logits
from teachenv.beliefs.projection import EVERY_CELL, Projection, Projector, Timetables
from teachenv.students.retrieval import Retrieval
from teachenv.students.spaced import TIME_SCALES, Spaced
from teachenv.support.arrays import Array, Features, Flags, Floats, Ints
from teachenv.support.compiled import inlined, kernel, leaf

_TRACES = len(TIME_SCALES)
_RATES = (1 / TIME_SCALES).astype(np.float32)
#: So many cells fit in the processor's fastest cache.
_SIDE_BY_SIDE = 256
_ZERO = np.float32(0)
_ONE = np.float32(1)
_PROBIT = np.float32(PROBIT)
#: Three strengths are enough to find a curve.
_PROBES = np.array([-1.0, 0.0, 1.0])[:, None, None]
#: It fills the places that a `spaced` student does not use.
_DEFAULT_OUTCOMES = Retrieval()


class _Model(NamedTuple):
    """A model's numbers, with the names that `Retrieval` gives them, and the rules of a course."""

    weights: Features
    saturation: np.float32
    spacing: np.float32
    study_gain: Features
    wrong_gain: Features
    wrong_loss: Features
    guess: np.float32
    outcome_matters: bool
    reads_first: bool
    answers_are_drawn: bool


def projector_for(belief: Belief, reads_first: bool, answers_are_drawn: bool) -> Projector:
    """Return the fastest projector. A model's subclass may change its equations, so it has none."""
    is_compiled = type(belief.prior.average.model) in (Spaced, Retrieval)
    return (TraceProjector if is_compiled else Projector)(belief, reads_first, answers_are_drawn)


class TraceProjector(Projector):
    """Its terms are *strengths*: the weighted sums of the traces, in which a logit is linear."""

    def __init__(self, belief: Belief, reads_first: bool, answers_are_drawn: bool) -> None:
        self._kept_curves: Features | None = None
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
            guess=np.float32(belief.prior.average.guess),
            outcome_matters=outcomes is model,
            reads_first=reads_first,
            answers_are_drawn=answers_are_drawn,
        )
        parameters = belief.prior.cell_parameters
        base = parameters["easiness"] + parameters["level"]
        self._probed_terms = base + _PROBES * parameters["learnability"]

    def refresh(self) -> None:
        super().refresh()
        if self.belief.prior.hidden:
            self._kept_curves = None

    def project(
        self, cells: Ints, timetables: Timetables, timetable_of_cell: Ints, wants_chances: bool
    ) -> Projection:
        is_left_to_chance = self._model.outcome_matters and np.isnan(timetables.outcomes).any()
        needs_chances = bool(wants_chances or is_left_to_chance)
        _, schedules, reviews = timetables.days.shape
        strengths = np.empty((schedules, timetables.tests.shape[1], len(cells)), np.float32)
        chances = np.zeros((schedules, reviews * needs_chances, len(cells)), np.float32)
        curves = self._review_curves(cells) if needs_chances else np.empty((5, 0), np.float32)
        _project(
            self._model,
            *self.belief.memories,
            self.is_unseen,
            cells,
            *timetables,
            timetable_of_cell,
            curves,
            strengths,
            chances,
        )
        return Projection(strengths, chances)

    def logits(self, terms: Array, cells: Ints | slice = EVERY_CELL) -> Logits:
        mean_0, mean_1, variance_0, variance_1, variance_2 = self._curves(cells)
        variance = variance_0 + terms * (variance_1 + terms * variance_2)
        return Logits(mean_0 + terms * mean_1, np.maximum(variance, 0))

    def recall(self, terms: Array, cells: Ints | slice = EVERY_CELL) -> Features:
        return _along_curves(terms, self._curves(cells))

    def chance(self, terms: Array, cells: Ints | slice = EVERY_CELL) -> Array:
        recall: Array = _along_curves(terms, self._review_curves(cells))
        return self.belief.prior.average.with_guessing(recall)

    def _review_curves(self, cells: Ints | slice) -> Features:
        curves = self._curves(cells).copy()
        curves[0] += self._review_ease[cells]
        return curves

    def _curves(self, cells: Ints | slice) -> Features:
        """Return five rows that give some cells' logits from a strength.

        They are the coefficients of its mean, which is linear, and its variance, a quadratic.
        """
        if self._kept_curves is None:
            mean, variance = super().logits(self._probed_terms)
            curves = np.zeros((5, len(self.every_cell)), np.float32)
            curves[0] = mean[1]
            curves[1] = mean[2] - mean[1]
            if variance.ndim == 1:
                curves[2] = variance
            else:
                below, middle, above = variance
                curves[2:] = middle, (above - below) / 2, (above + below) / 2 - middle
            self._kept_curves = curves
        return self._kept_curves if isinstance(cells, slice) else self._kept_curves.take(cells, 1)


def _along_curves(strengths: Features, curves: Features) -> Features:
    """Return the recall at some strengths, whose last axis has the cells of `curves`."""
    rows = np.ascontiguousarray(strengths).reshape(-1, strengths.shape[-1])
    return _recall(rows, curves).reshape(strengths.shape)


@inlined
def _decay(x: np.float32) -> np.float32:
    """Return exp(-x) for x >= 0 to within 1e-6, with no call to a library.

    It is the series of exp(x / 8) to the power -8. The last term is raised, to stand for the rest.
    """
    y = (x if x < np.float32(30) else np.float32(30)) * np.float32(1 / 8)
    square = y * y
    tail = np.float32(1 / 24) + y * np.float32(1 / 110)
    power = _ONE + y + square * (np.float32(1 / 2) + y * np.float32(1 / 6) + square * tail)
    power *= power
    power *= power
    return _ONE / (power * power)


@kernel
def _recall(strengths: Features, curves: Features) -> Features:
    recall = np.empty_like(strengths)
    for row in range(len(strengths)):
        _find_recall(strengths[row], curves, 0, recall[row])
    return recall


@leaf
def _find_recall(strength: Features, curves: Features, first: int, recall: Features) -> None:
    """Fill in `recall` as `Logits.chance` does, for the cells from number `first` on."""
    mean_0 = curves[0, first:]
    mean_1 = curves[1, first:]
    variance_0 = curves[2, first:]
    variance_1 = curves[3, first:]
    variance_2 = curves[4, first:]
    for n in range(len(recall)):
        s = strength[n]
        variance = variance_0[n] + s * (variance_1[n] + s * variance_2[n])
        logit = (mean_0[n] + s * mean_1[n]) / np.sqrt(_ONE + _PROBIT * variance)
        odds = _decay(abs(logit) * np.float32(1 / 4))  # Small chances need the relative precision.
        odds *= odds
        odds *= odds
        recall[n] = (_ONE if logit > 0 else odds) / (_ONE + odds)


@kernel
def _project(
    model: _Model,
    state: Floats,
    last_practised: Floats,
    is_unseen: Flags,
    cells: Ints,
    today: Floats,
    days: Floats,
    tests: Floats,
    outcomes: Floats,
    timetable_of_cell: Ints,
    curves: Features,
    strengths: Features,
    chances: Features,
) -> None:
    """Fill in `strengths`, and `chances` if it has room for them, a few cells at a time."""
    for first in range(0, len(cells), _SIDE_BY_SIDE):
        own = slice(first, first + _SIDE_BY_SIDE)
        tables = timetable_of_cell[own]
        count = len(tables)
        start = np.empty(count)
        at_start = np.empty((_TRACES, count), np.float32)
        scratch = np.empty((4, count), np.float32)
        wait = scratch[0]
        strength = scratch[1]
        right = scratch[2]
        _load(state, last_practised, cells[own], today, tables, start, wait, at_start)
        is_study = is_unseen[cells[own]]
        test_days = np.empty((tests.shape[1], count))
        for test in range(len(test_days)):
            _gather(tests[:, test], tables, start, test_days[test])

        traces = np.empty((_TRACES, count), np.float32)
        clock = np.empty(count)
        day = np.empty(count)
        is_read = np.empty(test_days.shape, np.bool_)
        for schedule, outcome in enumerate(outcomes):
            _copy(at_start.reshape(-1), traces.reshape(-1))
            _copy(start, clock)
            is_read.fill(False)
            for review in range(days.shape[2] + 1):
                if review < days.shape[2]:
                    _gather(days[:, schedule, review], tables, start, day)
                else:
                    day.fill(np.inf)

                for test, at in enumerate(test_days):
                    readings = strengths[schedule, test, own]
                    _read_if_due(model, traces, clock, at, day, scratch, is_read[test], readings)
                if _find_waits(clock, day, wait) == 0:
                    break

                _fade(wait, traces)
                if chances.shape[1]:
                    _weigh(model, traces, strength)
                    chance = chances[schedule, review, own]
                    _find_recall(strength, curves, first, chance)
                    _as_chances(model, day, is_study, review == 0, chance)
                    _copy(chance, right)
                if model.outcome_matters:
                    _settle(model, outcome, is_study, review == 0, right)
                    _answer(model, right, strength, scratch[3], traces)
                else:
                    _practise(model, scratch[3], traces)
                _copy(day, clock)


@leaf
def _copy(row: Array, into: Array) -> None:
    for n in range(len(into)):
        into[n] = row[n]


@leaf
def _gather(by_table: Floats, tables: Ints, start: Floats, days: Floats) -> None:
    """Fill in a day of each cell's timetable, which is no earlier than the cell's start."""
    if tables[0] == tables[-1]:
        day = by_table[tables[0]]
        for n in range(len(days)):
            days[n] = day if day > start[n] else start[n]
    else:
        for n in range(len(days)):
            days[n] = max(by_table[np.uint64(tables[n])], start[n])


@leaf
def _load(
    state: Floats,
    last_practised: Floats,
    cells: Ints,
    today: Floats,
    tables: Ints,
    start: Floats,
    idle: Features,
    traces: Features,
) -> None:
    """Fill in the day on which each cell starts, and its traces on that day."""
    for n in range(len(cells)):
        cell = np.uint64(cells[n])
        start[n] = max(today[tables[n]], last_practised[cell])
        idle[n] = start[n] - last_practised[cell]
        for i in range(_TRACES):
            traces[i, n] = state[cell, 0, i]
    _fade(idle, traces)


@leaf
def _find_waits(clock: Floats, day: Floats, wait: Features) -> int:
    """Fill in the days until each cell's next review, and count the cells that have one."""
    going_on = 0
    for n in range(len(wait)):
        going_on += day[n] < np.inf
        wait[n] = day[n] - clock[n] if day[n] < np.inf else 0.0
    return going_on


@leaf
def _is_uniform(wait: Features) -> bool:
    others = 0
    for n in range(len(wait)):
        others += wait[n] != wait[0]
    return others == 0


@leaf
def _fade(wait: Features, traces: Features) -> None:
    """Let the traces fade over a wait. Cells that wait alike share the work."""
    is_uniform = _is_uniform(wait)
    for i in range(_TRACES):
        trace = traces[i]
        if is_uniform:
            share = _decay(wait[0] * _RATES[i])
            for n in range(len(wait)):
                trace[n] *= share
        else:
            for n in range(len(wait)):
                trace[n] *= _decay(wait[n] * _RATES[i])


@leaf
def _weigh(model: _Model, traces: Features, strength: Features) -> None:
    for n in range(len(strength)):
        strength[n] = 0
    for i in range(_TRACES):
        trace = traces[i]
        weight = model.weights[i]
        for n in range(len(strength)):
            strength[n] += weight * trace[n]


@leaf
def _read_if_due(
    model: _Model,
    traces: Features,
    clock: Floats,
    test_day: Floats,
    next_review: Floats,
    scratch: Features,
    is_read: Flags,
    readings: Features,
) -> None:
    """Fill in the strength at a test, of the cells for which it comes before the next review."""
    wait = scratch[0]
    strength = scratch[1]
    is_due = scratch[2]
    due = 0
    for n in range(len(wait)):
        is_tied = model.reads_first & (test_day[n] == next_review[n])
        is_now = ((test_day[n] < next_review[n]) | is_tied) & (not is_read[n])
        is_due[n] = is_now
        due += is_now
    if due == 0:
        return
    for n in range(len(wait)):
        wait[n] = abs(test_day[n] - clock[n])
        strength[n] = 0
    is_uniform = _is_uniform(wait)
    for i in range(_TRACES):
        trace = traces[i]
        weight = model.weights[i]
        if is_uniform:
            share = weight * _decay(wait[0] * _RATES[i])
            for n in range(len(wait)):
                strength[n] += trace[n] * share
        else:
            for n in range(len(wait)):
                strength[n] += trace[n] * (weight * _decay(wait[n] * _RATES[i]))
    for n in range(len(wait)):
        readings[n] = strength[n] if is_due[n] else readings[n]
        is_read[n] |= is_due[n] != 0


@leaf
def _as_chances(
    model: _Model, day: Floats, is_study: Flags, is_first: bool, recall: Features
) -> None:
    """Turn each recall into the chance of a right answer, which is 0 where nothing is asked."""
    for n in range(len(recall)):
        is_asked = (day[n] < np.inf) & (not (is_first & is_study[n]))
        recall[n] = model.guess + (_ONE - model.guess) * recall[n] if is_asked else _ZERO


@leaf
def _settle(
    model: _Model, outcome: float, is_study: Flags, is_first: bool, chance: Features
) -> None:
    """Turn each chance into the share of the answer that counts as right."""
    if not np.isnan(outcome):
        for n in range(len(chance)):
            chance[n] = 0.0 if is_first & is_study[n] else outcome
    elif not model.answers_are_drawn:
        for n in range(len(chance)):
            chance[n] = chance[n] > 0.5


@leaf
def _practise(model: _Model, faster: Features, traces: Features) -> None:
    """Give the traces a practice, as `Spaced.practise` does."""
    for n in range(len(faster)):
        faster[n] = 0
    for i in range(_TRACES):
        row = traces[i]
        for n in range(len(faster)):
            trace = row[n]
            row[n] = trace + _decay(model.saturation * trace + model.spacing * faster[n])
            faster[n] += trace


@leaf
def _answer(
    model: _Model, right: Features, total: Features, faster: Features, traces: Features
) -> None:
    """Give the traces an answer that is partly `right`, as `Retrieval.practise` does."""
    for n in range(len(right)):
        faster[n] = 0
        total[n] = 0
    for i in range(_TRACES):
        row = traces[i]
        for n in range(len(right)):
            total[n] += row[n]
    for i in range(_TRACES):
        row = traces[i]
        study_gain = model.study_gain[i]
        wrong_gain = model.wrong_gain[i]
        wrong_loss = model.wrong_loss[i]
        for n in range(len(right)):
            trace = row[n]
            room = _decay(model.saturation * trace + model.spacing * faster[n])
            gain = wrong_gain if total[n] > _ZERO else study_gain
            if_wrong = trace * _decay(wrong_loss * room) + gain * room
            row[n] = if_wrong + right[n] * (trace + room - if_wrong)
            faster[n] += trace
