"""The fast paths of the retrieval student. Tests hold them equal to retrieval.py's equations."""

import math

import numpy as np

from teachenv.students.answer import Answer
from teachenv.students.memory import FAILURE_GAIN
from teachenv.students.model import Parameters
from teachenv.students.practices import Practices
from teachenv.students.retrieval import Retrieval
from teachenv.students.spaced import TIME_SCALES
from teachenv.students.spaced_memory import SpacedMemory, fading_along, terms_of_traces
from teachenv.support.arrays import Counts, Flags, Floats, Ints
from teachenv.support.compiled import inlined, kernel, leaf

_TRACES = len(TIME_SCALES)
#: A model's saturation and spacing, and each trace's study gain, wrong gain and wrong loss.
_Rates = tuple[float, float, Floats, Floats, Floats]


class RetrievalMemory(SpacedMemory):
    """This keeps traces as `SpacedMemory` does, and adds to them what each outcome teaches."""

    model: Retrieval

    def practise(
        self,
        skills: Counts,
        correct: Flags,
        is_past: bool = False,
        is_study: bool | Flags = False,
        seconds: Floats | None = None,
    ) -> None:
        cells, rooms = self._gains(skills)
        students = cells // self._shape[1]
        changes = self._without_success(cells, rooms, self._of_cells(is_study, cells))
        if seconds is not None and self.model.slowness_effect:
            rooms *= self.model.right_gain(Answer.simulated(correct, seconds=seconds))[
                students, None
            ]
        self._add(cells, np.where(correct[students, None], rooms, changes))

    def forecast(
        self,
        days: Floats,
        weight: float,
        difficulty: Floats,
        skills: Counts,
        out: Floats,
        present: Floats,
        is_log_recall: bool = False,
    ) -> None:
        cells, rooms = self._gains(skills)
        gains = out.reshape(-1, 3)
        arguments = days, weight, difficulty, out, present, is_log_recall
        # Each pass writes its gain into the columns of both outcomes.
        self._forecast(cells, self._without_success(cells, rooms, False), *arguments)
        of_failure = gains[cells, FAILURE_GAIN]
        self._forecast(cells, rooms, *arguments)
        gains[cells, FAILURE_GAIN] = of_failure

    def _without_success(self, cells: Ints, rooms: Floats, is_study: bool | Flags) -> Floats:
        """Return what a wrong answer or a study would add to each trace of these cells."""
        model = self.model
        changes = np.exp(-model.wrong_loss * rooms)
        studied = np.full(len(cells), is_study)
        _to_changes(
            self._traces, cells, rooms, studied, model.study_gain, model.wrong_gain, changes
        )
        return changes


def terms_along(model: Retrieval, practices: Practices, parameters: Parameters) -> Floats:
    """Return each pair's logit just before its practice, given each history's `parameters`."""
    answer = practices.answer
    rates = _rates_of(model)
    of_right = model.grade_effect, model.slowness_effect, model.typical_grade, model.typical_seconds

    def traces_before() -> Floats:
        right_gain = practices.kept("right gain", of_right, lambda: model.right_gain(answer))
        fading = fading_along(practices)
        return _traces_before(fading, answer.correct, answer.is_study, right_gain, rates)

    # A fit changes one number at a time, and most of them leave the traces as they were.
    key = of_right, np.hstack(rates).tobytes()
    traces = practices.kept("traces", key, traces_before)
    return terms_of_traces(model, traces, practices, parameters)


def _rates_of(model: Retrieval) -> _Rates:
    return model.saturation, model.spacing, model.study_gain, model.wrong_gain, model.wrong_loss


@kernel
def _traces_before(
    fading: Floats, correct: Flags, is_study: Flags, right_gain: Floats, rates: _Rates
) -> Floats:
    """Return the traces just before each logged practice, as (practices, traces).

    `fading` is the share of each trace left since the practice before, and 0 at a history's start.
    """
    before = np.empty(fading.shape)
    after = np.zeros(_TRACES)
    for e in range(len(fading)):
        for i in range(_TRACES):
            before[e, i] = after[i] * fading[e, i]
        _practise(before[e], correct[e], is_study[e], right_gain[e], rates, after)
    return before


@leaf
def _to_changes(
    traces: Floats,
    cells: Ints,
    rooms: Floats,
    is_study: Flags,
    study_gain: Floats,
    wrong_gain: Floats,
    changes: Floats,
) -> None:
    """Turn the share of each trace that a miss would leave into the change of that trace."""
    for n in range(len(cells)):
        cell = np.uint64(cells[n])
        is_empty = True
        for i in range(_TRACES):
            is_empty &= traces[cell, i] == 0
        for i in range(_TRACES):
            of_miss = traces[cell, i] * (changes[n, i] - 1) + wrong_gain[i] * rooms[n, i]
            changes[n, i] = study_gain[i] * rooms[n, i] if is_study[n] | is_empty else of_miss


@inlined
def _practise(
    traces: Floats, correct: bool, is_study: bool, right_gain: float, rates: _Rates, after: Floats
) -> None:
    """Fill `after` with one memory's traces after a practice, as `Retrieval.practise` does."""
    saturation, spacing, study_gain, wrong_gain, wrong_loss = rates
    is_empty = True
    for i in range(_TRACES):
        is_empty &= traces[i] == 0
    faster = 0.0
    for i in range(_TRACES):
        room = math.exp(-saturation * traces[i] - spacing * faster)
        if correct:
            after[i] = traces[i] + right_gain * room
        elif is_study or is_empty:
            after[i] = traces[i] + study_gain[i] * room
        else:
            after[i] = traces[i] * math.exp(-wrong_loss[i] * room) + wrong_gain[i] * room
        faster += traces[i]
