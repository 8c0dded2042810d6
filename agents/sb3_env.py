"""`sb3_vec_env` gives a user's own Stable-Baselines3 (SB3) algorithm the native batch."""

import time
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from teachenv.envs.vector import ReviewVectorEnv
from teachenv.support.arrays import Array, Features, Flags


class NativeVecEnv(VecEnv):
    """This gives a vector environment, which resets in the same step, SB3's conventions.

    It does the work of SB3's Monitor too: the last info of an episode has its return and length.
    """

    def __init__(self, envs: ReviewVectorEnv) -> None:
        self.envs = envs
        self._started = time.time()
        self._returns = np.zeros(envs.num_envs)
        self._length = 0
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        has_seeds = any(seed is not None for seed in self._seeds)
        observations, _ = self.envs.reset(seed=self._seeds if has_seeds else None)
        self._reset_seeds()
        self._start_counting()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Features, Flags, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.envs.step(self._actions)
        self._returns += rewards
        self._length += 1
        dones = terminated | truncated
        infos = _by_row(info.get("final_info", info))
        if dones.all():
            seconds = round(time.time() - self._started, 6)
            for row, own in enumerate(infos):
                own["terminal_observation"] = info["final_obs"][row]
                own["TimeLimit.truncated"] = bool(truncated[row] and not terminated[row])
                own["episode"] = {"r": self._returns[row], "l": self._length, "t": seconds}
            self._start_counting()
        return observations, rewards.astype(np.float32), dones, infos

    def _start_counting(self) -> None:
        self._returns[:] = 0
        self._length = 0

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        by_row = self.envs.call(method_name, *args, **kwargs)
        return [by_row[row] for row in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if callable(getattr(self.envs, attr_name)):  # SB3 asks for a method without calling it.
            return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]
        return self.env_method(attr_name, indices=indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self.envs.set_attr(attr_name, [value for _ in self._get_indices(indices)])

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        """Return False for each row. SB3's evaluation then counts the rewards itself."""
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return self.env_method("render")

    def close(self) -> None:
        self.envs.close()


def _by_row(info: dict[str, Any]) -> list[dict[str, Any]]:
    """Turn a vector environment's dictionary of arrays into a dictionary for each row."""
    names = [name for name in info if not name.startswith("_")]
    columns = [info[name].tolist() if info[name].ndim == 1 else info[name] for name in names]
    return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]
