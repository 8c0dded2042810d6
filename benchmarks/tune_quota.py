"""Go on tuning the weights of `quota` for a task, by an evolution strategy on tuning students.

    python benchmarks/tune_quota.py Pacing 150

The arguments are the task and the generations. It starts from the weights in
teachenv/scenarios/tuned.py, and prints those that should replace them. To try another sign,
list it there with the weights (0, 0).

On Timing and LargeCourse the rule fills a plan backwards, which has two delays and no weights.
`python benchmarks/tune_quota.py delays` prints both tasks' scores on a grid of them. The weights
under "LargeCourse" serve where such a plan cannot. Likewise, on Pacing the rule holds an auction,
and the weights under "Pacing" serve on the courses with prerequisites where it cannot.
"""

import sys
from itertools import product

import numpy as np

from teachenv import Scenario, View
from teachenv.evaluation.runs import Sample, score
from teachenv.scenarios.tasks import BY_ID, short_name, task_id
from teachenv.scenarios.tuned import QUOTA, Delays, QuotaSettings
from teachenv.simulation.actions import make_actions
from teachenv.simulation.cohort import Cohort
from teachenv.simulation.simulation import Simulation
from teachenv.simulation.view import prospects_of
from teachenv.support.randomness import Stream, run_keys, seed_keys
from teachenv.teachers.loop import first_view
from teachenv_baselines.quota import Quota

#: Each student of a generation is taught twice, with weights that are nudged in opposite ways.
PAIRS = 128
FIRST_NUDGE = 0.9
FIRST_STEP = 0.4
#: This task is tuned on a smaller course of the same proportions.
SMALLER = {"LargeCourse": {"skills": 20, "sittings": [[day, 2] for day in range(6, 121, 6)]}}


class Tried(Quota):
    """This takes the settings that are being tried, whatever the scenario."""

    settings: QuotaSettings

    def settings_for(self, view: View) -> QuotaSettings:
        return self.settings

    def reset(self, view: View) -> None:
        super().reset(view)
        self._fills_backwards = False
        self._auction = None


def objectives(teacher: Quota, simulation: Simulation) -> np.ndarray:
    """Teach some students, and return what each scores.

    In timed sessions it is the sum of the reviews' expected gains, which has far less luck in it.
    """
    view = first_view(teacher, simulation, simulation.actions)
    expected = np.zeros(view.students)
    while not simulation.history.done:
        skills = teacher.act(view)
        if view.sessions:
            gains = prospects_of(view).appraisal().present.expected_gain
            expected += gains[np.arange(view.students), skills] * (skills >= 0)
        simulation.step(skills)
    return expected if view.sessions else simulation.metrics()[simulation.scenario.objective]


def tuned(scenario: Scenario, knowledge: str, start: QuotaSettings, generations: int) -> dict:
    """Return each sign's first and last weight."""
    signs = list(start.weights)
    weights = np.array(list(start.weights.values()), float)
    teacher = Tried("true" if knowledge == "full" else "prior")
    actions = make_actions(teacher.actions, scenario)
    rng = np.random.default_rng(generations)
    momentum = np.zeros_like(weights)
    square = np.zeros_like(weights)
    for generation in range(1, generations + 1):
        left = 1 - generation / generations
        nudges = rng.normal(size=(PAIRS, *weights.shape))
        tried = weights + FIRST_NUDGE * (0.4 + 0.6 * left) * np.concatenate([nudges, -nudges])
        by_sign = tried.transpose(1, 2, 0)[..., None]  # Each weight is a column of students.
        teacher.settings = start._replace(weights=dict(zip(signs, by_sign, strict=True)))
        runs = run_keys(seed_keys([int(rng.integers(10**6))]), Stream.TUNING, range(PAIRS))
        simulation = Simulation(Cohort(scenario, np.tile(runs, 2)), actions)
        up, down = objectives(teacher, simulation).reshape(2, PAIRS)

        # Take a step of Adam.
        slope = np.tensordot(up - down, nudges, 1)
        momentum = 0.7 * momentum + 0.3 * slope
        square = 0.95 * square + 0.05 * slope**2
        spread = np.sqrt(square / (1 - 0.95**generation)) + 1e-12
        weights += FIRST_STEP * left * momentum / (1 - 0.7**generation) / spread
    return dict(zip(signs, map(tuple, weights.round(1).tolist()), strict=True))


def print_delays() -> None:
    teacher = Quota()
    for delays in product((0.2, 0.24, 0.28), (0.13, 0.17, 0.21)):
        teacher.delays = Delays(*delays)
        for name, runs in (("Timing", 2000), ("LargeCourse", 48)):
            scenario = Scenario.load(BY_ID[task_id(name)].scenario)
            scores = score([teacher], Sample(scenario, runs, 1, 5, Stream.TUNING))
            print(teacher.delays, name, scores.metrics[scenario.objective].mean().round(4))


def print_weights(id: str, generations: int) -> None:
    name = short_name(id)
    scenario = Scenario.load(BY_ID[id].scenario, **SMALLER.get(name, {}))
    print(tuned(scenario, BY_ID[id].knowledge, QUOTA[name], generations))


if __name__ == "__main__":
    if sys.argv[1] == "delays":
        print_delays()
    else:
        print_weights(task_id(sys.argv[1]), int(sys.argv[2]))
