"""Any teacher, driving a Gymnasium environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import ObservationWrapper
from gymnasium.vector import VectorObservationWrapper

from teachenv.envs.episodes import Episodes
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
        self._teacher, self._own_actions = ready_teacher(teacher, episodes.scenario)
        self._simulation: Simulation | None = None
        self._is_transformed = _transforms_observations(env)
        self._latest: tuple[Any, Any] = None, None
        if self._teacher.knowledge == "full" and episodes.layout.knowledge != "full":
            raise InputError(
                "This teacher needs the student's true parameters, which the environment hides. "
                'Use knowledge="full", or a history teacher such as greedy-multi:model=prior.'
            )
        own = self._own_actions
        wanted = episodes.actions
        as_subset = own.kind != "item" and wanted.kind == "subset"
        if wanted.kind not in (own.kind, "item") and not as_subset:
            raise InputError(
                f"This teacher's {own.kind} actions cannot be expressed as {wanted.kind} actions. "
                f'Make the environment with actions="{own.kind}" or "item".'
            )
        self._subset_numbers = {frozenset(subset): i for i, subset in enumerate(wanted.subsets)}

    def __call__(self, observation: object = None) -> Any:
        if observation is not None and not self._is_present(observation):
            raise InputError(
                "This is not the environment's present observation. A Policy reads the history "
                "of its environment, so it cannot act on stored or altered observations. Pass "
                "the one that the latest reset or step gave, or none."
            )
        actions = self._actions()
        if self._is_vector:
            return actions
        return actions[0] if actions.ndim > 1 else int(actions[0])

    def _is_present(self, observation: Any) -> bool:
        episodes = self._episodes
        given = _numbers(observation)
        moment = episodes.simulation, episodes.simulation.history.step
        if not self._is_transformed:
            present = episodes.layout.shown(episodes.observer.observe())
            return np.array_equal(given, _numbers(present))
        # What a wrapper made of it is unknown, but one step cannot have two observations.
        if self._latest[0] != moment:
            self._latest = moment, given
        return np.array_equal(given, self._latest[1])

    def _actions(self) -> Array:
        simulation = self._episodes.simulation
        own = self._own_actions
        history = simulation.history
        cohort = simulation.cohort
        wanted = simulation.actions
        if history.done:
            return np.zeros((cohort.size, *(wanted.space.shape or ())), wanted.space.dtype)
        if self._simulation is not simulation:
            self._simulation = simulation
            self._view = first_view(self._teacher, simulation, own)
        choice = choose(self._teacher, self._view, own)
        if wanted.kind == "priority":
            # Ranks keep the order exactly, where float32 priorities could tie.
            ranks = np.argsort(-choice, axis=1, kind="stable").argsort(axis=1)
            return (1 - 2 * ranks / wanted.size).astype(np.float32)
        if wanted.kind == "item":
            choice = own.items(history, choice, cohort.item_draws[history.step])
        elif wanted.kind != own.kind:
            rows = own.skills(history, choice).tolist()
            choice = np.array([self._subset_numbers.get(frozenset(r) - {-1}, -1) for r in rows])
        return self._with_idle_actions(choice)

    def _with_idle_actions(self, choice: Array) -> Array:
        """Without a budget there is no action for "no review", but an infeasible one does that."""
        idle = choice < 0
        wait = self._episodes.actions.wait
        if wait >= 0 or not idle.any():
            return np.where(idle, wait, choice)
        mask = self._episodes.mask()
        if mask[idle].all(axis=1).any():
            raise InputError(
                "This teacher wants no review, but every action of the environment is feasible "
                "now, so none says that. Use teachenv.evaluate for it."
            )
        return np.where(idle, mask.argmin(axis=1), choice)


def _transforms_observations(env: Any) -> bool:
    while env is not env.unwrapped:
        changes_space = env.observation_space != env.env.observation_space
        if changes_space or isinstance(env, ObservationWrapper | VectorObservationWrapper):
            return True
        env = env.env
    return False


def _numbers(observation: Any) -> Array:
    if isinstance(observation, Mapping):
        return np.concatenate([_numbers(observation[name]) for name in sorted(observation)])
    return np.asarray(observation).astype(np.float32).ravel()
