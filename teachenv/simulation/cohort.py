"""A batch of students drawn from a scenario. Every teacher can be run on the same one."""

import copy
from functools import cached_property

import numpy as np

from teachenv.scenarios.population import Population
from teachenv.scenarios.scenario import Scenario
from teachenv.students.students import Students
from teachenv.support.arrays import Bits, Floats
from teachenv.support.randomness import Purpose, student_keys, uniforms


class Cohort:
    """The given students of each run, with the students of a run together."""

    def __init__(self, scenario: Scenario, runs: Bits, students: range = range(1)) -> None:
        self.scenario = scenario
        self._runs = runs
        self.keys = student_keys(runs, students)
        self.run = np.arange(len(runs)).repeat(len(students))
        self.item_skills = scenario.curriculum.draw_q_matrix(runs)
        self.size = len(self.keys)
        self.truth = self._draw(scenario.population)
        self._priors: dict[str | Scenario | None, Students] = {}

    def prior(self, belief: str | Scenario | None = None) -> Students:
        """What a tutor assumes, taking the students for a kind (by default, the scenario's)."""
        scenario = self.scenario
        belief = belief or scenario.rules.belief
        if belief not in self._priors:
            population = scenario.population_of(belief) if belief else scenario.population
            students = self._draw(population) if belief else self.truth
            self._priors[belief] = population.prior(students, isinstance(belief, Scenario))
        return self._priors[belief]

    def continued(
        self,
        scenario: Scenario,
        learner: int,
        truth: Students,
        belief: str | Scenario | None,
        prior: Students,
    ) -> "Cohort":
        """One real learner, as estimated, who gets the luck of that student of this run."""
        twin = copy.copy(self)
        twin.scenario = scenario
        twin.truth = truth
        twin.keys = student_keys(self._runs, range(learner, learner + 1))
        twin._priors = {belief or scenario.rules.belief: prior}
        return twin

    @cached_property
    def item_draws(self) -> Floats:
        """(steps, B) the luck that picks among equally fitting items."""
        return self._draws_by_step(Purpose.ITEM_CHOICE)

    @cached_property
    def answer_thresholds(self) -> Floats:
        """(steps, B) an answer is correct when its probability exceeds this."""
        if self.scenario.rules.answers == "drawn":
            return self._draws_by_step(Purpose.ANSWER)
        return np.full((self.scenario.steps, self.size), 0.5)

    def _draw(self, population: Population) -> Students:
        scenario = self.scenario
        return population.draw(self._runs, self.keys, self.run, scenario.skills, scenario.items)

    def _draws_by_step(self, purpose: Purpose) -> Floats:
        return np.ascontiguousarray(uniforms(self.keys, purpose, self.scenario.steps).T)


def bytes_per_student(scenario: Scenario) -> int:
    """About what simulating one student takes, given its curriculum."""
    per_step = 40 + 4 * scenario.curriculum.most_skills_on_item
    return (
        scenario.skills * scenario.population.bytes_per_skill(scenario.calendar)
        + scenario.steps * per_step
        + 64 * scenario.items
    )


def bytes_per_run(scenario: Scenario) -> int:
    """About what a run's own curriculum takes."""
    per_item = 32
    if scenario.curriculum.fixed_q_matrix is None:
        per_item += 12 * scenario.curriculum.most_skills_on_item + scenario.skills // 8
    return scenario.items * per_item
