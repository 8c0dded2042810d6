"""The parameters of a batch of students and of their items, true or believed."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from teachenv.students.model import StudentModel
from teachenv.support.arrays import Floats, Ints


def with_guessing(recall: Floats, guess: float) -> Floats:
    """Return the chance of a right answer, if an item that is not recalled may be guessed."""
    return guess + (1 - guess) * recall if guess else recall


class Students(NamedTuple):
    """B students, each of whom belongs to one of R runs. A run has its own skills and items."""

    model: StudentModel
    #: A skill's parameter is (R, K, ...), a student's (B, 1), and a student's for a skill (B, K).
    parameters: dict[str, Floats]
    #: (R or 1, J), and all 0 where chances multiply.
    item_difficulty: Floats
    #: (B,) each student's run.
    run: Ints
    skills: int
    #: The hour at which their day begins, if their clock has hours.
    rollover_hour: float | None = None
    #: The chance of a right answer on an item that is not recalled.
    guess: float = 0.0
    #: Whether a skill has a recall of 0 until its first practice, which is then a study.
    studies_first: bool = False

    def with_guessing(self, recall: Floats) -> Floats:
        """Return the chance of a right answer on items that have this `recall`."""
        return with_guessing(recall, self.guess)

    @property
    def ability(self) -> Floats:
        """What each student adds to the logit of every item."""
        if self.model.combines == "logits":
            return self.parameters["ability"][:, 0]
        return np.zeros(len(self.run))

    def copy(self) -> "Students":
        """Return a copy that shares nothing that can be written."""
        return self._replace(
            model=deepcopy(self.model),
            parameters={name: values.copy() for name, values in self.parameters.items()},
            item_difficulty=self.item_difficulty.copy(),
            run=self.run.copy(),
        )

    def each(self, name: str) -> Floats:
        """Return a parameter for each student and skill, as a new array of (B, K, ...)."""
        values = self.parameters[name]
        if name in self.model.skill_parameters:
            return values.take(self.run, axis=0)
        return values.repeat(self.skills // values.shape[1], axis=1)

    def by_cell(self) -> dict[str, Floats]:
        """Return every parameter with a row for each *cell*: student b's skill k is b * K + k."""
        each = {name: self.each(name) for name in self.parameters}
        return {name: values.reshape(-1, *values.shape[2:]) for name, values in each.items()}

    def apart(self) -> "Students":
        """Return the same students, each in a run of their own, where anything can differ."""
        return self._replace(
            parameters={name: self.each(name) for name in self.parameters},
            item_difficulty=self.item_difficulty.take(self.run, axis=0, mode="clip"),
            run=np.arange(len(self.run)),
        )
