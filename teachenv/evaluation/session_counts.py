"""The results of timed sessions also have the counts that experiments on people report."""

import numpy as np

from teachenv.simulation.simulation import Simulation
from teachenv.simulation.tally import ATTEMPTS, WINS
from teachenv.support.arrays import Floats, ordered_sum

COLUMNS = ("trials", "items_met", "items_recalled", "practice_accuracy")
#: A student has a count for each column, and one for whether they were asked anything.
COUNTS = len(COLUMNS) + 1


def counts_of(simulation: Simulation) -> Floats:
    """Return each student's counts at the end of their sessions, as (students, COUNTS)."""
    tally = simulation.history.tally().counts
    trials = tally[..., ATTEMPTS].sum(axis=1)
    is_met = tally[..., ATTEMPTS] > 0
    met = is_met.sum(axis=1)
    # The test asks every card, but only those that were met count here, as in the experiments.
    (recall,) = simulation.recall(simulation.history.objective_days)
    recalled = ordered_sum(recall * is_met)
    questions = trials - met if simulation.cohort.truth.studies_first else trials
    accuracy = tally[..., WINS].sum(axis=1) / np.maximum(questions, 1)
    return np.column_stack([trials, met, recalled, accuracy, questions > 0])


def means_of(sums: Floats, students: int) -> dict[str, Floats]:
    """Return each column's mean, from the sums of so many students' counts along the last axis.

    The accuracy is the mean over those who were asked anything, and NaN if nobody was.
    """
    trials, met, recalled, accuracy, asked = np.moveaxis(sums, -1, 0)
    mean_accuracy = accuracy / np.where(asked > 0, asked, np.nan)
    means = trials / students, met / students, recalled / students, mean_accuracy
    return dict(zip(COLUMNS, means, strict=True))
