"""A batch of students who learn to drive. The environment and comparisons step through this."""

import numpy as np

from teachenv.demonstration import roads as task
from teachenv.support.arrays import Bits, Features, Floats, Ints
from teachenv.support.errors import one_of
from teachenv.support.randomness import Purpose, subkeys, uniforms

#: What a student learns from.
STUDENTS = ("demonstrations", "rewards")
STEPS = 50
#: eta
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
    """Drivers of the same roads as an expert, who is soft-optimal for the true weights."""

    def __init__(self, roads: Floats) -> None:
        self.roads = roads
        true_weights = np.tile(task.TRUE_WEIGHTS, (len(roads), 1))
        self.expert_visits = task.soft_optimal_visits(roads, true_weights)
        self._expert_counts = task.feature_counts(roads, self.expert_visits)
        self.follow(np.zeros_like(true_weights))

    def follow(self, weights: Floats) -> None:
        self.visits = task.soft_optimal_visits(self.roads, weights)
        #: (B, roads, features) the driver's feature counts minus the expert's.
        self.excess = task.feature_counts(self.roads, self.visits) - self._expert_counts
        #: (B, roads) the expert's true reward minus the driver's.
        self.gap = -(self.excess @ task.TRUE_WEIGHTS)


class RoadSimulation:
    """Each run has a student, roads to teach on, and as many unseen roads that only score."""

    def __init__(self, student: str, runs: Bits) -> None:
        self.student = one_of("student", student, STUDENTS)
        self._runs = runs
        self.taught, self.unseen = (Driving(task.draw_roads(subkeys(runs, n))) for n in range(2))
        self.weights = np.zeros((len(runs), len(task.FEATURES)))
        self.steps_done = 0
        self._first_gap = self.unseen.gap.mean(axis=1)

    def step(self, road: Ints) -> Floats:
        """Teach each student on one road. The rewards of an episode add up to `mean_progress`."""
        visits = self.taught.visits
        before = self.progress()
        if self.student == "rewards":
            luck = uniforms(self._runs, Purpose.ANSWER, task.ROWS, self.steps_done)
            visits = task.one_drive(visits, luck[:, None])
        self.weights -= LEARNING_RATE * self.gradient(visits)[np.arange(len(road)), road]
        self.taught.follow(self.weights)
        self.unseen.follow(self.weights)
        self.steps_done += 1
        return (self.progress() - before) * (STEPS + 1 - self.steps_done) / STEPS

    def gradient(self, visits: Floats) -> Floats:
        """(B, roads, features) g, the gradient of the student's loss on each road.

        With demonstrations, the loss is minus their log-likelihood (maximum causal entropy IRL).
        With rewards, it is half the mean squared error of the predicted rewards in `visits`.
        """
        if self.student == "demonstrations":
            return self.taught.excess
        errors = task.rewards(self.taught.roads, self.weights - task.TRUE_WEIGHTS)
        return task.feature_sums(self.taught.roads, visits * errors) / task.ROWS

    def progress(self) -> Floats:
        """The share of the first gap in true reward that is closed, on the unseen roads."""
        progress: Floats = 1 - self.unseen.gap.mean(axis=1) / self._first_gap
        return progress

    def observe(self) -> Observation:
        named = {
            "time": np.full(len(self._runs), self.steps_done / STEPS),
            "weight_error": self.weights - task.TRUE_WEIGHTS,
            "reward_gap": self.taught.gap,
            "gradient": self.gradient(self.taught.visits),
        }
        return {name: named[name].reshape(-1, n).astype(np.float32) for name, n in OBSERVED.items()}

    def teachers_luck(self) -> Floats:
        """(B,) uniform numbers, fixed by the run and the step."""
        return uniforms(self._runs, Purpose.TEACHER, 1, self.steps_done)[:, 0]


def flat(observation: Observation) -> Features:
    return np.concatenate([observation[name] for name in OBSERVED], axis=-1)
