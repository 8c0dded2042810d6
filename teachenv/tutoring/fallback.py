"""Advice when a fit has found no memory: the learner's levels, and the default `spaced` memory."""

import numpy as np

from teachenv.scenarios.scenario import Scenario
from teachenv.students.spaced import Spaced
from teachenv.students.students import Students

#: The defaults are of whole study sessions, and fits to logs find that one answer does less.
_LEARNABILITY = 0.25
NOTE = (
    "This fit is no better than having no memory. Items are therefore chosen from each learner's "
    "levels and the default spaced memory. What a review gains on this course is not known."
)


def keeps_levels(scenario: Scenario) -> bool:
    """Whether the fit can still tell how strong a learner is on each skill."""
    return scenario.population.model.combines == "logits"


def with_levels(scenario: Scenario) -> Scenario:
    if not keeps_levels(scenario):  # Wide enough for the answers to set the levels.
        return scenario.replace(
            student="spaced",
            learnability=_LEARNABILITY,
            easiness=-1,
            difficulty=0,
            ability="normal(0, 2)",
            level="normal(0, 1.5)",
        )
    if "level" in scenario.population.keys and "level" not in scenario.population.parameters:
        return scenario.replace(level=Spaced.student_skill_parameters["level"])
    return scenario


def default_memory(fitted: Students) -> Students:
    """Its levels are set for each list, so that with no review it forecasts what the fit does."""
    zeros = np.zeros((1, fitted.skills))
    parameters = {"easiness": zeros, "learnability": zeros + _LEARNABILITY, "level": zeros}
    parameters["ability"] = zeros[:, :1]
    return fitted._replace(model=Spaced(), parameters=parameters, uncertainty=None)
