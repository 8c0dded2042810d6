"""What a tutor's learners share: the items, the teacher, and the models that read answers."""

import dataclasses
import difflib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from teachenv.fitting.matching import numbers_of
from teachenv.logs.cells import tidy_name
from teachenv.scenarios.distributions import Fixed
from teachenv.scenarios.rules import Rules
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.cohort import Cohort
from teachenv.students.log_recall import LOG_RECALL
from teachenv.students.students import Students, Uncertainty
from teachenv.support.arrays import Ints
from teachenv.support.errors import InputError, one_of
from teachenv.support.randomness import first_evaluation_run
from teachenv.teachers.specs import ready_teacher
from teachenv.tutoring import fallback
from teachenv.tutoring.knowledge import Estimator

DEFAULT_TEACHER = "greedy-rested"
_CARDS_IN_SITTING = 10


class Course:
    """`added` counts the last items of the scenario, whose difficulty is only a guess."""

    def __init__(
        self, scenario: Scenario, teacher: Any, objective: str | None, seed: int, added: int = 0
    ) -> None:
        if (q_matrix := scenario.curriculum.fixed_q_matrix) is None:
            raise InputError(
                "This scenario draws new items for each run, so no log is about them. "
                "Give a folder from fit, or a scenario with item_skills."
            )
        self.given = scenario
        self.added = added
        self.item_skills = q_matrix[0].astype(np.int64)
        self.falls_back = scenario.rules.shows_memory is False and teacher is None
        self.scenario = scenario = fallback.with_levels(scenario) if self.falls_back else scenario
        self._items, self._skills = map(numbers_of, (scenario.item_names, scenario.skill_names))
        objective = _objective(scenario, objective, teacher)
        #: No chance in answers or attendance.
        self.rules = Rules(objective=objective, belief=scenario.rules.belief)
        own_days = objective if objective != LOG_RECALL else scenario.objective
        self.test_days = scenario.calendar.readings[own_days]
        calendar = dataclasses.replace(scenario.calendar, readings={objective: self.test_days})
        spec = DEFAULT_TEACHER if teacher is None else teacher
        self.teacher, self.actions = ready_teacher(spec, scenario.continued(calendar, self.rules))
        sizes = np.unique(scenario.calendar.review_days, return_counts=True)[1]
        #: The usual number of reviews at a time.
        self.sitting = int(np.median(sizes)) if len(sizes) else 1
        self.sitting = _CARDS_IN_SITTING if scenario.protocol.items_are_skills else self.sitting
        self.cohort = Cohort(scenario, first_evaluation_run(seed))
        #: The first gives every number that is shown. The last is the teacher's.
        self.estimators = [self._best_estimator()]
        if self.falls_back and fallback.keeps_levels(self.given):
            believed = fallback.default_memory(self.estimators[0].students)
            self.estimators.append(self._estimator(believed))
        elif self.teacher.knowledge != "full":
            self.estimators.append(self._estimator(self.cohort.prior(self.teacher.belief)))

    def item(self, name: object) -> int:
        return _place(self._items, name, "item", "Add it with add_item.")

    def items(self, names: Iterable[object] | object) -> Ints:
        return np.array([self.item(name) for name in listed(names)], np.int64)

    def has_item(self, name: object) -> bool:
        return tidy_name(name) in self._items

    def skills(self, names: Iterable[object] | object) -> list[int]:
        fix = "A new skill needs a new fit."
        return sorted({_place(self._skills, name, "skill", fix) for name in listed(names)})

    def skills_of(self, item: int) -> tuple[int, ...]:
        return tuple(skill for skill in self.item_skills[item].tolist() if skill >= 0)

    def extended(self, item: str, skills: Sequence[int]) -> Scenario:
        """With one more item, of typical difficulty. With no `skills` it is a new, typical card."""
        scenario = self.given
        population = self.given.population
        names = [*scenario.item_names, item]
        changes: dict[str, Any] = {"cards": len(names), "card_names": names}
        if skills:
            rows = [*(scenario.settings["item_skills"]), list(skills)]
            changes = {"item_skills": rows, "item_names": names, "skills": scenario.skills}
        for name, parameter in population.parameters.items():
            is_longer = population.scopes[name] == "item" or not skills
            rank = len(population.model.parameter_shape(name))
            if is_longer and isinstance(parameter, Fixed) and parameter.values.ndim > rank:
                changes[name] = [*parameter.values, parameter.values.mean(axis=0)]
        return scenario.replace(**changes)

    def _best_estimator(self) -> Estimator:
        """It takes the scenario's fixed values for known, and learns all that it can."""
        population = self.scenario.population
        students = population.prior(self.cohort.truth, trusting=True)
        unknown = {
            name: parameter.variance
            for name, parameter in population.parameters.items()
            if not population.is_known(name, trusting=True)
            and not population.model.parameter_shape(name)
        }
        noise = np.full(self.scenario.items + 1, unknown.get("difficulty", 0.0))
        if population.model.combines != "logits":
            spreads = {name: variance**0.5 for name, variance in unknown.items() if variance}
            return Estimator(students, 0.0, noise, spreads)
        noise[-1 - self.added :] = population.parameters["difficulty"].variance
        uncertainty = students.uncertainty or Uncertainty(unknown.get("ability", 0.0), 0.0, 0.0)
        students = students._replace(uncertainty=uncertainty)
        return Estimator(students, population.test_difficulty, noise)

    def _estimator(self, students: Students) -> Estimator:
        variance = students.uncertainty.difficulty if students.uncertainty else 0.0
        noise = np.full(self.scenario.items + 1, variance)
        is_observed = self.teacher.knowledge != "full"
        return Estimator(
            students, self.scenario.population.test_difficulty, noise, None, is_observed
        )


def listed(names: Iterable[object] | object) -> list[object]:
    """One name counts as a list of one."""
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _objective(scenario: Scenario, chosen: str | None, teacher: Any) -> str:
    """A teacher that is named does what it does in the simulator."""
    if chosen is None:
        return LOG_RECALL if teacher is None else scenario.objective
    choices = dict.fromkeys([LOG_RECALL, "mean_recall", *scenario.calendar.readings])
    chosen = one_of("objective", str(chosen).strip().lower().replace("-", "_"), choices)
    return scenario.protocol.objective if chosen == "mean_recall" else chosen


def _place(places: dict[str, int], name: object, what: str, fix: str) -> int:
    if (place := places.get(str(name), places.get(tidy_name(name)))) is not None:
        return place
    close = difflib.get_close_matches(str(name), list(places)[:5000], n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"The course has no {what} {str(name)!r}.{hint} {fix}")
