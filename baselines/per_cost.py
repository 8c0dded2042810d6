"""Greedy for sittings with a time budget: the most gain for the time that it should take."""

import numpy as np

from teachenv import InputError, View
from teachenv.support.arrays import Floats, Ints
from teachenv.support.errors import whole_number

from .ranking import ModelBased


class GreedyPerCost(ModelBased):
    """Chooses the item, as naming skills would let chance add others and their cost.

    Like Greedy, it takes every item to be of mean difficulty. With `max_skills` it keeps to
    items that small, where any is feasible. If `exact`, it uses each item's own difficulty, and
    knows that an answer which is not drawn is the likelier one.
    """

    actions = "item"

    def __init__(self, model: str = "true", max_skills: int = 32, exact: bool = False) -> None:
        super().__init__(model)
        if exact not in (True, False):
            raise InputError(f"exact must be true or false, not {exact!r}.")
        self.exact = exact
        self.max_skills = whole_number("max_skills", max_skills, 1, 32)

    def reset(self, view: View) -> None:
        # (M, B, J) where each item's skills lie in a flattened (B, 1 + K) table.
        rows = (view.skills + 1) * np.arange(view.students)[:, None]
        self._places = np.ascontiguousarray(np.moveaxis(view.item_skills, 2, 0)) + 1 + rows
        self._sizes = self._summed(np.ones((view.students, view.skills)))

    def _summed(self, by_skill: Floats) -> Floats:
        padded = np.pad(by_skill, ((0, 0), (1, 0)))  # The zero that -1 selects.
        total: Floats = padded.take(self._places, mode="clip").sum(axis=0)
        return total

    def act(self, view: View) -> Ints:
        model = view.model
        summed = self._summed
        sizes = self._sizes
        feasible = view.action_mask[:, : sizes.shape[1]]  # It never waits.
        strength = summed(model.strength())
        if self.exact:
            difficulty = model.item_difficulty
            strength += difficulty.mean(axis=1, keepdims=True) - difficulty
        chance = model.chance(strength)
        if self.exact and not view.answers_are_drawn:
            chance = np.where(chance > 0.5, 1.0, 0.0)
        gain = chance * summed(model.gain(True)) + (1 - chance) * summed(model.gain(False))
        cost = 1 + view.extra_skill_cost * (sizes - 1) + view.wrong_answer_cost * (1 - chance)
        small = feasible & (sizes <= self.max_skills)
        allowed = np.where(small.any(axis=1, keepdims=True), small, feasible)
        rate = np.where(allowed, gain / cost, -np.inf)
        is_best = allowed & (rate == rate.max(axis=1, keepdims=True))
        chosen = np.where(is_best, view.random(rate.shape[1]), -1).argmax(axis=1)
        return np.where(feasible.any(axis=1), chosen, -1)
