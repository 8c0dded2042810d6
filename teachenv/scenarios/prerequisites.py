"""Prerequisites keep a skill closed until the skills that it needs have been answered rightly."""

from graphlib import CycleError, TopologicalSorter

import numpy as np

from teachenv.support.arrays import Counts, Flags, Ints, frozen
from teachenv.support.errors import InputError


class Prerequisites:
    """The graph of which skills need which. It has no cycles.

    Args:
        pairs: each is a skill, and one that stays closed until the first has had a right answer.
        skills: the number of skills in the course.
    """

    def __init__(self, pairs: list[tuple[int, int]], skills: int) -> None:
        self.pairs = frozen(np.array(pairs, np.int64).reshape(-1, 2))
        #: For each skill, how many others wait for it, directly or through others.
        self.dependents = frozen(_count_dependents(pairs, skills))

    def open_skills(self, has_won: Flags) -> Flags:
        """Return which skills are open, given which have had a right answer.

        Both are arrays of (students, skills).
        """
        needed, waiting = self.pairs.T
        students, unmet_pairs = np.nonzero(~has_won[:, needed])
        is_open = np.ones(has_won.shape, np.bool_)
        is_open[students, waiting[unmet_pairs]] = False
        return is_open

    def open_items(self, has_won: Flags, item_skills: Counts) -> Flags:
        """Return which items have only open skills, as (students, items).

        `item_skills` has each student's q-matrix, padded with -1.
        """
        is_open = np.pad(self.open_skills(has_won), ((0, 0), (0, 1)), constant_values=True)
        students = np.arange(len(has_won))[:, None, None]
        return np.asarray(is_open[students, item_skills].all(axis=2))


def _count_dependents(pairs: list[tuple[int, int]], skills: int) -> Ints:
    """Count the skills that wait for each skill, and refuse a graph with a cycle."""
    needs: dict[int, set[int]] = {}
    for needed, waiting in pairs:
        needs.setdefault(waiting, set()).add(needed)
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise InputError(f"The prerequisites go in a circle, {error.args[1]}.") from None
    # Each set of skills is the bits of an integer, so that a union is fast in a large course.
    dependents = dict.fromkeys(order, 0)
    for skill in reversed(order):
        for needed in needs.get(skill, ()):
            dependents[needed] |= dependents[skill] | (1 << skill)
    counts = np.zeros(skills, np.int64)
    for skill, bits in dependents.items():
        counts[skill] = bits.bit_count()
    return counts
