"""This simulates students who learn to drive. The environment and comparisons both step it."""

import numpy as np

from teachenv.demonstration import roads as task
from teachenv.support.arrays import Bits, Features, Floats, Ints
from teachenv.support.errors import one_of
from teachenv.support.randomness import Purpose, subkeys, uniforms

#: What a student learns from.
STUDENTS = ("demonstrations", "rewards")
STEPS = 50
#: The size of a student's gradient step, which the slides call eta.
LEARNING_RATE = 0.17
#: The size of each named array of an observation, in the order of the flat one.
OBSERVED = {
    "time": 1,
    "weight_error": len(task.FEATURES),
    "reward_gap": task.ROADS,
    "gradient": task.ROADS * len(task.FEATURES),
}
Observation = dict[str, Features]


class Driving:
    """How each student drives on some roads, beside an expert who has the true weights."""

    def __init__(self, roads: Floats) -> None:
        self.roads = roads
        true_weights = np.tile(task.TRUE_WEIGHTS, (len(roads), 1))
        self.expert_visits = task.soft_optimal_visits(roads, true_weights)
        self._expert_counts = task.feature_counts(roads, self.expert_visits)
        self.follow(np.zeros_like(true_weights))

    def follow(self, weights: Floats) -> None:
        """Let the students drive by these reward weights from now on."""
        self.visits = task.soft_optimal_visits(self.roads, weights)
        #: The student's feature counts minus the expert's, as (students, roads, features).
        self.excess = task.feature_counts(self.roads, self.visits) - self._expert_counts
        #: The expert's true reward minus the student's, as (students, roads).
        self.gap = -(self.excess @ task.TRUE_WEIGHTS)


class RoadSimulation:
    """Each run has a student, roads to teach on, and as many unseen roads that only score.

    Args:
        student: what the students learn from, "demonstrations" or "rewards".
        runs: a key for each run, which fixes its roads and its random numbers.
    """

    def __init__(self, student: str, runs: Bits) -> None:
        self.student = one_of("student", student, STUDENTS)
        self._runs = runs
        self.taught = Driving(task.draw_roads(subkeys(runs, 0)))
        self.unseen = Driving(task.draw_roads(subkeys(runs, 1)))
        #: Each student's present estimate of the reward weights.
        self.weights = np.zeros((len(runs), len(task.FEATURES)))
        self.steps_done = 0
        self._first_gap = self.unseen.gap.mean(axis=1)

    def step(self, road: Ints) -> Floats:
        """Teach each student on one road, and return the teacher's rewards.

        A reward is the step's change in progress, times the share of the episode for which that
        counts. So the rewards of an episode add up to its mean progress.
        """
        visits = self.taught.visits
        before = self.progress()
        if self.student == "rewards":
            luck = uniforms(self._runs, Purpose.ANSWER, task.ROWS, self.steps_done)
            visits = task.one_drive(visits, luck[:, None])
        students = np.arange(len(road))
        self.weights -= LEARNING_RATE * self.gradient(visits)[students, road]
        self.taught.follow(self.weights)
        self.unseen.follow(self.weights)
        self.steps_done += 1
        steps_that_count = STEPS + 1 - self.steps_done
        return (self.progress() - before) * steps_that_count / STEPS

    def gradient(self, visits: Floats) -> Floats:
        """Return the gradient of the student's loss on each road, as (students, roads, features).

        With demonstrations, the loss is minus their log-likelihood (maximum causal entropy IRL).
        With rewards, it is half the mean squared error of the predicted rewards in `visits`.
        """
        if self.student == "demonstrations":
            return self.taught.excess
        errors = task.rewards(self.taught.roads, self.weights - task.TRUE_WEIGHTS)
        return task.feature_sums(self.taught.roads, visits * errors) / task.ROWS

    def progress(self) -> Floats:
        """Return the share of the first gap in true reward that is closed, on the unseen roads."""
        progress: Floats = 1 - self.unseen.gap.mean(axis=1) / self._first_gap
        return progress

    def observe(self) -> Observation:
        """Return the named arrays of an observation, each with a row for each student."""
        named = {
            "time": np.full(len(self._runs), self.steps_done / STEPS),
            "weight_error": self.weights - task.TRUE_WEIGHTS,
            "reward_gap": self.taught.gap,
            "gradient": self.gradient(self.taught.visits),
        }
        return {
            name: named[name].reshape(-1, size).astype(np.float32)
            for name, size in OBSERVED.items()
        }

    def teachers_luck(self) -> Floats:
        """Return a uniform number for each student, which is fixed by the run and the step."""
        return uniforms(self._runs, Purpose.TEACHER, 1, self.steps_done)[:, 0]


def flat(observation: Observation) -> Features:
    """Join the named arrays of one observation, or of a batch, into the flat form."""
    return np.concatenate([observation[name] for name in OBSERVED], axis=-1)
