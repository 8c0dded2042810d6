"""What a plan is asked to do, and the rules that it must keep."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from teachenv.beliefs.belief import Belief
from teachenv.scenarios.prerequisites import Prerequisites
from teachenv.simulation.items import ready_days
from teachenv.support.arrays import Counts, Flags, Floats, Ints

#: The days of the practices that show whether right and wrong answers teach the same.
_PROBING_DAYS = (1.0, 2.0, 9.0)


@dataclass(frozen=True, eq=False)
class Problem:
    """The rest of a course, for B learners who share a calendar."""

    belief: Belief
    #: The skills of each item, as (B, items, M) padded with -1.
    item_skills: Counts
    #: Whether each of the (B, items) may be planned at all.
    offered: Flags
    today: float
    #: The day of each coming occasion for a review, in order.
    days: Floats
    #: How many of those occasions each learner may use.
    reviews_left: Ints
    #: The day on which each skill is introduced, and whether that is a practice.
    introduction_days: Floats
    introductions_are_attempts: bool
    prerequisites: Prerequisites
    #: Whether each of the (B, K) skills has had a right answer.
    has_won: Flags
    #: The days on which recall counts, and whether its logarithm counts in its place.
    tests: Floats
    is_log_recall: bool
    #: Whether a test comes before the reviews of the same day.
    reads_first: bool
    #: What a planned answer is taken to be. A "drawn" one is right and wrong in proportion to
    #: their chances.
    answers: Literal["right", "likelier", "drawn"]

    @cached_property
    def ready(self) -> Floats:
        """The day after which each of the (B, items) can be reviewed, or inf if it never can."""
        return np.where(self.offered, ready_days(self.item_skills, self.introduction_days), np.inf)

    @property
    def has_prerequisites(self) -> bool:
        return bool(len(self.prerequisites.pairs))

    def tests_before(self, days: Floats) -> Ints:
        """Count the tests that come before a review on each of `days`."""
        return self.tests.searchsorted(days, "right" if self.reads_first else "left")

    def open_items(self, day: float, has_won: Flags) -> Flags:
        """Return which of the (B, items) can be reviewed on `day`, after these right answers."""
        is_open = self.ready < day
        if self.has_prerequisites:
            is_open &= self.prerequisites.open_items(has_won, self.item_skills)
        return is_open

    def spread_occasions(self) -> Flags:
        """Return which occasions each learner uses, if their reviews are spread evenly."""
        is_usable, usable, reviews = self._usable_occasions()
        spent = is_usable.cumsum(axis=1) * reviews // np.maximum(usable, 1)
        return np.asarray(np.diff(spent, prepend=0) > 0)

    def last_occasions(self) -> Flags:
        """Return which occasions each learner uses, if their reviews come as late as they can."""
        is_usable, usable, reviews = self._usable_occasions()
        return np.asarray(is_usable.cumsum(axis=1) > usable - reviews)

    @cached_property
    def answers_matter(self) -> Flags:
        """Whether each learner's memory depends on if a planned answer is right.

        Where it does not, no chance needs working out, and skills do not affect one another.
        """
        if self.answers == "right":
            return np.zeros(self.belief.learners, np.bool_)
        return answers_matter(self.belief, self.today)

    @cached_property
    def groups(self) -> Ints:
        """A number for each of the (B, K) skills. No review affects two with different numbers.

        That is, none does so except by practising both. Skills are linked by prerequisites, and
        by items with several skills, on which each skill bears on the answer.
        """
        skills = self.belief.skills
        needed, waiting = self.prerequisites.pairs.T
        graph = coo_array((np.ones(len(needed)), (needed, waiting)), shape=(skills, skills))
        _, chains = connected_components(graph, directed=False)
        has_shared_items = (self.item_skills[:, :, 1:] >= 0).any(axis=(1, 2))
        is_all_linked = has_shared_items & (self.answers_matter | self.has_prerequisites)
        return np.where(is_all_linked[:, None], 0, chains).astype(np.int64)

    def _usable_occasions(self) -> tuple[Flags, Ints, Ints]:
        """Return the occasions with an item to review, and columns of their and reviews' counts."""
        is_usable = self.ready.min(axis=1, keepdims=True) < self.days
        usable = is_usable.sum(axis=1, keepdims=True)
        return is_usable, usable, np.minimum(self.reviews_left[:, None], usable)


def answers_matter(belief: Belief, today: float) -> Flags:
    """Return whether right and wrong answers from `today` on teach each learner differently."""
    cells = np.arange(belief.learners * belief.skills)
    states = []
    for correct in (True, False):
        memories = belief.memories_of(cells)
        for wait in _PROBING_DAYS:
            days = np.full(len(cells), today + wait)
            memories = belief.practised(cells, memories, days, np.full(len(cells), correct))
        states.append(memories.state.reshape(belief.learners, -1))
    if_right, if_wrong = states
    if if_right.shape != if_wrong.shape:
        return np.ones(belief.learners, np.bool_)
    return np.asarray((if_right != if_wrong).any(axis=1))
