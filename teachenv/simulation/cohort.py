"""A batch of students drawn from a scenario. Every teacher can be run on the same one."""

from functools import cached_property

import numpy as np

from teachenv.beliefs.prior import Prior, learning_prior, v0_prior
from teachenv.scenarios.population import Population
from teachenv.scenarios.scenario import Scenario
from teachenv.students.students import Students
from teachenv.support.arrays import Bits, Floats
from teachenv.support.randomness import Purpose, student_keys, uniforms

#: What a teacher takes the students for: a kind's name, or a fitted scenario. With None it is the
#: kind in the scenario's key `belief`, or else the students' own.
Assumed = str | Scenario | None


class Cohort:
    """The given students of each run, with the students of a run together."""

    def __init__(self, scenario: Scenario, runs: Bits, students: range = range(1)) -> None:
        self.scenario = scenario
        self.keys = student_keys(runs, students)
        self.run = np.arange(len(runs)).repeat(len(students))
        self.item_skills = scenario.curriculum.draw_q_matrix(runs)
        self.size = len(self.keys)
        self._runs = runs
        self.truth = self._draw(scenario.population)
        self._assumptions: dict[Assumed, tuple[Population, Students, bool]] = {}

    def v0_prior(self, assumed: Assumed = None) -> Prior:
        """Return the prior behind a history teacher's `view.model` and observations."""
        return v0_prior(*self._assuming(assumed))

    def learning_prior(self, assumed: Assumed = None) -> Prior:
        """Return the prior behind a history teacher's `view.belief`."""
        return learning_prior(*self._assuming(assumed))

    @cached_property
    def item_draws(self) -> Floats:
        """The luck that picks among equally fitting items, as (steps, students)."""
        if self.scenario.sessions:  # A card leaves no choice, and its steps have only a bound.
            return np.broadcast_to(0.5, (self.scenario.calendar.most_attempts, self.size))
        return self._draws_by_step(Purpose.ITEM_CHOICE)

    @cached_property
    def answer_thresholds(self) -> Floats:
        """What an answer's chance must exceed for it to be right, as (steps, students)."""
        if self.scenario.rules.answers == "drawn":
            return self._draws_by_step(Purpose.ANSWER)
        return np.full((self.scenario.steps, self.size), 0.5)

    def _assuming(self, assumed: Assumed) -> tuple[Population, Students, bool]:
        """Return the population that is assumed, its students, and whether its values are known."""
        assumed = assumed or self.scenario.rules.belief
        if assumed is None:
            return self.scenario.population, self.truth, False
        if assumed not in self._assumptions:
            population = self.scenario.population_of(assumed)
            is_fitted = isinstance(assumed, Scenario)
            self._assumptions[assumed] = population, self._draw(population), is_fitted
        return self._assumptions[assumed]

    def _draw(self, population: Population) -> Students:
        scenario = self.scenario
        students = population.draw(self._runs, self.keys, self.run, scenario.skills, scenario.items)
        if scenario.rollover_hour is None:
            return students
        return students._replace(rollover_hour=scenario.rollover_hour)

    def _draws_by_step(self, purpose: Purpose) -> Floats:
        return np.ascontiguousarray(uniforms(self.keys, purpose, self.scenario.steps).T)


def bytes_per_student(scenario: Scenario) -> int:
    """Return about what simulating one student takes, given their curriculum."""
    per_step = 40 + 4 * scenario.curriculum.most_skills_on_item
    if scenario.sessions:  # The quickest student of a batch has more steps than a typical one.
        per_step *= 2
    return (
        scenario.skills * scenario.population.bytes_per_skill(scenario.calendar)
        + scenario.steps * per_step
        + 64 * scenario.items
    )


def bytes_per_run(scenario: Scenario) -> int:
    """Return about what a run's own curriculum takes."""
    per_item = 32
    if scenario.curriculum.fixed_q_matrix is None:
        per_item += 12 * scenario.curriculum.most_skills_on_item + scenario.skills // 8
    return scenario.items * per_item
