"""A teacher chooses each student's next road. It is a fixed rule, PPO, or a user's function."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from teachenv.demonstration.roads import ROADS
from teachenv.demonstration.simulation import LEARNING_RATE, Observation
from teachenv.support.arrays import Features, Floats, Ints
from teachenv.support.errors import InputError, unknown, whole_number
from teachenv.support.plugins import load_plugin, users_own

WEIGHTS_ENDING = ".safetensors"


class RoadTeacher(NamedTuple):
    """A teacher of the driving task."""

    #: It gives a road for each student, from their observations and a uniform number for each.
    choose: Callable[[Observation, Floats], Ints]
    #: What it looks at, in words for a table.
    knows: str


def agnostic(observation: Observation, luck: Floats) -> Ints:
    """Choose a road at random."""
    return (luck * ROADS).astype(np.int64)


def omniscient(observation: Observation, luck: Floats) -> Ints:
    """Choose the road whose gradient step ends nearest to the true weights.

    With a step s, the squared distance |w - w*|^2 changes by |s|^2 - 2 <w - w*, s>.
    """
    step = LEARNING_RATE * _gradient_by_road(observation)
    error = observation["weight_error"][:, None]
    change = (step * (step - 2 * error)).sum(axis=2)
    return np.asarray(change.argmin(axis=1))


def black_box(observation: Observation, luck: Floats) -> Ints:
    """Choose the road on which the student's reward is furthest below the expert's."""
    return np.asarray(observation["reward_gap"].argmax(axis=1))


def steepest(observation: Observation, luck: Floats) -> Ints:
    """Choose the road whose step lowers the loss on all roads fastest. This rule is our own."""
    gradient = _gradient_by_road(observation)
    mean_gradient = gradient.mean(axis=1, keepdims=True)
    alignment = (gradient * mean_gradient).sum(axis=2)
    return np.asarray(alignment.argmax(axis=1))


def _gradient_by_road(observation: Observation) -> Features:
    """Return the observed gradients as an array of (students, roads, features)."""
    gradient = observation["gradient"]
    return gradient.reshape(len(gradient), ROADS, -1)


FIXED = {
    "agnostic": RoadTeacher(agnostic, "nothing"),
    "omniscient": RoadTeacher(omniscient, "weights, gradients"),
    "black-box": RoadTeacher(black_box, "reward gaps"),
    "steepest": RoadTeacher(steepest, "gradients"),
}
NAMES = (*FIXED, "ppo")


def road_teacher(spec: str, student: str) -> RoadTeacher:
    """Find a teacher from its name, a file of trained weights, or FILE.py:FUNCTION."""
    spec = str(spec)
    if spec in FIXED:
        return FIXED[spec]
    if spec == "ppo" or spec.endswith(WEIGHTS_ENDING):
        ppo = load_plugin("agents", "roads")
        file = ppo.shipped(student)[0] if spec == "ppo" else spec
        choose = ppo.load(file, student).choose
    elif ":" in spec:
        function, _ = users_own(*spec.rsplit(":", 1))
        if not callable(function):
            raise InputError(f"{spec} is not a function. Give one from an observation to a road.")
        choose = partial(_one_by_one, spec, function)
    else:
        raise unknown("teacher", spec, [*NAMES, f"FILE{WEIGHTS_ENDING}", "FILE.py:FUNCTION"])
    return RoadTeacher(choose, "whole observation")


def checked_road(what: str, road: Any) -> int:
    """Return a road's number as an int, also from an array of one, or refuse it."""
    is_single = hasattr(road, "item") and np.size(road) == 1
    return whole_number(what, road.item() if is_single else road, 0, ROADS - 1)


def _one_by_one(
    spec: str, function: Callable[[Observation], Any], observation: Observation, luck: Floats
) -> Ints:
    """Ask a user's function about each student in turn."""
    roads = []
    for student in range(len(luck)):
        road = function({name: rows[student] for name, rows in observation.items()})
        roads.append(checked_road(f"The road from {spec}", road))
    return np.array(roads)
