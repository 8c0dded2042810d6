"""What the heuristics that rank skills share."""

from abc import ABC, abstractmethod
from pathlib import Path

from teachenv import Scenario, Teacher, View
from teachenv.scenarios import student_kinds
from teachenv.support.arrays import Array, Floats
from teachenv.support.errors import one_of


class Ranking(Teacher, ABC):
    """Reviews the top skill or, with priority actions, hands its ranking to Algorithm 3."""

    actions = "skill"

    @abstractmethod
    def priority(self, view: View) -> Floats:
        """(B, K), highest first."""

    def act(self, view: View) -> Array:
        priority = self.priority(view)
        return priority if self.actions == "priority" else view.best_skill(priority)


class ModelBased(Teacher):
    """`model` is "true" for the student's parameters, or one of these history-only beliefs:

    "prior" for the population's means, a kind of student (such as "fsrs") for that kind's means,
    or the folder of a fitted scenario.
    """

    def __init__(self, model: str = "true") -> None:
        names = ["true", "prior", *student_kinds.names()]
        name = str(model).lower()
        self.knowledge = "full" if name == "true" else "history"
        if name not in names and Path(str(model)).exists():
            self.belief = Scenario.load(Path(str(model)))
        elif one_of("model", name, [*names, "a folder from fit"]) not in ("true", "prior"):
            self.belief = name

    def check(self, scenario: Scenario) -> None:
        if self.belief is not None:
            scenario.population_of(self.belief)
