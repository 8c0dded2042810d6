"""This loop runs a teacher on a simulation, and checks every action that it returns."""

from collections.abc import Iterator

import numpy as np

from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.actions import Actions
from teachenv.simulation.layout import Layout
from teachenv.simulation.simulation import Ask, Simulation, Step
from teachenv.simulation.view import View
from teachenv.support.arrays import Array, Floats, Ints
from teachenv.support.errors import InputError
from teachenv.teachers.protocol import Teacher


def teach(
    teacher: Teacher, simulation: Simulation, ask: Ask | None = None
) -> Iterator[tuple[Array, Step]]:
    """Run a teacher to the end of the course, and yield each choice with what came of it.

    `ask` puts the items to real people. Without it, the simulated students answer.
    """
    view = first_view(teacher, simulation, simulation.actions)
    while not simulation.history.done:
        choice = choose(teacher, view, simulation.actions)
        yield choice, simulation.step(choice, ask)


def layout_for(teacher: Teacher, scenario: Scenario, actions: Actions) -> Layout:
    """Return the layout of the observations that a teacher asks for."""
    # A user's teacher may keep something else under that name, such as those that it has seen.
    form = teacher.observations if isinstance(teacher.observations, str) else "flat"
    return Layout(scenario, actions, teacher.knowledge, form)


def first_view(teacher: Teacher, simulation: Simulation, actions: Actions) -> View:
    """Return the teacher's view of a simulation, having reset the teacher with it."""
    view = simulation.view(layout_for(teacher, simulation.scenario, actions), teacher.belief)
    teacher.reset(view)
    return view


def choose(teacher: Teacher, view: View, actions: Actions) -> Array:
    """Ask the teacher for each student's next action, and refuse anything that is not one."""
    choice = np.asarray(teacher.act(view))
    is_priority = actions.kind == "priority"
    shape = (view.students, actions.size) if is_priority else (view.students,)
    is_numeric = choice.dtype.kind in "biuf"
    if choice.shape != shape or not is_numeric:
        raise InputError(
            f"A teacher with {actions.kind} actions must return numbers of shape {shape}, and "
            f"returned {choice.dtype} of shape {choice.shape}. Correct that, or its `actions` "
            "attribute."
        )
    return _checked_priorities(choice) if is_priority else _checked_numbers(choice, actions)


def _checked_priorities(choice: Array) -> Floats:
    # The compiled kernels take contiguous, writeable arrays.
    priority: Floats = np.require(choice, np.float64, ("C", "W"))
    if np.isnan(priority).any():
        raise InputError("A teacher returned a NaN priority. Use -inf for the lowest.")
    return priority


def _checked_numbers(choice: Array, actions: Actions) -> Ints:
    is_whole = choice.dtype.kind in "iu"
    if not is_whole or choice.min() < -1 or choice.max() >= actions.size:
        raise InputError(
            f"A teacher with {actions.kind} actions must return whole numbers from 0 to "
            f"{actions.size - 1}, or -1 for no review, and returned {choice.min()} to "
            f"{choice.max()}."
        )
    return choice.astype(np.int64)
