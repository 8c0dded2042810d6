"""This is the Gymnasium environment DemonstrationTeaching-v0."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete

from teachenv.demonstration import rendering
from teachenv.demonstration.roads import ROADS
from teachenv.demonstration.simulation import OBSERVED, STEPS, STUDENTS, RoadSimulation, flat
from teachenv.demonstration.teachers import RoadTeacher, checked_road, road_teacher
from teachenv.envs.rendering import METADATA, checked_mode
from teachenv.support.errors import one_of
from teachenv.support.randomness import MAX_SEED, Stream, run_keys, seed_keys

#: The bound of an observation. It is above any weight, gap or gradient that an episode can reach.
_BOUND = 1000.0


class DemonstrationTeachingEnv(gymnasium.Env[Any, Any]):
    """A student learns to drive, and each step chooses the road for its next lesson.

    Args:
        student: what it learns from, "demonstrations" or "rewards".
        observations: "flat", or "dict" for named arrays.
        render_mode: None, "ansi" or "rgb_array".
    """

    metadata = METADATA

    def __init__(
        self,
        student: str = "demonstrations",
        observations: str = "flat",
        render_mode: str | None = None,
    ) -> None:
        self._student = one_of("student", student, STUDENTS)
        self._is_flat = one_of("form of observation", observations, ("flat", "dict")) == "flat"
        self.render_mode = checked_mode(render_mode)
        self.action_space = Discrete(ROADS)
        self.observation_space = _observation_space(self._is_flat)
        self._simulation: RoadSimulation | None = None
        self._teachers: dict[str, RoadTeacher] = {}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start with a new student on new roads. There are no `options`."""
        super().reset(seed=seed)
        seed_key = seed_keys([int(self.np_random.integers(MAX_SEED))])
        run = run_keys(seed_key, Stream.ENVIRONMENT, range(1))
        self._simulation = RoadSimulation(self._student, run)
        self._return = 0.0
        self._last_road: int | None = None
        return self._observation(), {"progress": 0.0}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Give the student a lesson on the road whose number is `action`."""
        simulation = self._started()
        if simulation.steps_done == STEPS:
            raise gymnasium.error.ResetNeeded("The episode has ended. Call reset().")
        self._last_road = checked_road("An action", action)
        reward = simulation.step(np.array([self._last_road])).item()
        self._return += reward
        info = {"progress": simulation.progress().item()}
        ended = simulation.steps_done == STEPS
        if ended:
            info |= {"mean_progress": self._return, "final_progress": info["progress"]}
        return self._observation(), reward, ended, False, info

    def action_of(self, teacher: str) -> int:
        """Return the road that `teacher` would choose now. It is a spec, as for `demonstrate`."""
        simulation = self._started()
        if teacher not in self._teachers:
            self._teachers[teacher] = road_teacher(teacher, self._student)
        choose = self._teachers[teacher].choose
        return int(choose(simulation.observe(), simulation.teachers_luck())[0])

    def render(self) -> Any:
        """Show the roads to teach on, in the form that `render_mode` names."""
        if self.render_mode is None:
            return None
        draw = rendering.text if self.render_mode == "ansi" else rendering.picture
        return draw(self._started(), self._last_road)

    def _started(self) -> RoadSimulation:
        if self._simulation is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._simulation

    def _observation(self) -> Any:
        named = {name: rows[0] for name, rows in self._started().observe().items()}
        return flat(named) if self._is_flat else named


def _observation_space(is_flat: bool) -> gymnasium.Space[Any]:
    if is_flat:
        return Box(-_BOUND, _BOUND, (sum(OBSERVED.values()),))
    # A list of pairs keeps its order, where the keys of a dictionary would be sorted.
    return Dict([(name, Box(-_BOUND, _BOUND, (size,))) for name, size in OBSERVED.items()])
