"""A memory for flashcards, in which a right answer, a wrong one and a study teach differently.

It has the ten fading traces of spaced.py, and their spacing effect: a trace has less *room* the
fuller it is, and the fuller the faster ones are. A practice then turns each trace into

    trace * exp(-loss * room) + gain * room

                        gain                                loss
    a right answer      1, moved by its grade and time      0
    a wrong answer      wrong_gain                          wrong_loss
    a study             study_gain                          0

Room scales the loss too, so a slip in a crammed review undoes as little as a success would add.
A wrong answer on an empty memory counts as a study, since the learner had nothing to retrieve.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from teachenv.students.answer import EASY, HARD, Answer
from teachenv.students.model import Parameters
from teachenv.students.quirks import Quirks
from teachenv.students.spaced import TIME_SCALES, TRACE_WEIGHTS, Spaced
from teachenv.support.arrays import Flags, Floats
from teachenv.support.errors import InputError

#: A response time counts as at most this many times longer or shorter than the typical one.
_MOST_SLOWNESS = 8.0
_LARGEST_GAIN = 100
_LARGEST_EFFECT = 20


class Retrieval(Spaced):
    """This is `spaced`, but that what a practice teaches depends on how it went.

    The defaults of `trace_weights`, `saturation` and `spacing` are those of `spaced`. Those of a
    wrong answer are round numbers, with which repeated misses end near an even chance.

    Args:
        study_gain, wrong_gain, wrong_loss: each is two numbers, for the fastest trace and the
            slowest, and the others lie evenly between. One number stands for both.
        grade_effect: what each grade above `typical_grade` adds to ln(gain) of a right answer.
        slowness_effect: what ln(response time / `typical_seconds`) adds to it, for each unit.
        typical_grade, typical_seconds: those of a right answer. One that has no grade or no time,
            as a simulated one, is taken to have these. `fit` reads them off the log.
    """

    name = "retrieval"
    fit_bounds = {
        **Spaced.fit_bounds,
        "study_gain": (0, math.inf),
        # A miss never teaches more than a success, or a teacher would gain by provoking misses.
        "wrong_gain": (0, 1),
        "wrong_loss": (0, math.inf),
        "grade_effect": (0, math.inf),
        "slowness_effect": (-math.inf, math.inf),
    }
    # A fit starts where the outcome plays no part, so the answers must show that it does.
    _fit_start = {**Spaced._fit_start, "wrong_gain": 1.0, "wrong_loss": 0.0}
    _misses_unlearn = True
    _quirks = Quirks(fits_level_drift=True)

    def __init__(
        self,
        trace_weights: Sequence[float] = TRACE_WEIGHTS,
        saturation: float = 0.2,
        spacing: float = 0.185,
        study_gain: Sequence[float] | float = (1.0, 1.0),
        wrong_gain: Sequence[float] | float = (0.3, 0.3),
        wrong_loss: Sequence[float] | float = (0.5, 0.5),
        grade_effect: float = 0.0,
        slowness_effect: float = 0.0,
        typical_grade: float = 3.0,
        typical_seconds: float = 5.0,
    ) -> None:
        super().__init__(trace_weights, saturation, spacing)
        self.study_gain = _for_each_trace("study_gain", study_gain)
        self.wrong_gain = _for_each_trace("wrong_gain", wrong_gain)
        self.wrong_loss = _for_each_trace("wrong_loss", wrong_loss)
        self.grade_effect = float(grade_effect)
        self.slowness_effect = float(slowness_effect)
        self.typical_grade = float(typical_grade)
        self.typical_seconds = float(typical_seconds)
        if not (np.abs([self.grade_effect, self.slowness_effect]) <= _LARGEST_EFFECT).all():
            raise InputError(f"grade_effect and slowness_effect must be within {_LARGEST_EFFECT}.")
        if not HARD <= self.typical_grade <= EASY:
            raise InputError(f"typical_grade must be from {HARD} (Hard) to {EASY} (Easy).")
        if not 0 < self.typical_seconds < math.inf:
            raise InputError("typical_seconds must be a number above 0.")

    @classmethod
    def _options_for(cls, answers: Answer) -> dict[str, Any]:
        """Return the mean grade and the median time of a log's right answers, if it has any."""
        options = {}
        grades = answers.grade[answers.correct & np.isfinite(answers.grade)]
        if len(grades):
            options["typical_grade"] = round(float(grades.clip(HARD, EASY).mean()), 3)
        seconds = answers.seconds[answers.correct & (answers.seconds > 0)]
        if len(seconds):
            options["typical_seconds"] = float(f"{np.median(seconds):.4g}")
        return options

    def practise(
        self,
        state: Floats,
        elapsed: Floats,
        correct: Flags,
        parameters: Parameters,
        answer: Answer | None = None,
    ) -> Floats:
        answer = Answer.simulated(correct) if answer is None else answer
        traces = state * np.exp(-elapsed[:, None] / TIME_SCALES)
        faster = traces.cumsum(axis=1) - traces
        room = np.exp(-self.saturation * traces - self.spacing * faster)

        is_empty = ~traces.any(axis=1)
        is_miss = ~correct & ~answer.is_study & ~is_empty
        gain = np.where(correct[:, None], self.right_gain(answer)[:, None], self.study_gain)
        gain[is_miss] = self.wrong_gain
        loss = np.where(is_miss[:, None], self.wrong_loss, 0.0)
        after: Floats = traces * np.exp(-loss * room) + gain * room
        return after

    def right_gain(self, answer: Answer) -> Floats:
        """Return the gain of each answer if it was right, which is 1 for a typical one."""
        above_typical = answer.grade.clip(HARD, EASY) - self.typical_grade
        # A time of 0 is how some programs write that they measured none.
        ratio = np.where(answer.seconds > 0, answer.seconds / self.typical_seconds, 1.0)
        slowness = np.log(ratio.clip(1 / _MOST_SLOWNESS, _MOST_SLOWNESS))
        log_gain = (
            self.grade_effect * np.nan_to_num(above_typical) + self.slowness_effect * slowness
        )
        gain: Floats = np.exp(log_gain)
        return gain


def _for_each_trace(name: str, value: Sequence[float] | float) -> Floats:
    """Spread a key's numbers for the fastest and the slowest trace evenly over all the traces."""
    ends = np.array(value, np.float64)
    if ends.shape not in ((), (2,)) or not ((ends >= 0) & (ends <= _LARGEST_GAIN)).all():
        raise InputError(
            f"{name} takes one number, or two for the fastest and the slowest trace, each from 0 "
            f"to {_LARGEST_GAIN}."
        )
    fastest, slowest = np.broadcast_to(ends, 2)
    return np.linspace(fastest, slowest, len(TIME_SCALES))
