"""With spillover, practice of a skill may also reach related skills, unseen by the teacher."""

import numpy as np

from teachenv.simulation.cohort import Cohort
from teachenv.simulation.history import History
from teachenv.support.arrays import Counts, Flags
from teachenv.support.randomness import Purpose, uniforms


def with_spillover(cohort: Cohort, skills: Counts, history: History) -> Counts:
    """Return the skills that each student practises, given the `skills` of their item.

    These are the item's own and, each with the chance `spillover`, the introduced skills that are
    related to one of them. Both arrays have a row for each student, padded with -1.
    """
    scenario = cohort.scenario
    is_on_item = _as_flags(skills, scenario.skills)

    source, relative = scenario.related_pairs
    students, pairs = np.nonzero(is_on_item[:, source])
    is_related = np.zeros(is_on_item.shape, np.bool_)
    is_related[students, relative[pairs]] = True

    draws = uniforms(cohort.keys, Purpose.SPILLOVER, scenario.skills, history.step)
    is_reached = draws < scenario.rules.spillover
    is_introduced = scenario.calendar.introduction_days <= history.day
    return _as_lists(is_on_item | (is_related & is_reached & is_introduced))


def _as_flags(skills: Counts, skill_count: int) -> Flags:
    """Turn padded lists of skills into an array of (students, skills) that marks them."""
    flags = np.zeros((len(skills), skill_count + 1), np.bool_)  # The last column takes the -1s.
    np.put_along_axis(flags, skills, True, axis=1)
    return flags[:, :-1]


def _as_lists(flags: Flags) -> Counts:
    """List each student's marked skills in rising order, padded with -1."""
    students, skills = np.nonzero(flags)
    places = flags.cumsum(axis=1)[students, skills] - 1
    lists = np.full((len(flags), places.max(initial=0) + 1), -1, np.int32)
    lists[students, places] = skills
    return lists
