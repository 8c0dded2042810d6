"""These are the base classes of the heuristics that rank skills or use a student model."""

from abc import ABC, abstractmethod
from pathlib import Path

from teachenv import Scenario, Teacher, View
from teachenv.scenarios import student_kinds
from teachenv.support.arrays import Array, Floats
from teachenv.support.errors import one_of

#: Random numbers of this size break ties between priorities that are in days.
TIE_BREAK = 1e-6


class Ranking(Teacher, ABC):
    """A ranking reviews the feasible skill with the highest priority.

    A subclass with priority actions hands over its whole ranking instead, and so gets an item
    with several of the best skills (the paper's Algorithm 3).
    """

    actions = "skill"

    @abstractmethod
    def priority(self, view: View) -> Floats:
        """Return each skill's priority, as an array of (students, skills)."""

    def act(self, view: View) -> Array:
        priority = self.priority(view)
        return priority if self.actions == "priority" else view.best_skill(priority)


class ModelBased(Teacher):
    """A model-based teacher reads its predictions from `view.model`.

    Args:
        model: "true" for the student's true parameters. The others need only the history:
            "prior" for the population's means, a kind of student (such as "fsrs") for that
            kind's means, or the folder of a fitted scenario.
    """

    def __init__(self, model: str = "true") -> None:
        names = ["true", "prior", *student_kinds.names()]
        name = str(model).lower()
        path = Path(str(model))
        self.knowledge = "full" if name == "true" else "history"
        if name not in names and path.exists():
            self.belief = Scenario.load(path)
            return
        one_of("model", name, [*names, "a folder from fit"])
        if name not in ("true", "prior"):
            self.belief = name

    def check(self, scenario: Scenario) -> None:
        """Refuse a belief that cannot describe this scenario's skills and items."""
        if self.belief is not None:
            scenario.population_of(self.belief)
