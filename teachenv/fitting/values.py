"""This module gives a log's answers their logits, when every parameter has an exact value."""

from dataclasses import dataclass

import numpy as np

from teachenv.beliefs.evidence import logit_of_log_chance
from teachenv.students.fast_paths import terms_along
from teachenv.students.memory import LEAST_RECALL
from teachenv.students.model import StudentModel
from teachenv.students.practices import Practices
from teachenv.support.arrays import Floats


@dataclass(frozen=True)
class Values:
    """This holds a model, and a value of each of its parameters for every part of one log.

    A *term* is what one skill brings to a row: a logit where logits add, and otherwise a recall.
    """

    model: StudentModel
    #: Each parameter, with an entry for each history of a learner and a skill.
    parameters: dict[str, Floats]
    #: That of each row's item.
    difficulty: Floats

    def terms(self, practices: Practices) -> Floats:
        """Return each pair's term just before its practice."""
        return terms_along(self.model, practices, self.parameters)

    def logits(self, practices: Practices) -> Floats:
        """Return each row's logit."""
        return self.combine(practices, self.terms(practices))[0]

    def combine(self, practices: Practices, terms: Floats) -> tuple[Floats, Floats]:
        """Return each row's logit, given its pairs' terms, and its slope in each of those."""
        if self.model.combines == "logits":
            ability = np.zeros(len(self.difficulty))
            ability[practices.row] = self.parameters["ability"][practices.history]
            return ability - self.difficulty + practices.by_row(terms), np.ones(len(terms))
        recall = np.maximum(terms, LEAST_RECALL)
        log_chance = practices.by_row(np.log(recall))
        logit, slope_in_log_chance = logit_of_log_chance(log_chance)
        slopes = slope_in_log_chance[practices.row] / recall
        return logit, np.where(terms > LEAST_RECALL, slopes, 0)
