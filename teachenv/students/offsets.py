"""Finds out by trial which of a model's parameters simply add to its logit.

A belief learns such a parameter exactly and at no cost. Its name plays no part.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from teachenv.students.answer import Answer
from teachenv.students.equations import state_after, terms_of
from teachenv.students.model import StudentModel
from teachenv.support.errors import InputError

#: The days before each practice of the trial, and the outcomes of three memories at each.
_GAPS = (np.inf, 0.003, 0.4, 2.5, 11.0)
_OUTCOMES = np.array([[1, 0, 0], [1, 0, 1], [1, 0, 1], [1, 0, 0], [1, 0, 1]], np.bool_)
_RISE = 1e-3
_TOLERANCE = 1e-9


class Offsets(NamedTuple):
    #: The parameters of a skill that add to its logit one for one. A student's own come first.
    levels: tuple[str, ...] = ()
    #: Those of them, and `ability`, that the model's equations use in no other way.
    plain: frozenset[str] = frozenset()


def find_offsets(model: StudentModel, means: Mapping[str, float]) -> Offsets:
    """Return a model's offsets, given a usual value of each parameter of students and skills."""
    if model.combines != "logits":
        return Offsets()
    levels = []
    plain = set()
    for name, mean in means.items():
        if model.parameter_shape(name):
            continue
        is_of_skill = name != "ability" and name not in model.student_parameters
        # The ability is added for the whole item, and so is no part of a skill's logit.
        expected_rise = _RISE if is_of_skill else 0.0
        try:
            with np.errstate(all="ignore"):
                rises_so, changes_state = _try(model, means, {name: mean + _RISE}, expected_rise)
        except InputError:  # The trial left the range in which the model's equations hold.
            continue
        if rises_so and is_of_skill:
            levels.append(name)
        if rises_so and not changes_state and (is_of_skill or name == "ability"):
            plain.add(name)
    levels.sort(key=lambda name: name in model.skill_parameters)
    return Offsets(tuple(levels), frozenset(plain))


def _try(
    model: StudentModel, means: Mapping[str, float], change: dict[str, float], expected_rise: float
) -> tuple[bool, bool]:
    """Return whether a change always raises the logit as expected, and ever changes the state."""
    count = _OUTCOMES.shape[1]
    usual, changed = (
        {name: np.full((count, *model.parameter_shape(name)), values[name]) for name in means}
        for values in (means, {**means, **change})
    )
    state = np.zeros((count, model.state_size))
    rises_so = True
    changes_state = False
    for gap, correct in zip(_GAPS, _OUTCOMES, strict=True):
        elapsed = np.full(count, gap)
        answer = Answer.simulated(correct.copy())
        rise = terms_of(model, state.copy(), elapsed.copy(), changed)
        rise = rise - terms_of(model, state.copy(), elapsed.copy(), usual)
        rises_so &= bool(np.abs(rise - expected_rise).max() < _TOLERANCE)
        other_state = state_after(model, state.copy(), elapsed.copy(), answer, changed)
        state = state_after(model, state, elapsed, answer, usual)
        changes_state |= not np.array_equal(state, other_state, equal_nan=True)
    return rises_so, changes_state
