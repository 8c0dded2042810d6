"""What a teacher may see. A view keeps no way back to the students."""

from functools import cached_property
from typing import Any

import numpy as np

from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.belief import Belief, Predictions
from teachenv.simulation.history import ATTEMPTS, MISSES, STREAK, WINS
from teachenv.simulation.layout import Layout
from teachenv.simulation.masks import ActionMask
from teachenv.simulation.observations import Observer
from teachenv.simulation.simulation import Simulation
from teachenv.support.arrays import Counts, Flags, Floats, Ints, frozen, read_only
from teachenv.support.compiled import leaf
from teachenv.support.errors import InputError
from teachenv.support.randomness import Purpose, uniforms


class View:
    """A read-only window on a batch of B students, which follows them through the course.

    Arrays have one row for each student. Copy one to keep it beyond the present step.

    Args:
        simulation, layout, belief: what to follow, and what its teacher is shown and believes.
    """

    def __init__(
        self, simulation: Simulation, layout: Layout, belief: str | Scenario | None = None
    ) -> None:
        scenario = simulation.scenario
        cohort = simulation.cohort
        self._history = history = simulation.history
        history.seal()
        self._actions = layout.actions
        self._layout = layout
        # Full knowledge is a belief that happens to be right: a copy, with a memory of its own.
        is_full = layout.knowledge == "full"
        self._believed = (cohort.truth if is_full else cohort.prior(belief)).copy()
        self._events = simulation.practice if is_full else history.events
        self._breaks_ties_at_random = scenario.protocol.breaks_ties_at_random
        self.students = cohort.size
        self.skills = scenario.skills
        #: The day of each skill's introduction, of each review, and those that count as the test.
        self.introduction_days = history.introduction_days
        self.review_days = history.review_days
        self.objective_days = history.objective_days
        self.introductions_are_attempts = scenario.calendar.introductions_are_attempts
        self.answers_are_drawn = scenario.rules.answers == "drawn"
        #: The time that each skill after an item's first adds to a review, which takes 1.
        self.extra_skill_cost = scenario.rules.extra_skill_cost
        #: (n, 2) a skill, and one that opens only after a right answer on the first.
        self.prerequisites = scenario.prerequisites.pairs
        self.wrong_answer_cost = scenario.rules.wrong_answer_cost

    @property
    def step(self) -> int:
        """The number of reviews already spent."""
        return self._history.step

    @property
    def day(self) -> float:
        return self._history.day

    @property
    def reviews_left(self) -> Ints:
        """(B,) of the budget or, with none, of the calendar."""
        left = self._history.reviews_left
        return np.full(self.students, len(self.review_days) - self.step) if left is None else left

    @cached_property
    def item_skills(self) -> Counts:
        """(B, J, M) each item's skills, padded with -1."""
        bank = self._history.bank
        if len(bank.item_skills) == 1:
            return np.broadcast_to(bank.item_skills, (self.students, *bank.item_skills.shape[1:]))
        return frozen(bank.item_skills[bank.row])

    @property
    def subsets(self) -> tuple[tuple[int, ...], ...]:
        """The skills of each action, for a teacher whose actions are subsets."""
        if not self._actions.subsets:
            raise InputError('view.subsets needs actions = "subset" in the teacher\'s class.')
        return self._actions.subsets

    @property
    def feasible(self) -> Flags:
        """(B, K) the skills that can be reviewed now."""
        return self._history.feasible_skills

    @property
    def action_mask(self) -> Flags:
        """(B, A) the teacher's feasible actions."""
        return read_only(self._mask.now()[0])

    @property
    def attempts(self) -> Counts:
        """(B, K) including the one at a skill's introduction."""
        return read_only(self._history.counts()[0][..., ATTEMPTS])

    @property
    def wins(self) -> Counts:
        """(B, K)"""
        return read_only(self._history.counts()[0][..., WINS])

    @property
    def streak(self) -> Counts:
        """(B, K) wins since the last attempt without one."""
        return read_only(self._history.counts()[0][..., STREAK])

    @property
    def misses(self) -> Counts:
        """(B, K) wrong answers since the last right one."""
        return read_only(self._history.counts()[0][..., MISSES])

    @property
    def last_practised(self) -> Floats:
        """(B, K) the day of the latest attempt; -inf before the first."""
        return read_only(self._history.counts()[1])

    @property
    def past_items(self) -> Ints:
        """(B, step) the item of each review so far; -1 where it was spent on nothing."""
        items = [event.items for event in self._history.answers()]
        return np.array(items, np.int64).reshape(-1, self.students).T

    @property
    def past_correct(self) -> Flags:
        """(B, step) the outcome of each review so far."""
        correct = [event.correct for event in self._history.answers()]
        return np.array(correct, np.bool_).reshape(-1, self.students).T

    @cached_property
    def model(self) -> Predictions:
        """The true student model with full knowledge, and otherwise the teacher's belief."""
        usual = self._believed.item_difficulty.mean(axis=1).take(self._history.run, mode="clip")
        return Predictions(Belief(self._history, self._believed, self._events, usual))

    @property
    def observation(self) -> Any:
        """What a vector environment would show, in the form of the teacher's `observations`."""
        return self._layout.shown(self._observer.observe())

    def random(self, columns: int | None = None) -> Floats:
        """(B, K or `columns`) uniform numbers, fixed by the seed, the student and the step."""
        return uniforms(self._history.keys, Purpose.TEACHER, columns or self.skills, self.step)

    def best_skill(self, priority: Floats) -> Ints:
        """(B,) the feasible skill of highest (B, K) `priority`, or -1 if there is none.

        Of equals it takes the lowest in a course, as the paper does, and any card of a deck.
        """
        feasible = self._history.feasible_skills
        priority = np.full(feasible.shape, priority, np.float64)
        if np.isnan(priority.max()):
            raise InputError("best_skill was given a NaN priority. Use -inf for the lowest.")
        if self._breaks_ties_at_random:
            draws = uniforms(self._history.keys, Purpose.TIES, self.skills, self.step)
            best_feasible = priority.max(axis=1, keepdims=True, where=feasible, initial=-np.inf)
            priority = draws * (priority == best_feasible)
        best = np.empty(self.students, np.int64)
        _first_highest(priority, feasible, best)
        return best

    @cached_property
    def _mask(self) -> ActionMask:
        return self._actions.mask(self._history, self._believed.item_difficulty)

    @cached_property
    def _observer(self) -> Observer:
        is_surprised = self._layout.knowledge != "full"
        belief = Belief(self._history, self._believed, self._events, is_surprised=is_surprised)
        return Observer(self._layout, belief, self._mask)


@leaf
def _first_highest(priority: Floats, feasible: Flags, best: Ints) -> None:
    for b in range(len(best)):
        highest = -np.inf
        place = 0
        for k in range(priority.shape[1]):
            highest = max(highest, priority[b, k] if feasible[b, k] else -np.inf)
        for k in range(priority.shape[1] - 1, -1, -1):
            place = k if feasible[b, k] & (not priority[b, k] < highest) else place
        best[b] = place if feasible[b, place] else -1
