"""What answers say about the hidden numbers: each logit, made linear in them.

The slopes are those at the average learner. They therefore do not depend on what is believed, and
a whole log's can be worked out at once.
"""

from typing import NamedTuple

import numpy as np

from teachenv.beliefs.prior import NUDGE, Prior
from teachenv.students.memory import LEAST_RECALL
from teachenv.support.arrays import Floats, Ints

#: A model whose chances multiply may be certain, and people never are.
LEAST_CHANCE = 1e-4


class Questions(NamedTuple):
    """N questions, each put to a learner on one skill or several: E pairs of question and skill."""

    learner: Ints  # (N,)
    #: (N,) ability minus difficulty for the average learner, and the difficulty's variance.
    item_logit: Floats
    item_variance: Floats
    #: (E,) each pair's question, in rising order, and its cell: one skill of one learner.
    row: Ints
    cell: Ints


class Evidence(NamedTuple):
    questions: Questions
    #: (N,) the average learner's.
    logit: Floats
    #: (E, hidden numbers) how the logit moves with each through each pair, besides its offset.
    slopes: Floats
    #: The chance of a right answer on an item that is not recalled.
    guess: float
    #: As in the prior.
    level_drift: float


def linearise(prior: Prior, questions: Questions, terms: Floats) -> Evidence:
    """Return the evidence of some questions, given each pair's term as (pairs, variants)."""
    count = len(questions.learner)
    slopes = np.zeros((len(terms), len(prior.hidden)))
    if prior.average.model.combines == "logits":
        logit = questions.item_logit + np.bincount(questions.row, terms[:, 0], count)
        if len(prior.varied):
            slopes[:, prior.varied] = (terms[:, 1:] - terms[:, :1]) / NUDGE
    else:
        logs = np.log(np.maximum(terms, LEAST_RECALL))
        log_chance = np.bincount(questions.row, logs[:, 0], count).astype(np.float64)
        logit, by_log = logit_of_log_chance(log_chance)
        if len(prior.varied):
            log_slopes = (logs[:, 1:] - logs[:, :1]) / NUDGE
            slopes[:, prior.varied] = by_log[questions.row, None] * log_slopes
    return Evidence(questions, logit, slopes, prior.average.guess, prior.level_drift)


def logit_of_log_chance(log_chance: Floats) -> tuple[Floats, Floats]:
    """Return the logit of a chance that is kept from 0 and 1, and its slope in `log_chance`."""
    scaled = (1 - 2 * LEAST_CHANCE) * np.exp(log_chance)
    chance = LEAST_CHANCE + scaled
    return np.log(chance / (1 - chance)), scaled / (chance * (1 - chance))
