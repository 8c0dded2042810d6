"""The best possible teacher of a small HLR deck."""

from functools import lru_cache

import numpy as np

from teachenv import InputError, Scenario, Teacher, View
from teachenv.students.hlr import Hlr
from teachenv.support.arrays import Ints
from teachenv.teachers.optimum import WEIGHTS, Solution, is_as_in_the_slides, too_large

MAX_STATES = 50_000_000
solve = lru_cache(maxsize=4)(Solution)


class Optimal(Teacher):
    """This teacher solves each student's deck exactly, and then looks up the card to show."""

    actions = "skill"
    knowledge = "full"

    def check(self, scenario: Scenario) -> None:
        if not is_as_in_the_slides(scenario):
            raise InputError(
                "optimal solves the slides' HLR flashcards: a step a day, a ceiling of 1, and no "
                "costs, absences, spillover or log recall. For a course, use the planner."
            )
        if too_large(scenario.skills, scenario.steps, MAX_STATES):
            raise InputError(
                f"{scenario.skills} cards and {scenario.steps} steps are too many for optimal "
                f"(the limit is {MAX_STATES:,} states). Use at most 2 cards and 60 steps, "
                "3 and 19, 4 and 13, or 5 and 10."
            )

    def reset(self, view: View) -> None:
        students, _ = view.model.snapshot()
        assert isinstance(students.model, Hlr)
        weights = np.stack([students.each(name) for name in WEIGHTS], axis=2)
        # The cards are sorted, so that shuffles of one deck share a solution.
        self._order = np.lexsort(weights.transpose(2, 0, 1), axis=1)
        decks = np.take_along_axis(weights, self._order[..., None], axis=1)
        decks, self._deck_of = np.unique(decks, axis=0, return_inverse=True)
        self._solutions = [
            solve(
                tuple(map(tuple, deck.tolist())),
                students.model.rule,
                len(view.review_days),
                tuple(view.objective_days),
                view.answers_are_drawn,
            )
            for deck in decks
        ]

    def act(self, view: View) -> Ints:
        last_shown = np.maximum(view.last_practised, 0).astype(np.int64)
        digits = np.stack([view.wins, view.attempts - view.wins, last_shown], axis=2)
        digits = np.take_along_axis(digits, self._order[..., None], axis=1)
        cards = np.empty(view.students, np.int64)
        for number, solution in enumerate(self._solutions):
            own = self._deck_of.ravel() == number
            cards[own] = solution.best_card(view.step, digits[own])
        return self._order[np.arange(view.students), cards]
