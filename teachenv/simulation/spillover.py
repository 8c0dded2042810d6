"""Practice that also reaches related skills, unseen by the tutor."""

import numpy as np

from teachenv.simulation.cohort import Cohort
from teachenv.simulation.history import History
from teachenv.support.arrays import Counts
from teachenv.support.randomness import Purpose, uniforms


def with_spillover(cohort: Cohort, skills: Counts, history: History) -> Counts:
    """(B, n) the skills practised: the item's, and by chance each introduced relative of one."""
    scenario = cohort.scenario
    day = history.day
    step = history.step
    own = np.zeros((cohort.size, scenario.skills + 1), np.bool_)  # The last column takes the -1s.
    np.put_along_axis(own, skills, True, axis=1)
    first, second = scenario.related_pairs
    students, pairs = np.nonzero(own[:, first])
    related = np.zeros((cohort.size, scenario.skills), np.bool_)
    related[students, second[pairs]] = True
    draws = uniforms(cohort.keys, Purpose.SPILLOVER, scenario.skills, step)
    related &= (draws < scenario.rules.spillover) & (scenario.calendar.introduction_days <= day)
    practised = own[:, :-1] | related
    students, members = np.nonzero(practised)
    places = practised.cumsum(axis=1)[students, members] - 1
    listed = np.full((cohort.size, places.max(initial=0) + 1), -1, np.int32)
    listed[students, places] = members
    return listed
