"""Stable-Baselines3 (SB3) sees the batched simulator as a VecEnv."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from teachenv.envs.episodes import Episodes, observer_of
from teachenv.simulation.layout import BOUND, Layout
from teachenv.support.arrays import Array, Features, Flags
from teachenv.support.randomness import Stream, run_keys, seed_keys

from .luck import features_asked_about, luck_of


class Outcome(NamedTuple):
    """What came of one step in each row of a TrainingEnv."""

    observations: Features
    rewards: Features
    #: What had been seen of the skills that were asked about, and the step's luck. See luck.py.
    asked: Features
    luck: Features


class TrainingEnv(VecEnv):
    """A batch of environments in which every episode has a fresh curriculum and student.

    They are fixed by `seed`, `part` and the count `episode`. That count is the whole state between
    episodes, which is what makes resuming exact. Our algorithms `reset` it and then `act` until
    the episodes have ended, so it has no use for SB3's `step`.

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

    @property
    def is_playing(self) -> Flags:
        """Whether each row's episode goes on. One that is over waits for the batch's last."""
        history = self.episodes.simulation.history
        if history.sessions and history.reviews_left is not None:
            return history.reviews_left > 0
        return np.full(self.num_envs, not self.episodes.ended)

    def reset(self) -> Features:
        first = self.episode * self.num_envs
        runs = run_keys(self._key, Stream.TRAINING, range(first, first + self.num_envs))
        observation = self.episodes.start(runs)
        if self.truth:
            self._truth_observer = observer_of(self.episodes.simulation, self.truth)
        return self._show(observation)

    def act(self, actions: Array) -> Outcome:
        """Take one step in each row."""
        episodes = self.episodes
        scenario = episodes.scenario
        if episodes.actions.kind == "priority":
            actions = actions.clip(-1, 1)
        actions = episodes.checked(actions, (self.num_envs,))
        observations, rewards, answers, chances = episodes.step(actions)
        self.episode += episodes.ended
        # A sum over skills instead of a mean: a review is worth as much in any size of course.
        rewards = rewards * scenario.skills
        asked = features_asked_about(self._shown, answers.skills, episodes.layout)
        luck = luck_of(answers, chances, scenario)
        return Outcome(self._show(observations), rewards.astype(np.float32), asked, luck)

    def sample(self) -> Features:
        """Return the observations of the next episodes under random actions, and leave them due."""
        episode = self.episode
        seen = []
        observations = self.reset()
        while not self.episodes.ended:
            seen.append(observations[self.is_playing])
            priorities = np.random.random(self.episodes.mask().shape) * self.episodes.mask()
            is_priority = self.episodes.actions.kind == "priority"
            observations, *_ = self.act(priorities if is_priority else priorities.argmax(axis=1))
        self.episode = episode
        return np.concatenate(seen)

    def _show(self, observation: Features) -> Features:
        """Keep an observation for the next step, and return it with any truth appended."""
        self._shown = observation
        if not self.truth:
            return observation
        return np.hstack([observation, self._truth_observer.observe()])

    def step_async(self, actions: Array) -> None:
        raise NotImplementedError("Use act.")

    def step_wait(self) -> Any:
        raise NotImplementedError("Use act.")

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        return getattr(self, method_name)(*args, **kwargs)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        """There is nothing to release."""
