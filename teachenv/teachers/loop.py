"""A teacher at work on a simulation, and the checks on what it returns."""

from collections.abc import Iterator

import numpy as np

from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.actions import Actions
from teachenv.simulation.layout import Layout
from teachenv.simulation.simulation import Ask, Simulation, Step
from teachenv.simulation.view import View
from teachenv.support.arrays import Array
from teachenv.support.errors import InputError
from teachenv.teachers.protocol import Teacher


def teach(
    teacher: Teacher, simulation: Simulation, ask: Ask | None = None
) -> Iterator[tuple[Array, Step]]:
    """Each choice and what came of it, to the end of the course."""
    view = first_view(teacher, simulation, simulation.actions)
    while not simulation.history.done:
        choice = choose(teacher, view, simulation.actions)
        yield choice, simulation.step(choice, ask)


def layout_for(teacher: Teacher, scenario: Scenario, actions: Actions) -> Layout:
    # A teacher may keep something of its own under that name.
    form = teacher.observations if isinstance(teacher.observations, str) else "flat"
    return Layout(scenario, actions, teacher.knowledge, form)


def first_view(teacher: Teacher, simulation: Simulation, actions: Actions) -> View:
    view = View(simulation, layout_for(teacher, simulation.scenario, actions), teacher.belief)
    teacher.reset(view)
    return view


def choose(teacher: Teacher, view: View, actions: Actions) -> Array:
    choice = np.asarray(teacher.act(view))
    size = actions.size
    kind = actions.kind
    shape = (view.students, size) if kind == "priority" else (view.students,)
    if choice.shape != shape or choice.dtype.kind not in "biuf":
        raise InputError(
            f"A teacher with {kind} actions must return numbers of shape {shape}, and returned "
            f"{choice.dtype} of shape {choice.shape}. Correct that, or its `actions` attribute."
        )
    if kind == "priority":
        priority = np.require(choice, np.float64, ("C", "W"))
        if np.isnan(priority).any():
            raise InputError("A teacher returned a NaN priority. Use -inf for the lowest.")
        return priority
    if choice.dtype.kind not in "iu" or choice.min() < -1 or choice.max() >= size:
        raise InputError(
            f"A teacher with {kind} actions must return whole numbers from 0 to {size - 1}, "
            f"or -1 for no review, and returned {choice.min()} to {choice.max()}."
        )
    return choice.astype(np.int64)
