"""The planner searches whole sequences of items, for a student whose parameters are known.

Its score is that of the best plan found. It is not a proven bound.
"""

import copy
from typing import Self

import numpy as np

from teachenv import InputError, Scenario, Teacher, View
from teachenv.plans.annealing import anneal
from teachenv.plans.problem import Problem, answers_matter
from teachenv.plans.rehearsal import Rehearsal
from teachenv.plans.sweeps import Sweeps
from teachenv.scenarios.prerequisites import Prerequisites
from teachenv.simulation.items import ready_days
from teachenv.simulation.view import prospects_of
from teachenv.students.log_recall import LOG_RECALL
from teachenv.support.arrays import Flags, Ints
from teachenv.support.errors import whole_number

from . import das3h_planner
from .quota import Quota, can_search, searched_plan

DEFAULT_BUDGET = 5_000
MAX_BUDGET = 10_000_000
MAX_CELLS = 2_000_000
#: A round of annealing makes several moves, and is charged as this many.
_MOVES_PER_ROUND = 2
#: A sweep is charged as this many moves for each day, up to the most sweeps that are of use.
_MOVES_PER_SWEPT_DAY = 10
_MOST_SWEEPS = 4
#: In one skill's recall: the loss that annealing puts up with at first, in a new plan and in one
#: that has been annealed before.
_TEMPERATURE = 0.07
_REPLAN_TEMPERATURE = 0.03


class Planner(Teacher):
    """This teacher follows the best plan that it finds, and plans again when that may be stale.

    Args:
        budget: the number of annealing moves for each student.
    """

    actions = "item"
    knowledge = "full"
    is_ceiling = True
    # These are the scenario's rules that a view does not show.
    _is_log = False
    _reads_first = False
    _has_papers_rules = True

    def __init__(self, budget: int = DEFAULT_BUDGET) -> None:
        self.budget = whole_number("budget", budget, 1, MAX_BUDGET)

    def _for_scenario(self, scenario: Scenario) -> Self:
        teacher = copy.copy(self)
        teacher._is_log = scenario.objective == LOG_RECALL
        teacher._reads_first = scenario.calendar.reads_first
        teacher._has_papers_rules = not (
            teacher._is_log or teacher._reads_first or scenario.rules.has_open_assumptions
        )
        return teacher

    def check(self, scenario: Scenario) -> None:
        calendar = scenario.calendar
        rules = scenario.rules
        if scenario.sessions:
            raise InputError("The planner cannot plan for timed sessions. Leave it out.")
        if rules.extra_skill_cost or rules.wrong_answer_cost or rules.miss_rate or rules.spillover:
            raise InputError(
                "The planner cannot plan for costs, absences or spillover. Leave it out."
            )
        days = len(calendar.practice_days) + len(calendar.readings[scenario.objective])
        if days * max(days, scenario.skills) > MAX_CELLS:
            raise InputError(
                f"The planner takes up to {MAX_CELLS:,} days x skills (or days x days), and this "
                f"scenario has {days:,} days and {scenario.skills:,} skills. Use greedy-multi."
            )

    def reset(self, view: View) -> None:
        #: Each student's items from the step `_planned_at` on.
        self._plan: Ints | None = None
        self._planned_at = 0
        has_chains = bool(len(view.prerequisites))
        self._follows_answers = view.answers_are_drawn and (
            has_chains or answers_matter(view.belief, view.day).any()
        )
        self._item_of_skill = _item_of_each_skill(view)
        self._opener = None
        if has_chains and view.answers_are_drawn and self._item_of_skill is not None:
            self._opener = Quota()
            self._opener.reset(view)

    def act(self, view: View) -> Ints:
        if self._opener:
            return self._open_then_plan(view, self._opener)
        if self._plan is None or self._follows_answers or self._was_overruled(view, self._plan):
            self._plan = self._search(view)
            self._planned_at = view.step
        return self._plan[:, view.step - self._planned_at]

    def _open_then_plan(self, view: View, opener: Quota) -> Ints:
        """Follow `quota` while closed skills are worth opening, and only then search.

        A plan must take it for granted that a skill opens in time, and the rule does better.
        """
        chains = prospects_of(view).appraisal().chains
        assert chains is not None
        is_opening = chains.waiting.any(axis=1)
        by_rule = self._as_items(opener.act(view)[:, None])[:, 0]
        if is_opening.all():
            return by_rule
        start = Rehearsal.start(self._problem(view))
        rounds = self.budget // _MOVES_PER_ROUND // len(view.review_days)
        rng = np.random.default_rng(view.step)
        plan = anneal(
            start,
            self._plans_from_quotas(view) or _first_plans(start, 0),
            rounds,
            _REPLAN_TEMPERATURE,
            rng,
        )
        is_possible = view.action_mask[np.arange(view.students), plan[:, 0]] & (plan[:, 0] >= 0)
        return np.where(is_opening | ~is_possible, by_rule, plan[:, 0])

    def _plans_from_quotas(self, view: View) -> list[Ints]:
        """Return the plan that `quota` finds by its search, if that can be run here."""
        if self._item_of_skill is None or not can_search(view):
            return []
        skills = searched_plan(view)
        unused = len(view.review_days) - view.step - skills.shape[1]
        return [self._as_items(np.pad(skills, ((0, 0), (0, unused)), constant_values=-1))]

    def _as_items(self, skills: Ints) -> Ints:
        assert self._item_of_skill is not None
        return np.where(skills >= 0, np.take_along_axis(self._item_of_skill, skills, axis=1), -1)

    def _was_overruled(self, view: View, plan: Ints) -> bool:
        """Return whether the reviews so far were not the plan's, or its next one is barred.

        Whoever drives an environment with this teacher may take other actions.
        """
        past = view.past_items
        done = view.step - self._planned_at
        coming = plan[:, done]
        is_barred = (coming >= 0) & ~view.action_mask[np.arange(view.students), coming]
        was_followed = np.array_equal(past[:, past.shape[1] - done :], plan[:, :done])
        return bool(is_barred.any()) or not was_followed

    def _search(self, view: View) -> Ints:
        """Return each student's item for each remaining step."""
        problem = self._problem(view)
        if self._has_papers_rules and das3h_planner.suits(problem.belief):
            return das3h_planner.search(view, problem, self.budget, is_first=self._plan is None)
        start = Rehearsal.start(problem)
        rounds = self.budget // _MOVES_PER_ROUND
        rng = np.random.default_rng(view.step)
        if self._plan is None:
            plans = _first_plans(start, self.budget) + self._plans_from_quotas(view)
            return anneal(start, plans, rounds, _TEMPERATURE, rng)
        plans = _later_plans(start, self._plan[:, view.step - self._planned_at :])
        return anneal(start, plans, rounds // len(view.review_days), _REPLAN_TEMPERATURE, rng)

    def _problem(self, view: View) -> Problem:
        prerequisites = Prerequisites(view.prerequisites.tolist(), view.skills)
        return Problem(
            belief=view.belief,
            item_skills=view.item_skills,
            offered=_offered(view, prerequisites),
            today=view.day,
            days=view.review_days[view.step :],
            reviews_left=view.reviews_left,
            introduction_days=view.introduction_days,
            introductions_are_attempts=view.introductions_are_attempts,
            prerequisites=prerequisites,
            has_won=view.wins > 0,
            tests=view.objective_days,
            is_log_recall=self._is_log,
            reads_first=self._reads_first,
            answers="drawn" if view.answers_are_drawn else "likelier",
        )


def _item_of_each_skill(view: View) -> Ints | None:
    """Return the item of each of the (students, skills), if skills and items go one to one."""
    _, items, most_skills = view.item_skills.shape
    if items != view.skills or most_skills > 1:
        return None
    return view.item_skills[:, :, 0].argsort(axis=1)


def _offered(view: View, prerequisites: Prerequisites) -> Flags:
    """Return the items that a Tutor has not barred or, if it has barred them all, every item."""
    is_coming = ready_days(view.item_skills, view.introduction_days) >= view.day
    is_locked = ~prerequisites.open_items(view.wins > 0, view.item_skills)
    is_feasible = view.action_mask[
        :, : is_coming.shape[1]
    ]  # Under a budget, one more action waits.
    offered = is_feasible | is_coming | is_locked
    return np.asarray(offered | ~offered.any(axis=1, keepdims=True))


def _first_plans(start: Rehearsal, budget: int) -> list[Ints]:
    """Return the plans from which annealing may start, on each way of spending few reviews."""
    problem = start.problem
    days = len(np.unique(problem.days))
    count = min(budget // (_MOVES_PER_SWEPT_DAY * days), _MOST_SWEEPS)
    spread = problem.spread_occasions()
    last = problem.last_occasions()
    ways = [spread] if np.array_equal(spread, last) else [spread, last]
    plans = []
    for is_used in ways:
        sweeps = Sweeps(start, is_used)
        round_of_skills = sweeps.round_of_skills()
        plans += [sweeps.greedy(), round_of_skills, sweeps.improved(round_of_skills, count)]
    return plans


def _later_plans(start: Rehearsal, rest: Ints) -> list[Ints]:
    """Return the plans from which annealing may start again, given the `rest` of the last one."""
    problem = start.problem
    learners = np.arange(len(rest))[:, None]
    is_used = rest >= 0
    is_used &= is_used.cumsum(axis=1) <= problem.reviews_left[:, None]
    is_open = problem.ready[learners, rest] < problem.days
    is_open[:, :1] = problem.open_items(problem.today, problem.has_won)[learners, rest[:, :1]]
    plan = np.where(is_used, rest, -1)
    if (is_used & ~is_open).any():
        plan = np.where(is_open, plan, Sweeps(start, is_used).round_of_skills())
    if not problem.has_prerequisites:
        return [plan]
    # A wrong answer can leave a skill closed, and the rest of a plan in ruins.
    return [plan, *_first_plans(start, budget=0)]
