"""Whether a fitted student has either of two faults that a teacher would learn to exploit."""

import numpy as np

from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.cohort import Cohort
from teachenv.students.fast_paths import memory_class
from teachenv.support.randomness import first_evaluation_run

_MEMORIES = 4000
_PRACTICES = 16
_NOTICEABLE = 1e-4
_WAITS = np.array([0, 0.001, 0.02, 0.1, 0.5, 1.5, 4, 10, 25, 60, 200])


def harms(scenario: Scenario) -> list[str]:
    """A sentence for each that shows in random histories. Any model can be tried so."""
    students = max(2, _MEMORIES // scenario.skills)
    rng = np.random.default_rng(0)
    truth = Cohort(scenario, first_evaluation_run(0), range(students)).truth
    memory = memory_class(truth.model)(truth, _PRACTICES, _PRACTICES)
    every_skill = np.tile(np.arange(scenario.skills, dtype=np.int32), (students, 1))
    difficulty = np.full(students, scenario.population.test_difficulty)
    rise = fall = 0.0
    for day in rng.choice(_WAITS[1:-2], _PRACTICES).cumsum().tolist():
        memory.advance(day)
        before = memory.recall(day + _WAITS, difficulty)
        memory.practise(every_skill, rng.random(students) < 0.7)
        after = memory.recall(day + _WAITS, difficulty)
        rise = max(rise, np.diff(after, axis=0).max())
        fall = max(fall, (before - after).max())
    faults = {"idle time can raise recall": rise, "an answer can lower later recall": fall}
    return [
        f"In this fit of {scenario.student}, {fault}, by up to {size:.2g}. Simulated teachers "
        "may then avoid reviews that would help real people."
        for fault, size in faults.items()
        if size > _NOTICEABLE
    ]
