"""These show the first run of an evaluation as it is before any teacher acts, for figures."""

import numpy as np

from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.cohort import Cohort
from teachenv.simulation.history import History
from teachenv.support.arrays import Flags, Floats
from teachenv.support.randomness import first_evaluation_run

_MOST_STUDENTS = 1001
_MOST_VALUES = 4_000_000


def forgetting(scenario: Scenario, seed: int, skills: int, days: Floats, correct: bool) -> Floats:
    """Return the median student's recall after one answer on day 0, as (days, skills).

    Only the first `skills` skills are practised and given.
    """
    affordable = _MOST_VALUES // (len(days) * scenario.skills)
    students = min(_MOST_STUDENTS, affordable | 1)  # An odd number has a middle student.
    cohort = Cohort(scenario, first_evaluation_run(seed), range(students))
    history = History(scenario, cohort.item_skills, cohort.run, cohort.keys)
    memory = history.new_memory(cohort.truth)
    memory.advance(0.0)
    practised = np.tile(np.arange(skills, dtype=np.int32), (students, 1))
    memory.practise(practised, np.full(students, correct))
    recall: Floats = np.median(memory.recall(days, history.test_difficulty)[..., :skills], axis=1)
    return recall


def q_matrix(scenario: Scenario, seed: int, items: int) -> Flags:
    """Say which skills each of the first items holds, as an array of (skills, items)."""
    item_skills = scenario.curriculum.draw_q_matrix(first_evaluation_run(seed))[0, :items]
    holds = np.zeros((scenario.skills + 1, items), np.bool_)  # The last row takes the padding.
    holds[item_skills, np.arange(items)[:, None]] = True
    return holds[:-1]
