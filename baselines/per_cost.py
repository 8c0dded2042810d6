"""Where a sitting is a budget of time, greedy should take the most gain for the time spent."""

import numpy as np

from teachenv import InputError, View
from teachenv.scenarios.curriculum import MAX_SKILLS_ON_ITEM
from teachenv.students.das3h import Das3h
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.support.errors import number_within, whole_number

from .item_sums import ItemSums
from .per_cost_item_shares import gains_by_item_shares
from .per_cost_skill_shares import gains_by_skill_shares
from .ranking import ModelBased


class GreedyPerCost(ModelBased):
    """This reviews the item whose expected gain is highest for its expected time.

    It chooses the item itself, as naming skills would let chance add others and their cost.

    Args:
        model: what the teacher knows of the student, as for `ModelBased`.
        max_skills: it keeps to items with at most this many skills, where any is feasible.
        exact: whether to use each item's own difficulty, and to know that an answer which is not
            drawn is the likelier one. Otherwise every item has the mean difficulty, as in Greedy.
        ahead: if positive, gains allow for later reviews, each counted this many times. That needs
            a DAS3H student, and the settings below have no effect without it.
        shares: whether those reviews are shared out by "skill" or by "item".
        focus: the power of a gain by which a share of them grows.
        optimism: what is added to a logit, to give the chance of a win in them.
        sway: the weight of what a stronger skill does to the outcomes of later answers.
        late: with shares by item, how much more the last sittings count than the first.
    """

    actions = "item"

    def __init__(
        self,
        model: str = "true",
        max_skills: int = MAX_SKILLS_ON_ITEM,
        exact: bool = False,
        ahead: float = 0.0,
        shares: str = "skill",
        focus: float = 0.5,
        optimism: float = 0.0,
        sway: float = 0.0,
        late: float = 0.0,
    ) -> None:
        super().__init__(model)
        if exact not in (True, False):
            raise InputError(f"exact must be true or false, not {exact!r}.")
        if shares not in ("skill", "item"):
            raise InputError(f"shares must be skill or item, not {shares!r}.")
        self.exact = exact
        self.shares = shares
        self.max_skills = whole_number("max_skills", max_skills, 1, MAX_SKILLS_ON_ITEM)
        self.ahead = number_within("ahead", ahead, 0, MAX_SKILLS_ON_ITEM)
        self.focus = number_within("focus", focus, 0, 10)
        self.optimism = number_within("optimism", optimism, -100, 100)
        self.sway = number_within("sway", sway, 0, 100)
        self.late = number_within("late", late, 0, 100)

    def reset(self, view: View) -> None:
        if self.ahead and (view.sessions or type(view.model.snapshot()[0].model) is not Das3h):
            raise InputError("ahead needs a DAS3H student and no timed sessions. Leave it out.")
        self._sums = ItemSums(view)
        self._skills_on_item = self._sums.by_item(np.ones((view.students, view.skills)))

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
        win_gain, failure_gain = map(self._sums.by_item, self._gains(view))
        gain = chance * win_gain + (1 - chance) * failure_gain
        if view.sessions:
            return gain / view.model.seconds()
        extra_skills = self._skills_on_item - 1
        cost = 1 + view.extra_skill_cost * extra_skills + view.wrong_answer_cost * (1 - chance)
        return gain / cost

    def _gains(self, view: View) -> tuple[Floats, Floats]:
        """Return the worth of a right and of a wrong answer on each skill."""
        if not self.ahead or view.objective_days.max() < view.day:
            return view.model.gain(True), view.model.gain(False)
        settings = (self.ahead, self.focus, self.optimism, self.sway)
        if self.shares == "item":
            return gains_by_item_shares(view, self._sums, *settings, self.late)
        return gains_by_skill_shares(view, *settings)

    def _chance_of_success(self, view: View) -> Floats:
        model = view.model
        strength = self._sums.by_item(model.strength())
        if self.exact:
            difficulty = model.item_difficulty
            strength += difficulty.mean(axis=1, keepdims=True) - difficulty
        chance = model.chance(strength)
        if self.exact and not view.answers_are_drawn:
            return np.where(chance > 0.5, 1.0, 0.0)
        return chance
