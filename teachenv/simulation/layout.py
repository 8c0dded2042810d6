"""The names in an observation, and where each lies in the flat vector.

docs/environments/observations.md defines each feature. Changing one needs a new environment id.
"""

from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from teachenv.scenarios.calendar import WEEK
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.actions import Actions
from teachenv.support.arrays import Features, Floats
from teachenv.support.errors import one_of

KNOWLEDGE_LEVELS = ("full", "history")
OBSERVATIONS = ("flat", "dict", "events")
BOUND = 10.0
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
#: Followed by a 1 for each of the item's skills.
EVENT_FEATURES = ("item", "right", "wrong", "time_since", "time")


class Layout:
    """The course, then each skill, each item, each action's difficulty, and the action mask."""

    def __init__(
        self,
        scenario: Scenario,
        actions: Actions,
        knowledge: str,
        observations: str = "flat",
        with_parameters: bool = True,
    ) -> None:
        """With full knowledge and no parameters, all kinds of student give one layout."""
        self.knowledge = one_of("knowledge level", knowledge, KNOWLEDGE_LEVELS)
        self.observations = one_of("form of observation", observations, OBSERVATIONS)
        self.arguments = {
            "actions": actions.kind,
            "knowledge": knowledge,
            "observations": observations,
        }
        self.actions = actions
        self.skills = scenario.skills
        self.steps = scenario.steps
        shown = scenario.population.skill_features
        #: The student model's parameters among each skill's features; None for `surprise`.
        self.parameters = tuple(shown) if knowledge == "full" and with_parameters else None
        extra = ["surprise"] if self.parameters is None else sum(shown.values(), [])  # noqa: RUF017
        self.skill_features = (
            *SKILL_FEATURES,
            *extra,
            *["dependents"] * bool(scenario.rules.prerequisites),
        )
        self.items = scenario.items * (actions.kind == "item")
        self._item_width = scenario.curriculum.most_skills_on_item
        sizes = (self.skills * len(self.skill_features), self.items * self._item_width)
        ends = np.cumsum([len(COURSE_FEATURES), *sizes, actions.size, actions.size]).tolist()
        self.skill_part, self.item_part, self.difficulty_part, self.mask_part = map(
            slice, ends, ends[1:]
        )
        self.size: int = len(EVENT_FEATURES) + self.skills if observations == "events" else ends[-1]
        calendar = scenario.calendar
        self._days = calendar.review_days, calendar.readings[scenario.objective]

    @cached_property
    def places(self) -> dict[str, slice]:
        places = {name: slice(i, i + 1) for i, name in enumerate(COURSE_FEATURES)}
        places |= {"action_difficulty": self.difficulty_part, "action_mask": self.mask_part}
        item_features = [f"item_skill_{m}" for m in range(self._item_width if self.items else 0)]
        for part, names in (self.item_part, item_features), (self.skill_part, self.skill_features):
            for i, name in enumerate(names):
                # A user's parameter may be called `recall`, say.
                key = f"{name}_parameter" if name in places else name
                places[key] = slice(part.start + i, part.stop, len(names))
        return places

    def shown(self, rows: Features) -> Any:
        """(B, size) or (size,) in the form that was asked for."""
        if self.observations != "dict":
            return rows
        named = {name: rows[..., place].copy() for name, place in self.places.items()}
        return named | {"action_mask": named["action_mask"].astype(np.int8)}

    @property
    def space(self) -> spaces.Space[Any]:
        """It says what it shows, and a model that stores its space remembers that."""
        shown = self.shown(np.zeros(self.size, np.float32))
        space: Any = spaces.Box(-BOUND, BOUND, (self.size,), np.float32)
        if isinstance(shown, dict):
            space = {name: spaces.Box(-BOUND, BOUND, each.shape) for name, each in shown.items()}
            # A Box too, as SB3 stacks and normalises no other kind.
            mask = spaces.Box(0, 1, (self.actions.size,), np.int8)
            space = spaces.Dict(space | {"action_mask": mask})
        space.teachenv_arguments = self.arguments
        return space  # type: ignore[no-any-return]

    @cached_property
    def calendar_features(self) -> Features:
        """(steps + 1, 7) the course features that depend on the step alone."""
        days, tests = self._days
        steps = len(self._days[0])
        step = np.arange(steps)
        sitting_start = days.searchsorted(days)
        sitting_end = days.searchsorted(days, side="right")
        next_sitting = days[np.minimum(sitting_end, steps - 1)]
        next_test = tests[np.minimum(tests.searchsorted(days), len(tests) - 1)]
        waits = np.maximum(np.stack([next_sitting, next_test, np.full(steps, tests[-1])]) - days, 0)
        features = np.zeros((steps + 1, len(COURSE_FEATURES) - 1))
        features[-1, 0] = 1
        features[:-1] = np.column_stack(
            [
                step / max(steps, 1),
                np.log1p((steps - step) / self.skills),
                np.log(sitting_end - step),
                np.log(sitting_end - sitting_start),
                *(waits / (waits + 4 * WEEK)),
            ]
        )
        return as_features(features)


def as_features(values: Floats) -> Features:
    return np.minimum(np.maximum(values, -BOUND), BOUND).astype(np.float32)
