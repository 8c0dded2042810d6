"""This module tries a fitted student for two faults that a teacher would learn to exploit."""

import numpy as np

from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.cohort import Cohort
from teachenv.students.fast_paths import memory_class
from teachenv.support.randomness import first_evaluation_run

_MEMORIES = 4000
_PRACTICES = 16
_SHARE_RIGHT = 0.7
#: A change in recall below this is no fault.
_NOTICEABLE = 1e-4
#: In days: when recall is read after each practice, and the gaps that practices may have.
_WAITS = np.array([0, 0.001, 0.02, 0.1, 0.5, 1.5, 4, 10, 25, 60, 200])
_GAPS = _WAITS[1:-2]


def harms(scenario: Scenario) -> list[str]:
    """Return a warning for each fault that a scenario's students show on random histories."""
    students = max(2, _MEMORIES // scenario.skills)
    rng = np.random.default_rng(0)
    truth = Cohort(scenario, first_evaluation_run(0), range(students)).truth
    memory = memory_class(truth.model)(truth, _PRACTICES, _PRACTICES)
    every_skill = np.tile(np.arange(scenario.skills, dtype=np.int32), (students, 1))
    difficulty = np.full(students, scenario.population.test_difficulty)

    rise_while_idle = 0.0
    fall_from_practice = 0.0
    for day in rng.choice(_GAPS, _PRACTICES).cumsum().tolist():
        memory.advance(day)
        before = memory.recall(day + _WAITS, difficulty)
        memory.practise(every_skill, rng.random(students) < _SHARE_RIGHT)
        after = memory.recall(day + _WAITS, difficulty)
        rise_while_idle = max(rise_while_idle, np.diff(after, axis=0).max())
        fall_from_practice = max(fall_from_practice, (before - after).max())

    faults = {
        "idle time can raise recall": rise_while_idle,
        "an answer can lower later recall": fall_from_practice,
    }
    return [
        f"In this fit of {scenario.student}, {fault}, by up to {size:.2g}. Simulated teachers "
        "may then avoid reviews that would help real people."
        for fault, size in faults.items()
        if size > _NOTICEABLE
    ]
