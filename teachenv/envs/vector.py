"""The environments, natively batched."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from teachenv.envs import rendering
from teachenv.envs.episodes import Episodes, following
from teachenv.scenarios.protocols import COURSE, DECK, Protocol
from teachenv.scenarios.scenario import ScenarioLike
from teachenv.simulation.cohort import bytes_per_run, bytes_per_student
from teachenv.support.arrays import Array, Flags, Floats
from teachenv.support.errors import InputError, one_of, whole_number
from teachenv.support.randomness import Stream, run_keys, seed_keys

MAX_BYTES = 16 * 2**30
_MAX_SEED = 2**129  # Gymnasium draws seeds of 128 bits.
_AUTORESET_MODES = [mode.value for mode in AutoresetMode]


class ReviewVectorEnv(VectorEnv[Any, Any, Array]):
    """Row i after `reset(seed=s)` equals the single environment after `reset(seed=s + i)`."""

    metadata = rendering.METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    _protocol: Protocol

    def __init__(
        self,
        num_envs: int = 1,
        scenario: ScenarioLike | None = None,
        actions: str | None = None,
        knowledge: str = "full",
        reward: str = "dense",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        observations: str = "flat",
    ) -> None:
        self.scenario = following(self._protocol, scenario)
        actions = self._protocol.actions if actions is None else actions
        self.episodes = Episodes(self.scenario, actions, knowledge, reward, observations)
        self.subsets = list(self.episodes.actions.subsets) or None
        row_bytes = bytes_per_student(self.scenario) + bytes_per_run(self.scenario)
        most = MAX_BYTES // (row_bytes + 16 * self.episodes.layout.size)
        self.num_envs = whole_number("For this scenario, num_envs", num_envs, 1, most)
        self.single_observation_space = self.episodes.layout.space
        self.single_action_space = self.episodes.actions.space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.render_mode = rendering.checked_mode(render_mode)
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        self.autoreset_mode = AutoresetMode(one_of("autoreset mode", mode, _AUTORESET_MODES))
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._seeds: list[int] = []
        self._episode = np.zeros(self.num_envs, np.int64)
        self._every_row = np.ones(self.num_envs, np.bool_)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Any = None
    ) -> tuple[Any, dict[str, Any]]:
        if not np.all((options or {}).get("reset_mask", True)):
            raise InputError("All rows share a clock and end together. Reset all of them at once.")
        if seed is not None or not self._seeds:
            self._seed_rows(seed)
        runs = np.empty_like(self._seed_keys)
        for episode in np.unique(self._episode).tolist():
            rows = self._episode == episode
            number = range(episode, episode + 1)
            runs[rows] = run_keys(self._seed_keys[rows], Stream.ENVIRONMENT, number)
        self._episode += 1
        return self.episodes.layout.shown(self.episodes.start(runs)), self._info({})

    def step(self, actions: Any) -> tuple[Any, Floats, Flags, Flags, dict[str, Any]]:
        episodes = self.episodes
        rows = self.num_envs
        truncated = np.zeros(rows, np.bool_)
        if episodes.ended and self.autoreset_mode is AutoresetMode.NEXT_STEP:
            observation, info = self.reset()
            return observation, np.zeros(rows), np.zeros(rows, np.bool_), truncated, info
        actions = episodes.checked(actions, (rows,))
        flat, reward, answers, p_correct = episodes.step(actions)
        assert answers.items is not None
        values: dict[str, Any] = {
            "feasible": (answers.items >= 0)
            | (actions.ndim == 1 and actions == episodes.actions.wait),
            "item": answers.items.copy(),
            "correct": answers.correct.copy(),
        }
        if episodes.layout.knowledge == "full":
            values["p_correct"] = p_correct
        terminated = self._every_row & episodes.ended
        info = self._info(values | (episodes.simulation.metrics() if episodes.ended else {}))
        if episodes.ended and self.autoreset_mode is AutoresetMode.SAME_STEP:
            last = flat
            if episodes.layout.observations == "dict":
                last = np.array(list(map(episodes.layout.shown, flat)))
            observation, _ = self.reset()
            info = self._info({"final_obs": last, "final_info": info})
            return observation, reward, terminated, truncated, info
        return episodes.layout.shown(flat), reward, terminated, truncated, info

    def action_masks(self) -> Flags:
        return self.episodes.mask()

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            return None
        simulation = self.episodes.simulation
        return tuple(
            rendering.render(simulation, row, self.render_mode) for row in range(self.num_envs)
        )

    def call(self, name: str, *arguments: Any, **named: Any) -> tuple[Any, ...]:
        """For each row, what that attribute or method of a single environment gives."""
        if name in ("action_masks", "render"):
            each = getattr(self, name)(*arguments, **named)
            return (None,) * self.num_envs if each is None else tuple(each)
        if name == "np_random_seed":
            if not self._seeds:
                self._seed_rows(None)
            return tuple(self._seeds)
        value = getattr(self, f"single_{name}" if name.endswith("_space") else name)
        if callable(value):
            raise InputError(f"The rows share one simulator. Call {name}() on the whole of it.")
        return (value,) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def _seed_rows(self, seed: Any) -> None:
        """A row whose seed is None goes on with its own sequence of episodes."""
        rows = self.num_envs
        if seed is not None and np.ndim(seed) == 0:
            first = whole_number("The seed", seed, 0, _MAX_SEED)
            seed = range(first, first + rows)
        seeds = [None] * rows if seed is None else list(seed)
        if len(seeds) != rows:
            raise InputError(f"Got {len(seeds)} seeds. Give one, or {rows}.")
        first = self.np_random_seed or 0
        first = int(self.np_random.integers(2**63)) if first < 0 else first
        self._seeds = [
            kept if new is None else whole_number("A seed", new, 0, _MAX_SEED)
            for new, kept in zip(seeds, self._seeds or range(first, first + rows), strict=True)
        ]
        self._seed_keys = seed_keys(self._seeds)
        self._episode[[new is not None for new in seeds]] = 0
        super().reset(seed=self._seeds[0])

    def _info(self, values: dict[str, Any]) -> dict[str, Any]:
        """Gymnasium pairs each key with one that marks the rows that have it."""
        if self.episodes.actions.kind != "priority":
            values = values | {"action_mask": self.episodes.mask().view(np.int8)}
        return values | {f"_{key}": self._every_row.copy() for key in values}


class MultiSkillReviewVectorEnv(ReviewVectorEnv):
    _protocol = COURSE


class FlashcardReviewVectorEnv(ReviewVectorEnv):
    _protocol = DECK
