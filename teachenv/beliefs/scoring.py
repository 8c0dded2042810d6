"""The chance of every answer in a log, each given that learner's earlier answers.

A Belief that took the answers one by one would give the same. This is the fast path for a whole
log: it has cells only for the skills that each learner met, and keeps no memories.
"""

import numpy as np

from teachenv.beliefs.belief import learn
from teachenv.beliefs.posterior import Posterior
from teachenv.beliefs.prior import Prior
from teachenv.students.fast_paths import terms_along
from teachenv.students.practices import Practices
from teachenv.students.students import Students
from teachenv.support.arrays import Floats, Ints


def chances_along(prior: Prior, practices: Practices, skills: Ints, items: Ints) -> Floats:
    """Return each row's chance of a right answer.

    Args:
        prior: about one learner. Each learner of the log starts from it.
        skills: for each of the log's skills, its number in the prior's course, or -1.
        items: the same for each row's item. What the course lacks is typical of what it has.
    """
    of_history = skills[practices.skill[practices.firsts]]
    terms = [
        terms_along(variant.model, practices, parameters_of(variant, of_history))
        for variant in prior.variants()
    ]
    posterior = Posterior.start(prior, int(practices.learner.max()) + 1, len(of_history))
    logits = learn(prior, posterior, practices, np.column_stack(terms), items, practices.history)
    return prior.average.with_guessing(logits.chance())


def parameters_of(student: Students, skills: Ints) -> dict[str, Floats]:
    """Return one student's parameters for each of `skills`, where -1 gets the mean of all."""
    return {
        name: np.concatenate([values, values.mean(axis=0, keepdims=True)])[skills]
        for name, values in student.by_cell().items()
    }
