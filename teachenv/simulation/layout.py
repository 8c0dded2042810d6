"""A layout names the features of an observation, and says where each lies in the flat vector.

docs/environments/review.md defines each feature. Changing one needs a new environment id.
"""

import copy
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from teachenv.beliefs.horizon import Horizon
from teachenv.beliefs.outlook import MOST_REVIEWS
from teachenv.scenarios.calendar import WEEK
from teachenv.scenarios.distributions import Fixed
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.actions import Actions
from teachenv.support.arrays import Array, Features, Floats
from teachenv.support.errors import one_of

KNOWLEDGE_LEVELS = ("full", "history")
OBSERVATIONS = ("flat", "dict", "events", "outlook", "outlook-dict")
#: Every feature is clipped to lie between -BOUND and BOUND.
BOUND = 10.0
#: A wait of d days is shown as d / (d + _WAIT_SCALE), which lies between 0 and 1.
_WAIT_SCALE = 4 * WEEK
COURSE_FEATURES = (
    "progress",
    "reviews_left_per_skill",
    "reviews_left_today",
    "reviews_today",
    "time_to_next_sitting",
    "time_to_first_test",
    "time_to_last_test",
    "ability",
)
#: Of all the features, only these grow with the size of a course.
SITTING_COUNTS = ("reviews_left_today", "reviews_today")
SKILL_FEATURES = (
    "feasible",
    "age",
    "idle",
    "attempts",
    "wins",
    "attempts_today",
    "strength",
    "recall",
    "retention",
    "win_gain",
    "failure_gain",
)
#: An observation of the outlook has these too, after the course's and the skills' features above.
OUTLOOK_COURSE_FEATURES = (
    "price",
    "log_price",
    "budget_per_occasion",
    "quotas_per_occasion",
    "share_before_exam",
)
OUTLOOK_SKILL_FEATURES = (
    "is_new",
    "log_idle",
    "idle_share",
    "misses",
    "doubt",
    "exam_logit",
    "lift",
    "log_gain",
    *(f"outlook_{reviews}" for reviews in range(1, MOST_REVIEWS + 1)),
    "quota",
    "has_quota",
    "surplus",
    "log_surplus",
    "overdue",
)
#: With full knowledge it has a skill's edges, if later reviews cost so many times the price.
EDGE_FEATURES = {"edge_if_cheap": 0.5, "edge": 1.0, "edge_if_dear": 2.0}
#: It has these only in a course with an early exam, with costs, and with prerequisites.
EXAM_FEATURES = ("quota_before_exam",)
COST_FEATURES = ("cost",)
CHAIN_FEATURES = ("dependents", "opens", "tries", "prize", "waiting_quota")
#: An observation of events has these, and then a flag for each skill that the item holds.
EVENT_FEATURES = ("item", "right", "wrong", "time_since", "time")


class Layout:
    """The shape of one scenario's observations.

    The flat vector has five parts: the course's features, those of each skill in turn, those of
    each item (only with item actions), each action's difficulty, and the action mask.

    Args:
        scenario, actions: what is observed.
        knowledge: "full" or "history".
        observations: the form in which they are shown: one of OBSERVATIONS.
        with_parameters: whether full knowledge shows the student model's parameters. Without
            them, all kinds of student give the same layout.
    """

    def __init__(
        self,
        scenario: Scenario,
        actions: Actions,
        knowledge: str,
        observations: str = "flat",
        with_parameters: bool = True,
    ) -> None:
        self.knowledge = one_of("knowledge level", knowledge, KNOWLEDGE_LEVELS)
        self.observations = one_of("form of observation", observations, OBSERVATIONS)
        #: The arguments with which an environment gives this layout.
        self.arguments = {
            "actions": actions.kind,
            "knowledge": knowledge,
            "observations": observations,
        }
        self.actions = actions
        self.skills = scenario.skills
        self.steps = scenario.steps
        #: The number of items that have features of their own.
        self.items = scenario.items if actions.kind == "item" else 0
        self._item_width = scenario.curriculum.most_skills_on_item
        self._review_days = scenario.calendar.review_days
        self._test_days = scenario.calendar.readings[scenario.objective]

        shows_parameters = knowledge == "full" and with_parameters
        #: The student model's parameters that are among each skill's features. It is None if
        #: `surprise` is shown in their place.
        self.parameters = tuple(scenario.population.skill_features) if shows_parameters else None
        self.course_features: tuple[str, ...] = COURSE_FEATURES
        self.skill_features = _skill_features(scenario, shows_parameters)
        #: Whether the features are the belief's, with its outlook, price and quotas.
        self.shows_outlook = observations.startswith("outlook")
        if self.shows_outlook:
            self.parameters = _known_parameters(scenario, knowledge) if with_parameters else ()
            of_parameter = scenario.population.skill_features
            #: How many numbers each of those parameters has.
            self.parameter_sizes = {name: len(of_parameter[name]) for name in self.parameters}
            self.course_features += OUTLOOK_COURSE_FEATURES
            self.skill_features = _outlook_skill_features(scenario, knowledge, self.parameters)

        course_part = slice(0, len(self.course_features))
        self.skill_part = _part_after(course_part, self.skills * len(self.skill_features))
        self.item_part = _part_after(self.skill_part, self.items * self._item_width)
        self.difficulty_part = _part_after(self.item_part, actions.size)
        self.mask_part = _part_after(self.difficulty_part, actions.size)
        #: The length of the vector.
        self.size: int = self.mask_part.stop
        if observations == "events":
            self.size = len(EVENT_FEATURES) + self.skills

    def on_calendar(self, review_days: Floats, test_days: Floats) -> "Layout":
        """Return the same layout for a real learner, who has reviews and tests of their own."""
        layout = copy.copy(self)
        layout.steps = len(review_days)
        layout._review_days = review_days
        layout._test_days = test_days
        vars(layout).pop("calendar_features", None)
        return layout

    @property
    def is_named(self) -> bool:
        """Whether an observation is shown as a dictionary of named arrays."""
        return self.observations.endswith("dict")

    @cached_property
    def places(self) -> dict[str, slice]:
        """For each named array of a "dict" observation, its slice of the flat vector."""
        places = {name: slice(i, i + 1) for i, name in enumerate(self.course_features)}
        places["action_difficulty"] = self.difficulty_part
        places["action_mask"] = self.mask_part
        if self.items:
            for i in range(self._item_width):
                places[f"item_skill_{i}"] = _feature_slice(self.item_part, i, self._item_width)
        for i, name in enumerate(self.skill_features):
            # A user's parameter may be called `recall`, say.
            key = f"{name}_parameter" if name in places else name
            places[key] = _feature_slice(self.skill_part, i, len(self.skill_features))
        return places

    def shown(self, rows: Features) -> Any:
        """Return a flat observation, or a batch of them, in the form that was asked for."""
        if not self.is_named:
            return rows
        named: dict[str, Array] = {
            name: rows[..., place].copy() for name, place in self.places.items()
        }
        named["action_mask"] = named["action_mask"].astype(np.int8)
        return named

    @property
    def space(self) -> spaces.Space[Any]:
        """The Gymnasium space of one observation.

        It carries the environment's `arguments`, so that a model which stores its observation
        space, as Stable-Baselines3's do, remembers what it was trained on.
        """
        space: spaces.Space[Any]
        if self.is_named:
            example = self.shown(np.zeros(self.size, np.float32))
            boxes: dict[str, spaces.Space[Any]] = {
                name: spaces.Box(-BOUND, BOUND, array.shape) for name, array in example.items()
            }
            # The mask is a Box too, as Stable-Baselines3 stacks and normalises no other kind.
            boxes["action_mask"] = spaces.Box(0, 1, (self.actions.size,), np.int8)
            space = spaces.Dict(boxes)
        else:
            space = spaces.Box(-BOUND, BOUND, (self.size,), np.float32)
        space.teachenv_arguments = self.arguments  # type: ignore[union-attr]
        return space

    @cached_property
    def calendar_features(self) -> Features:
        """The course's features other than `ability`, which depend on the step alone.

        There is a row for each step, and a last one for the end of the course.
        """
        days = self._review_days
        tests = self._test_days
        steps = len(days)
        step = np.arange(steps)
        sitting_start = days.searchsorted(days, side="left")
        sitting_end = days.searchsorted(days, side="right")
        next_sitting = days[np.minimum(sitting_end, steps - 1)]
        next_test = tests[np.minimum(tests.searchsorted(days), len(tests) - 1)]
        during_course = {
            "progress": step / max(steps, 1),
            "reviews_left_per_skill": np.log1p((steps - step) / self.skills),
            "reviews_left_today": np.log(sitting_end - step),
            "reviews_today": np.log(sitting_end - sitting_start),
            "time_to_next_sitting": _scaled_wait(next_sitting - days),
            "time_to_first_test": _scaled_wait(next_test - days),
            "time_to_last_test": _scaled_wait(tests[-1] - days),
        }
        features = np.zeros((steps + 1, len(during_course)))
        for name, values in during_course.items():
            features[:-1, COURSE_FEATURES.index(name)] = values
        features[-1, COURSE_FEATURES.index("progress")] = 1
        return as_features(features)


def as_features(values: Floats) -> Features:
    """Clip values to the bounds of an observation, and give them its type."""
    return np.minimum(np.maximum(values, -BOUND), BOUND).astype(np.float32)


def _skill_features(scenario: Scenario, shows_parameters: bool) -> tuple[str, ...]:
    """Return the names of the features that each skill has in this scenario."""
    names = list(SKILL_FEATURES)
    if shows_parameters:
        for features_of_parameter in scenario.population.skill_features.values():
            names.extend(features_of_parameter)
    else:
        names.append("surprise")
    if scenario.rules.prerequisites:
        names.append("dependents")
    return tuple(names)


def _known_parameters(scenario: Scenario, knowledge: str) -> tuple[str, ...]:
    """Return the parameters of a student's skill whose values a teacher has."""
    population = scenario.population
    if knowledge == "full":
        return tuple(population.skill_features)
    if scenario.rules.belief is not None:  # The teacher has another kind of student in mind.
        return ()
    known = []
    for name, features in population.skill_features.items():
        parameter = population.parameters[name]
        # One value for all skills would tell nothing, and tie a network to this kind of student.
        is_same_for_all = isinstance(parameter, Fixed) and parameter.values.size <= len(features)
        if population.is_known(name, knows_fixed_values=False) and not is_same_for_all:
            known.append(name)
    return tuple(known)


def _outlook_skill_features(
    scenario: Scenario, knowledge: str, parameters: tuple[str, ...]
) -> tuple[str, ...]:
    """Return the names of the features that each skill has in an observation of the outlook."""
    names = [*SKILL_FEATURES, *OUTLOOK_SKILL_FEATURES]
    if knowledge == "full" and not scenario.sessions:  # Elsewhere they cost more than they help.
        names.extend([*EDGE_FEATURES, "outlook_at_quota"])
    if Horizon.of(scenario).has_early_exam:
        names.extend(EXAM_FEATURES)
    if scenario.rules.wrong_answer_cost or scenario.sessions:
        names.extend(COST_FEATURES)
    if scenario.rules.prerequisites:
        names.extend(CHAIN_FEATURES)
    for parameter in parameters:
        names.extend(scenario.population.skill_features[parameter])
    return tuple(names)


def _part_after(previous: slice, size: int) -> slice:
    return slice(previous.stop, previous.stop + size)


def _feature_slice(part: slice, feature: int, features: int) -> slice:
    """Select one feature of every skill or item, from a part that has that many for each."""
    return slice(part.start + feature, part.stop, features)


def _scaled_wait(days: Floats) -> Floats:
    days = np.maximum(days, 0)
    return days / (days + _WAIT_SCALE)
