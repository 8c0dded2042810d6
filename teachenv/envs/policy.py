"""A Policy lets any teacher drive a Gymnasium environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import ObservationWrapper
from gymnasium.vector import VectorObservationWrapper

from teachenv.envs.episodes import Episodes
from teachenv.simulation.actions import Actions
from teachenv.simulation.simulation import Simulation
from teachenv.support.arrays import Array
from teachenv.support.errors import InputError
from teachenv.teachers.loop import choose, first_view
from teachenv.teachers.specs import ready_teacher


class Policy:
    """`Policy("greedy-multi", env)(observation)` is that teacher's next action in `env`.

    The teacher reads the environment's own history, so it can only act on the present
    observation. It refuses any other, and may be called with none.

    Args:
        teacher: anything that `evaluate` takes as one. Its settings are not tuned.
        env: a teachenv environment, single or vector, with or without wrappers.
    """

    def __init__(self, teacher: Any, env: Any) -> None:
        episodes = getattr(getattr(env, "unwrapped", None), "episodes", None)
        if not isinstance(episodes, Episodes):
            raise InputError("A Policy needs a teachenv environment from gym.make or make_vec.")
        self._episodes = episodes
        self._is_vector = hasattr(env.unwrapped, "num_envs")
        self._teacher, self._teacher_actions = ready_teacher(teacher, episodes.scenario)
        if self._teacher.knowledge == "full" and episodes.layout.knowledge != "full":
            raise InputError(
                "This teacher needs the student's true parameters, which the environment hides. "
                'Use knowledge="full", or a history teacher such as greedy-multi:model=prior.'
            )
        _check_translatable(self._teacher_actions, episodes.actions)
        subsets = episodes.actions.subsets
        self._subset_numbers = {frozenset(subset): number for number, subset in enumerate(subsets)}
        #: The simulation that the teacher's view follows. Each reset makes a new one.
        self._simulation: Simulation | None = None
        self._is_transformed = _transforms_observations(env)
        #: Behind such a wrapper, the latest (simulation, step) and the observation given for it.
        self._last_moment: tuple[Simulation, int] | None = None
        self._last_observation: Array = np.empty(0)

    def __call__(self, observation: object = None) -> Any:
        """Return the teacher's next action, in the form that the environment's `step` takes."""
        if observation is not None and not self._is_present(observation):
            raise InputError(
                "This is not the environment's present observation. A Policy reads the history "
                "of its environment, so it cannot act on stored or altered observations. Pass "
                "the one that the latest reset or step gave, or none."
            )
        actions = self._next_actions()
        if self._is_vector:
            return actions
        return actions[0] if actions.ndim > 1 else int(actions[0])

    def _is_present(self, observation: Any) -> bool:
        """Return whether an observation is that of the environment's present step."""
        episodes = self._episodes
        given = _flattened(observation)
        moment = (episodes.simulation, episodes.simulation.history.step)
        if not self._is_transformed:
            present = episodes.layout.shown(episodes.observer.observe())
            return np.array_equal(given, _flattened(present))
        # What a wrapper made of it is unknown, but one step cannot have two observations.
        if moment != self._last_moment:
            self._last_moment = moment
            self._last_observation = given
        return np.array_equal(given, self._last_observation)

    def _next_actions(self) -> Array:
        """Ask the teacher, and return its choices as a batch of the environment's actions."""
        simulation = self._episodes.simulation
        if simulation.history.done:  # A vector environment is about to reset, and ignores them.
            space = simulation.actions.space
            return np.zeros((simulation.cohort.size, *(space.shape or ())), space.dtype)
        if self._simulation is not simulation:
            self._simulation = simulation
            self._view = first_view(self._teacher, simulation, self._teacher_actions)
        choice = choose(self._teacher, self._view, self._teacher_actions)
        if simulation.actions.kind == "priority":
            return _ranks_as_priorities(choice)
        return self._with_idle_actions(self._translated(choice, simulation))

    def _translated(self, choice: Array, simulation: Simulation) -> Array:
        """Turn the teacher's kind of action into the environment's, with -1 for no review."""
        history = simulation.history
        env_kind = simulation.actions.kind
        if env_kind == "item":
            draws = simulation.cohort.item_draws[history.step]
            return self._teacher_actions.items(history, choice, draws)
        if env_kind == self._teacher_actions.kind:
            return choice
        padded_skills = self._teacher_actions.skills(history, choice).tolist()
        subsets = [frozenset(skills) - {-1} for skills in padded_skills]
        return np.array([self._subset_numbers.get(subset, -1) for subset in subsets])

    def _with_idle_actions(self, choice: Array) -> Array:
        """Replace each -1 with an action of the environment that reviews nothing.

        Under a budget of reviews that is the action that waits, and otherwise any infeasible one.
        """
        is_idle = choice < 0
        wait = self._episodes.actions.wait
        if wait >= 0 or not is_idle.any():
            return np.where(is_idle, wait, choice)
        mask = self._episodes.mask()
        if mask[is_idle].all(axis=1).any():
            raise InputError(
                "This teacher wants no review, but every action of the environment is feasible "
                "now, so none says that. Use teachenv.evaluate for it."
            )
        first_infeasible = mask.argmin(axis=1)
        return np.where(is_idle, first_infeasible, choice)


def _check_translatable(teacher_actions: Actions, env_actions: Actions) -> None:
    """Refuse a teacher whose actions say more than the environment's can.

    Any action leads to an item, and any action other than an item is a subset of skills.
    """
    given = teacher_actions.kind
    wanted = env_actions.kind
    if wanted in (given, "item") or (wanted == "subset" and given != "item"):
        return
    raise InputError(
        f"This teacher's {given} actions cannot be expressed as {wanted} actions. "
        f'Make the environment with actions="{given}" or "item".'
    )


def _ranks_as_priorities(priorities: Array) -> Array:
    """Bring priorities into [-1, 1] by their ranks, which cannot tie when rounded to float32."""
    ranks = np.argsort(-priorities, axis=1, kind="stable").argsort(axis=1)
    scaled: Array = 1 - 2 * ranks / priorities.shape[1]
    return scaled.astype(np.float32)


def _transforms_observations(env: Any) -> bool:
    """Return whether any of an environment's wrappers may change its observations."""
    while env is not env.unwrapped:
        changes_space = env.observation_space != env.env.observation_space
        if changes_space or isinstance(env, ObservationWrapper | VectorObservationWrapper):
            return True
        env = env.env
    return False


def _flattened(observation: Any) -> Array:
    """Return all the numbers of an observation, in any of its forms, as one vector."""
    if isinstance(observation, Mapping):
        return np.concatenate([_flattened(observation[name]) for name in sorted(observation)])
    return np.asarray(observation).astype(np.float32).ravel()
