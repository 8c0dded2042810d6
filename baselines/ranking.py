"""What the heuristics that rank skills share."""

from abc import ABC, abstractmethod

from teachenv import Teacher, View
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
    """`model` is "true" for the student's parameters, "prior" for the population's means, or a
    kind of student (such as "fsrs") for that kind's means, whatever the student really is.
    """

    def __init__(self, model: str = "true") -> None:
        name = one_of("model", str(model).lower(), ["true", "prior", *student_kinds.names()])
        self.knowledge = "full" if name == "true" else "history"
        self.belief = None if name in ("true", "prior") else name
