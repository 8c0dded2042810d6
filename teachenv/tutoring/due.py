"""What is due: the skills that a learner last missed, or that have faded below a retention."""

from typing import NamedTuple

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.simulation.tally import MISSES
from teachenv.support.arrays import Floats, Ints
from teachenv.support.errors import checked_retention
from teachenv.teachers.resting import RETRY_AFTER, SHORT_REST
from teachenv.tutoring.reach import chances_on
from teachenv.tutoring.sitting import Sitting

#: So many halvings find the moment at which a skill fell due to within a minute in a year.
_HALVINGS = 20


class Due(NamedTuple):
    """Each skill that is due has an item, the day since which it is due, and its recall."""

    items: Ints
    skills: Ints
    days: Floats
    recall: Floats


def due_items(sitting: Sitting, retention: float) -> Due:
    """Return what is due, the longest overdue first. Whatever a model says, a skill first rests."""
    retention = checked_retention(retention)
    belief = sitting.standing.belief
    tally = sitting.standing.tally
    skills = np.flatnonzero(np.isfinite(tally.last_practised[0]))
    recall = _recall(belief, skills, np.full(len(skills), sitting.day))
    is_missed = tally.counts[0, skills, MISSES] > 0
    days = _ends_of_rest(sitting, skills)
    is_due = (days <= sitting.day) & (is_missed | (recall < retention))
    faded = is_due & ~is_missed
    days[faded] = _first_day_below(belief, skills[faded], retention, days[faded], sitting.day)

    order = np.flatnonzero(is_due)[np.lexsort((recall[is_due], days[is_due]))]
    items = _items_for(sitting, skills[order])
    order = order[items >= 0][: sitting.reviews_left]
    return Due(items[items >= 0][: len(order)], skills[order], days[order], recall[order])


def are_all_resting(sitting: Sitting, items: Ints) -> bool:
    """Return whether there are some items, and all their skills were practised too recently."""
    skills = sitting.course.item_skills[items]
    skills = skills[skills >= 0]
    return len(items) > 0 and bool((_ends_of_rest(sitting, skills) > sitting.day).all())


def _ends_of_rest(sitting: Sitting, skills: Ints) -> Floats:
    tally = sitting.standing.tally
    is_missed = tally.counts[0, skills, MISSES] > 0
    return np.asarray(
        tally.last_practised[0, skills] + np.where(is_missed, RETRY_AFTER, SHORT_REST)
    )


def _recall(belief: Belief, skills: Ints, days: Floats) -> Floats:
    if not len(skills):
        return np.empty(0)
    return belief.recall_given(skills, belief.memories_of(skills), days)


def _first_day_below(
    belief: Belief, skills: Ints, retention: float, earliest: Floats, today: float
) -> Floats:
    """Return when each skill's recall fell below a retention, which it is below today."""
    before = earliest
    after = np.where(_recall(belief, skills, earliest) < retention, earliest, today)
    for _ in range(_HALVINGS):
        middle = (before + after) / 2
        is_below = _recall(belief, skills, middle) < retention
        before = np.where(is_below, before, middle)
        after = np.where(is_below, middle, after)
    return after


def _items_for(sitting: Sitting, skills: Ints) -> Ints:
    """Return each skill's easiest open item, or -1 if it has none or an earlier item covers it."""
    course = sitting.course
    if course.scenario.protocol.items_are_skills:
        return np.where(sitting.open_items[skills], skills, -1)
    belief = sitting.standing.belief
    items = np.full(len(skills), -1)
    covered: set[int] = set()
    for place, skill in enumerate(skills.tolist()):
        if skill in covered:
            continue
        choices, chances = chances_on(belief, sitting.day, skill, sitting.open_items)
        if len(choices):
            items[place] = choices[chances.argmax()]
            covered.update(course.skills_of(items[place]))
    return items
