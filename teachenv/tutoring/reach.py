"""Which items are within a learner's reach, and which skills have none and need teaching."""

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.support.arrays import Flags, Floats, Ints

#: A learner can manage an item if their chance on it is at least this.
LEAST_MANAGEABLE = 0.3


def manageable_item(belief: Belief, day: float, item: int, priority: Floats, is_open: Flags) -> int:
    """Return `item` if the learner can manage it, and else another on its most urgent skill.

    That is the manageable one whose skills have most `priority` or, if there is none, the easiest.
    """
    if belief.chance(item, day).item() >= LEAST_MANAGEABLE:
        return item
    item_skills = belief.item_skills[0]
    skills = item_skills[item][item_skills[item] >= 0]
    choices, chances = chances_on(belief, day, skills[priority[skills].argmax()], is_open)
    worth = np.append(priority, 0)[item_skills[choices]].sum(axis=1)  # The padding selects the 0.
    return int(choices[np.lexsort((chances, worth * (chances >= LEAST_MANAGEABLE)))[-1]])


def chances_on(belief: Belief, day: float, skill: int, is_open: Flags) -> tuple[Ints, Floats]:
    """Return the open items that need a skill, and one learner's chance on each."""
    items = np.flatnonzero(is_open & (belief.item_skills[0] == skill).any(axis=1))
    return items, belief.chance(items[None], day).ravel()
