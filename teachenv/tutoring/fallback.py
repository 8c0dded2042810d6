"""Advice when a fit has found no memory: the learner's levels, and the default `spaced` memory."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.beliefs.prior import Prior
from teachenv.scenarios.scenario import Scenario
from teachenv.students.spaced import Spaced

#: The defaults are of whole study sessions, and fits to logs find that one answer does less.
_LEARNABILITY = 0.25
NOTE = (
    "This fit is no better than having no memory. Items are therefore chosen from each learner's "
    "levels and the default spaced memory. What a review gains on this course is not known."
)


def keeps_levels(scenario: Scenario) -> bool:
    """Return whether the fit can still tell how strong a learner is on each skill."""
    return scenario.population.model.combines == "logits"


def keys_for_levels(scenario: Scenario) -> dict[str, Any]:
    """Return the changes that give a scenario's learners a hidden level on each skill."""
    if not keeps_levels(scenario):
        return {
            "student": "spaced",
            "learnability": _LEARNABILITY,
            "easiness": -1,
            "difficulty": 0,
            # These are wide enough for the answers to set the levels.
            "ability": "normal(0, 2)",
            "level": "normal(0, 1.5)",
        }
    optional_level = scenario.population.quirks.optional_level
    if optional_level and optional_level not in scenario.population.parameters:
        return {optional_level: Spaced.student_skill_parameters["level"]}
    return {}


def default_memory(fitted: Prior) -> Prior:
    """Return the prior of a `spaced` learner with nothing hidden, whose levels `matched` sets."""
    skills = fitted.average.skills
    parameters = {
        "easiness": np.zeros((1, skills)),
        "learnability": np.full((1, skills), _LEARNABILITY),
        "level": np.zeros((1, skills)),
        "ability": np.zeros((1, 1)),
    }
    average = fitted.average._replace(model=Spaced(), parameters=parameters)
    return Prior(average, fitted.test_difficulty)


def matched(default: Belief, fitted: Belief, day: float) -> Belief:
    """Return the default belief with the levels at which it forecasts `day` as the fit does."""
    average = default.prior.average
    levels = fitted.logits(day).mean - default.logits(day).mean
    average = average._replace(parameters=average.parameters | {"level": levels})
    belief = copy.copy(default)
    belief.prior = replace(default.prior, average=average)
    return belief
