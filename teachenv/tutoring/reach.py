"""Which items are within a learner's reach, and which skills have none and need teaching."""

import math

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.support.arrays import Flags, Floats, Ints

#: A learner can manage an item if their chance on it is at least this.
LEAST_MANAGEABLE = 0.3
#: Of a skill with more open items than this, an even sample is looked at.
_MOST_ITEMS = 100


def manageable_item(
    belief: Belief, day: float, item: int, priority: Floats, is_open: Flags, luck: float
) -> int:
    """Return `item` if the learner can manage it, and else another on its most urgent skill.

    That is the manageable one whose skills have most `priority`, with `luck` (from 0 to 1) picking
    among equals. If there is none, it is the easiest.
    """
    if belief.chance(item, day).item() >= LEAST_MANAGEABLE:
        return item
    item_skills = belief.item_skills[0]
    skills = item_skills[item][item_skills[item] >= 0]
    choices, chances = chances_on(belief, day, skills[priority[skills].argmax()], is_open)
    if chances.max() < LEAST_MANAGEABLE:
        return int(choices[chances.argmax()])
    choices = choices[chances >= LEAST_MANAGEABLE]
    worth = np.append(priority, 0)[item_skills[choices]].sum(axis=1)  # The padding selects the 0.
    best = choices[worth == worth.max()]
    return int(best[int(luck * len(best))])


def chances_on(belief: Belief, day: float, skill: int, is_open: Flags) -> tuple[Ints, Floats]:
    """Return open items that need a skill, and one learner's chance on each."""
    item_skills = belief.item_skills[0]
    items = np.flatnonzero(item_skills.ravel() == skill) // item_skills.shape[1]
    items = items[is_open[items]]
    items = items[:: max(math.ceil(len(items) / _MOST_ITEMS), 1)]
    return items, belief.chance(items[None], day).ravel()
