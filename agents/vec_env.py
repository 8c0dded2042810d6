"""Training sees the batched simulator as a Stable-Baselines3 VecEnv."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from stable_baselines3.common.vec_env import VecEnv

from teachenv.envs.episodes import Episodes, observer_of
from teachenv.simulation.layout import BOUND, Layout
from teachenv.support.arrays import Array, Features, Flags
from teachenv.support.randomness import Stream, run_keys, seed_keys


class TrainingEnv(VecEnv):
    """A batch of environments in which every episode has a fresh curriculum and student.

    They are fixed by `seed`, `part` and the count `episode`. That count is the whole state between
    episodes, which is what makes resuming exact.

    Args:
        episodes, num_envs: what to step, and how many rows it has.
        seed, part: the training's seed, and the scenario's number in its mixture.
        truth: the layout of the student's true state, to append to each observation for a critic.
    """

    def __init__(
        self, episodes: Episodes, num_envs: int, seed: int, part: int, truth: Layout | None
    ) -> None:
        self.episodes = episodes
        self.truth = truth
        size = episodes.layout.size + (truth.size if truth else 0)
        #: How many episodes each row has finished.
        self.episode = 0
        self.render_mode = None
        self._key = run_keys(seed_keys([seed]), Stream.TRAINING, range(part, part + 1))
        super().__init__(num_envs, Box(-BOUND, BOUND, (size,)), episodes.actions.space)

    def reset(self) -> Features:
        first = self.episode * self.num_envs
        runs = run_keys(self._key, Stream.TRAINING, range(first, first + self.num_envs))
        observation = self.episodes.start(runs)
        if self.truth:
            self._truth_observer = observer_of(self.episodes.simulation, self.truth)
        return self._with_truth(observation)

    def step_async(self, actions: Array) -> None:
        self._actions = self.episodes.checked(actions, (self.num_envs,))

    def step_wait(self) -> tuple[Features, Features, Flags, list[dict[str, Any]]]:
        """Take the step. When the episodes end, start the next ones at once, as SB3 expects."""
        episodes = self.episodes
        observation, reward, *_ = episodes.step(self._actions)
        observation = self._with_truth(observation)
        dones = np.full(self.num_envs, episodes.ended)
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        if episodes.ended:
            infos = [{"terminal_observation": row} for row in observation]
            self.episode += 1
            observation = self.reset()
        # A sum over skills instead of a mean: a review is worth as much in any size of course.
        summed_reward = reward * episodes.scenario.skills
        return observation, summed_reward.astype(np.float32), dones, infos

    def _with_truth(self, observation: Features) -> Features:
        if not self.truth:
            return observation
        return np.hstack([observation, self._truth_observer.observe()])

    def action_masks(self) -> Flags:
        return self.episodes.mask()

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        return getattr(self, method_name)(*args, **kwargs)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name)] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        """There is nothing to release."""
