"""Where a sitting is a budget of time, greedy should take the most gain for the time spent."""

import numpy as np

from teachenv import InputError, View
from teachenv.scenarios.curriculum import MAX_SKILLS_ON_ITEM
from teachenv.students.das3h import Das3h
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.support.errors import is_number, whole_number

from .per_cost_ahead import gains_ahead
from .ranking import ModelBased


class GreedyPerCost(ModelBased):
    """This reviews the item whose expected gain is highest for its expected time.

    It chooses the item itself, as naming skills would let chance add others and their cost.

    Args:
        model: what the teacher knows of the student, as for `ModelBased`.
        max_skills: it keeps to items with at most this many skills, where any is feasible.
        exact: whether to use each item's own difficulty, and to know that an answer which is not
            drawn is the likelier one. Otherwise every item has the mean difficulty, as in Greedy.
        ahead: if positive, gains allow for later reviews, each supposed to cover this many skills.
            That needs a DAS3H student, and the settings below have no effect without it.
        focus: the power of a skill's gain by which its share of those reviews grows.
        optimism: what is added to a skill's logit, to give its chance of a win in those reviews.
        sway: on how many later answers a skill is supposed to tip the outcome, once it is strong.
    """

    actions = "item"

    def __init__(
        self,
        model: str = "true",
        max_skills: int = MAX_SKILLS_ON_ITEM,
        exact: bool = False,
        ahead: float = 0.0,
        focus: float = 0.5,
        optimism: float = 0.0,
        sway: float = 0.0,
    ) -> None:
        super().__init__(model)
        if exact not in (True, False):
            raise InputError(f"exact must be true or false, not {exact!r}.")
        self.exact = exact
        self.max_skills = whole_number("max_skills", max_skills, 1, MAX_SKILLS_ON_ITEM)
        self.ahead = _number_within("ahead", ahead, 0, MAX_SKILLS_ON_ITEM)
        self.focus = _number_within("focus", focus, 0, 10)
        self.optimism = _number_within("optimism", optimism, -100, 100)
        self.sway = _number_within("sway", sway, 0, 100)

    def reset(self, view: View) -> None:
        if self.ahead and (view.sessions or type(view.model.snapshot()[0].model) is not Das3h):
            raise InputError("ahead needs a DAS3H student and no timed sessions. Leave it out.")
        # `_sum_by_item` looks skills up in a flattened table of (students, 1 + skills). These are
        # the places of each item's first skill, of its second, and so on.
        row_starts = (1 + view.skills) * np.arange(view.students)[:, None]
        self._places = np.ascontiguousarray(np.moveaxis(view.item_skills, 2, 0)) + 1 + row_starts
        self._skills_on_item = self._sum_by_item(np.ones((view.students, view.skills)))

    def act(self, view: View) -> Ints:
        allowed = self._allowed_items(view)
        rate = np.where(allowed, self._gain_per_cost(view), -np.inf)
        is_best = allowed & (rate == rate.max(axis=1, keepdims=True))
        best_at_random = np.where(is_best, view.random(rate.shape[1]), -1).argmax(axis=1)
        return np.where(allowed.any(axis=1), best_at_random, -1)

    def _allowed_items(self, view: View) -> Flags:
        """Return the feasible items within `max_skills`, or all feasible ones if there are none."""
        items = self._skills_on_item.shape[1]
        feasible = view.action_mask[:, :items]  # This leaves out the action that waits.
        small = feasible & (self._skills_on_item <= self.max_skills)
        return np.where(small.any(axis=1, keepdims=True), small, feasible)

    def _gain_per_cost(self, view: View) -> Floats:
        """Return each item's expected gain over its expected time, as (students, items)."""
        chance = self._chance_of_success(view)
        win_gain, failure_gain = map(self._sum_by_item, self._gains(view))
        gain = chance * win_gain + (1 - chance) * failure_gain
        if view.sessions:
            return gain / view.model.seconds()
        extra_skills = self._skills_on_item - 1
        cost = 1 + view.extra_skill_cost * extra_skills + view.wrong_answer_cost * (1 - chance)
        return gain / cost

    def _gains(self, view: View) -> tuple[Floats, Floats]:
        """Return the worth of a right and of a wrong answer on each skill."""
        if self.ahead:
            return gains_ahead(view, self.ahead, self.focus, self.optimism, self.sway)
        return view.model.gain(True), view.model.gain(False)

    def _chance_of_success(self, view: View) -> Floats:
        model = view.model
        strength = self._sum_by_item(model.strength())
        if self.exact:
            difficulty = model.item_difficulty
            strength += difficulty.mean(axis=1, keepdims=True) - difficulty
        chance = model.chance(strength)
        if self.exact and not view.answers_are_drawn:
            return np.where(chance > 0.5, 1.0, 0.0)
        return chance

    def _sum_by_item(self, by_skill: Floats) -> Floats:
        """Sum an array of (students, skills) over each item's skills, giving (students, items)."""
        padded = np.pad(by_skill, ((0, 0), (1, 0)))  # The padding -1 selects this zero.
        total: Floats = padded.take(self._places, mode="clip").sum(axis=0)
        return total


def _number_within(name: str, value: float, least: float, most: float) -> float:
    if not is_number(value) or not least <= value <= most:
        raise InputError(f"{name} must be a number from {least} to {most}, not {value!r}.")
    return value
