"""One scenario's parameters, rearranged by name to serve as a belief about another's course."""

from typing import TYPE_CHECKING, Any

import numpy as np

from teachenv.support.errors import InputError

if TYPE_CHECKING:
    from teachenv.scenarios.scenario import Scenario


def aligned_parameters(model: "Scenario", course: "Scenario") -> dict[str, Any]:
    """The model's population keys in the course's order. Items it lacks get its mean difficulty."""
    places = {name: skill for skill, name in enumerate(model.skill_names)}
    if missing := [name for name in course.skill_names if name not in places]:
        raise InputError(
            f"The teacher's model has no skill {missing[0]!r}. Give a model fitted to this course."
        )
    order = [places[name] for name in course.skill_names]
    settings = model.population.written()
    for key, value in settings.items():
        if not isinstance(value, list):
            continue
        if key == "difficulty":
            by_name, mean = dict(zip(model.item_names, value, strict=True)), float(np.mean(value))
            settings[key] = [by_name.get(name, mean) for name in course.item_names]
        elif key in model.population.keys_by_skill:
            settings[key] = [value[skill] for skill in order]
    return settings
