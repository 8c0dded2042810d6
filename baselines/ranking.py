"""What the heuristics that rank skills share."""

from abc import ABC, abstractmethod

from teachenv import Teacher, View
from teachenv.support.arrays import Array, Floats
from teachenv.support.errors import one_of

_KNOWLEDGE_OF_MODEL = {"true": "full", "prior": "history"}


class Ranking(Teacher, ABC):
    """Reviews the top skill or, with priority actions, hands its ranking to Algorithm 3."""

    actions = "skill"

    @abstractmethod
    def priority(self, view: View) -> Floats:
        """(B, K), highest first."""

    def act(self, view: View) -> Array:
        priority = self.priority(view)
        return priority if self.actions == "priority" else view.best_skill(priority)


class ModelRanking(Ranking):
    """`model` is "true" for the student's parameters, or "prior" for the population's means."""

    def __init__(self, model: str = "true") -> None:
        name = one_of("model", str(model).lower(), _KNOWLEDGE_OF_MODEL)
        self.knowledge = _KNOWLEDGE_OF_MODEL[name]
