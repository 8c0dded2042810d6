"""This module tries a fitted student for two faults that a teacher would learn to exploit."""

from copy import deepcopy

import numpy as np

from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.cohort import Cohort
from teachenv.students.fast_paths import memory_class
from teachenv.students.memory import Memory
from teachenv.support.arrays import Counts, Floats
from teachenv.support.randomness import first_evaluation_run

_MEMORIES = 4000
_PRACTICES = 16
_SHARE_RIGHT = 0.7
#: A change in recall below this is no fault.
_NOTICEABLE = 1e-4
#: Where misses are meant to lower recall, a question is at fault if it costs this on average.
_NOTICEABLE_ON_AVERAGE = 0.01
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
    misses_unlearn = truth.model._misses_unlearn

    rise_while_idle = 0.0
    fall_from_practice = 0.0
    for day in rng.choice(_GAPS, _PRACTICES).cumsum().tolist():
        memory.advance(day)
        before = memory.recall(day + _WAITS, difficulty)
        expected = None
        if misses_unlearn:
            expected = _expected_recall(memory, every_skill, day + _WAITS, difficulty)
        memory.practise(every_skill, rng.random(students) < _SHARE_RIGHT)
        after = memory.recall(day + _WAITS, difficulty)
        rise_while_idle = max(rise_while_idle, np.diff(after, axis=0).max())
        fall = before - (after if expected is None else expected)
        fall_from_practice = max(fall_from_practice, fall.max())

    if misses_unlearn and fall_from_practice < _NOTICEABLE_ON_AVERAGE:
        fall_from_practice = 0.0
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


def _expected_recall(memory: Memory, skills: Counts, days: Floats, difficulty: Floats) -> Floats:
    """Return the recall on some days after a question now, on average over its two outcomes.

    A teacher chooses the question and not its answer, so this is what it gains or loses by asking.
    """

    def recall_after(is_right: bool) -> Floats:
        imagined = deepcopy(memory)
        imagined.practise(skills, np.full(len(skills), is_right))
        return imagined.recall(days, difficulty)

    chance = memory.recall_now(difficulty)
    return chance * recall_after(True) + (1 - chance) * recall_after(False)
