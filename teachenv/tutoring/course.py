"""What a tutor's learners share: the items, the teacher, and what is believed before any answer."""

import difflib
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal

import numpy as np

from teachenv.beliefs.prior import Prior, course_prior
from teachenv.fitting.matching import numbers_of
from teachenv.logs.cells import tidy_name
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.cohort import Cohort
from teachenv.students.log_recall import LOG_RECALL
from teachenv.support.arrays import Ints, frozen
from teachenv.support.errors import InputError, one_of
from teachenv.support.randomness import first_evaluation_run
from teachenv.teachers.loop import layout_for
from teachenv.teachers.specs import ready_teacher
from teachenv.tutoring import fallback

DEFAULT_TEACHER = "steady"
#: What a belief is for. Every number that a Tutor shows comes from the first. The teacher's
#: `view.model` and `view.belief` come from it too, unless the course has a prior for those roles:
#: for a history teacher, for one that assumes another kind of student, or if a fit has no memory.
Role = Literal["shown", "view.model", "view.belief"]
_CARDS_IN_SITTING = 10
#: These keys say how simulated students attend, and real ones do that for themselves.
_SIMULATED_ONLY = ("extra_skill_cost", "wrong_answer_cost", "miss_rate", "spillover")
_MOST_NAMES_COMPARED = 5000


class Course:
    """A scenario with fixed items, made ready for real learners.

    Args:
        given: the scenario.
        teacher, objective, seed: as for a Tutor.
        added: how many of the last items were added later, so that their difficulty is a guess.
    """

    def __init__(
        self, given: Scenario, teacher: Any, objective: str | None, seed: int, added: int = 0
    ) -> None:
        q_matrix = given.curriculum.fixed_q_matrix
        if q_matrix is None:
            raise InputError(
                "This scenario draws new items for each run, so no log is about them. "
                "Give a folder from fit, or a scenario with item_skills."
            )
        self.given = given
        self.added = added
        #: (items, M) padded with -1.
        self.item_skills = q_matrix[0].astype(np.int64)
        self.has_default_teacher = teacher is None
        self.falls_back = given.rules.shows_memory is False and self.has_default_teacher
        objective = _objective(given, objective, self.has_default_teacher)
        self.test_days = given.calendar.readings[
            given.objective if objective == LOG_RECALL else objective
        ]
        #: The scenario as the teacher gets it.
        self.scenario = scenario = self._for_real_learners(objective)
        spec = DEFAULT_TEACHER if self.has_default_teacher else teacher
        self.teacher, self.actions = ready_teacher(spec, scenario)
        self.layout = layout_for(self.teacher, scenario, self.actions)
        self.run_key = first_evaluation_run(seed)
        self.cohort = Cohort(scenario, self.run_key)
        frozen(self.cohort.item_skills)
        self.priors = self._priors(seed)
        self._items = numbers_of(scenario.item_names)
        self._skills = numbers_of(scenario.skill_names)

    @cached_property
    def usual_count(self) -> int:
        """The usual number of reviews at a time."""
        if self.scenario.protocol.items_are_skills:
            return _CARDS_IN_SITTING
        _, sizes = np.unique(self.scenario.calendar.review_days, return_counts=True)
        return int(np.median(sizes)) if len(sizes) else 1

    def item(self, name: object) -> int:
        """Return the number of the item with this name, which the course must have."""
        number = self.find_item(name)
        if number < 0:
            names = list(self._items)[:_MOST_NAMES_COMPARED]
            close = difflib.get_close_matches(str(name), names, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise InputError(f"The course has no item {str(name)!r}.{hint} Add it with add_item.")
        return number

    def items(self, names: Iterable[object] | object) -> Ints:
        return np.array([self.item(name) for name in listed(names)], np.int64)

    def find_item(self, name: object) -> int:
        """Return the number of the item with this name, or -1 if there is none."""
        return _place(self._items, name)

    def find_skills(self, names: Iterable[object]) -> tuple[int, ...]:
        """Return the numbers, in order, of those of some skills that the course has."""
        return tuple(sorted({_place(self._skills, name) for name in names} - {-1}))

    def skills_of(self, item: int) -> tuple[int, ...]:
        return self._skills_of_items[item]

    def skill_names_of(self, item: int) -> list[str]:
        return [self.scenario.skill_names[skill] for skill in self.skills_of(item)]

    @cached_property
    def _skills_of_items(self) -> list[tuple[int, ...]]:
        return [tuple(skill for skill in row if skill >= 0) for row in self.item_skills.tolist()]

    def _for_real_learners(self, objective: str) -> Scenario:
        given = self.given
        changes: dict[str, Any] = {
            key: None for key in _SIMULATED_ONLY if getattr(given.rules, key)
        }
        if objective != given.objective:
            changes["objective"] = objective
        if self.falls_back:
            changes |= fallback.keys_for_levels(given)
        return Scenario.load(given, **changes)

    def _priors(self, seed: int) -> dict[Role, Prior]:
        scenario = self.scenario
        teacher = self.teacher
        own = course_prior(
            scenario.population, scenario.skills, scenario.items, seed, scenario.rollover_hour
        )
        if own.item_variance is not None:
            own.item_variance[-1 - self.added :] = own.item_variance[-1]
        priors: dict[Role, Prior] = {"shown": own}
        if self.falls_back and fallback.keeps_levels(self.given):
            priors["view.model"] = fallback.default_memory(own)
        elif teacher.knowledge != "full":
            priors["view.model"] = self.cohort.v0_prior(teacher.belief)
            if teacher.belief or scenario.rules.belief:
                priors["view.belief"] = self.cohort.learning_prior(teacher.belief)
        return priors


def listed(names: Iterable[object] | object) -> list[object]:
    """Return names as a list, where one name by itself counts as a list of one."""
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _objective(scenario: Scenario, chosen: str | None, has_default_teacher: bool) -> str:
    if chosen is None:  # A teacher that is named does what it does in the simulator.
        return LOG_RECALL if has_default_teacher else scenario.objective
    choices = dict.fromkeys([LOG_RECALL, "mean_recall", *scenario.calendar.readings])
    chosen = one_of("objective", str(chosen).strip().lower().replace("-", "_"), choices)
    return scenario.protocol.objective if chosen == "mean_recall" else chosen


def _place(places: dict[str, int], name: object) -> int:
    text = str(name)
    return places[text] if text in places else places.get(tidy_name(name), -1)
