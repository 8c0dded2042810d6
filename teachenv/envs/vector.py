"""These Gymnasium vector environments step a whole batch of students in one simulation."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from teachenv.envs import rendering
from teachenv.envs.episodes import Episodes, load_scenario, seed_of
from teachenv.scenarios.protocols import COURSE, DECK, Protocol
from teachenv.scenarios.scenario import ScenarioLike
from teachenv.simulation.cohort import bytes_per_run, bytes_per_student
from teachenv.simulation.history import Event
from teachenv.support.arrays import Array, Bits, Features, Flags, Floats
from teachenv.support.errors import InputError, one_of, whole_number
from teachenv.support.plugins import load_plugin
from teachenv.support.randomness import Stream, run_keys, seed_keys

#: A batch that would need more memory than this is refused.
MAX_BYTES = 16 * 2**30
#: What one number of an observation costs, with its copies and the bounds of its space.
_BYTES_PER_FEATURE = 16
_MAX_SEED = 2**129  # Gymnasium draws seeds of 128 bits.
_NO_LIMIT = -1  # As `max_episode_steps` in gymnasium.make.
_AUTORESET_MODES = [mode.value for mode in AutoresetMode]


class ReviewVectorEnv(VectorEnv[Any, Any, Array]):
    """A batch of review environments, called rows, whose episodes start and end together.

    Row i after `reset(seed=s)` equals the single environment after `reset(seed=s + i)`.

    Args:
        num_envs: the number of rows.
        autoreset_mode: Gymnasium's "NextStep", "SameStep" or "Disabled".
        max_episode_steps: the number of steps after which episodes are truncated, if any.
        scenario, actions, knowledge, reward, render_mode, observations: as for ReviewEnv.
    """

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
        max_episode_steps: int | None = None,
    ) -> None:
        self.scenario = load_scenario(self._protocol, scenario)
        actions = self._protocol.actions if actions is None else actions
        self.episodes = Episodes(self.scenario, actions, knowledge, reward, observations)
        self.subsets = list(self.episodes.actions.subsets) or None
        self.num_envs = whole_number("For this scenario, num_envs", num_envs, 1, self._most_rows())
        self.single_observation_space = self.episodes.layout.space
        self.single_action_space = self.episodes.actions.space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.render_mode = rendering.checked_mode(render_mode)
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        self.autoreset_mode = AutoresetMode(one_of("autoreset mode", mode, _AUTORESET_MODES))
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        if max_episode_steps in (None, _NO_LIMIT):
            self.max_episode_steps = None
        else:
            self.max_episode_steps = whole_number("max_episode_steps", max_episode_steps, 1, 2**62)
        self._steps_taken = 0
        #: Each row's seed, and the number of its next episode under that seed.
        self._seeds: list[int] = []
        self._next_episode = np.zeros(self.num_envs, np.int64)
        self._every_row = np.ones(self.num_envs, np.bool_)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Any = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start each row's next episode or, where it is given a `seed`, that seed's first."""
        reset_mask = (options or {}).get("reset_mask", True)
        if not np.all(reset_mask):
            raise InputError("All rows share a clock and end together. Reset all of them at once.")
        if seed is not None or not self._seeds:
            self._seed_rows(seed)
        observations = self.episodes.start(self._take_next_runs())
        self._steps_taken = 0
        return self.episodes.layout.shown(observations), self._info({})

    def step(self, actions: Any) -> tuple[Any, Floats, Flags, Flags, dict[str, Any]]:
        """Give each row one review. An infeasible action spends it on nothing."""
        episodes = self.episodes
        rows = self.num_envs
        if self._is_over and self.autoreset_mode is AutoresetMode.NEXT_STEP:
            observation, info = self.reset()
            return observation, np.zeros(rows), ~self._every_row, ~self._every_row, info
        actions = episodes.checked(actions, (rows,))
        flat, reward, answers, p_correct = episodes.step(actions)
        self._steps_taken += 1
        terminated = self._every_row & episodes.ended
        truncated = self._every_row & self._is_truncated
        info = self._step_info(actions, answers, p_correct)
        if self._is_over and self.autoreset_mode is AutoresetMode.SAME_STEP:
            observation, _ = self.reset()
            info = self._info({"final_obs": self._one_for_each_row(flat), "final_info": info})
        else:
            observation = episodes.layout.shown(flat)
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> Flags:
        """Return each row's feasible actions. With priorities, they are the skills."""
        return self.episodes.mask()

    def render(self) -> tuple[Any, ...] | None:
        """Show each row's student, in the form that `render_mode` names."""
        if self.render_mode is None:
            return None
        simulation = self.episodes.simulation
        return tuple(
            rendering.render(simulation, row, self.render_mode) for row in range(self.num_envs)
        )

    def call(self, name: str, *arguments: Any, **named: Any) -> tuple[Any, ...]:
        """Return, for each row, what that attribute or method of a single environment gives."""
        if name in ("action_masks", "render"):
            by_row = getattr(self, name)(*arguments, **named)
            return (None,) * self.num_envs if by_row is None else tuple(by_row)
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

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute. The rows share it, so a list or tuple must repeat a value for each."""
        if isinstance(values, list | tuple):
            is_same = all(data_equivalence(value, values[0], exact=True) for value in values)
            if len(values) != self.num_envs or not is_same:
                raise InputError(
                    f"The rows share one simulator. Give all {self.num_envs} the same {name}."
                )
            values = values[0]
        if name in ("scenario", "subsets") or name.endswith("_space"):
            raise InputError(f"The {name} of an environment is fixed. Make another environment.")
        setattr(self, name, values)

    @property
    def _is_truncated(self) -> bool:
        return self.max_episode_steps is not None and self._steps_taken >= self.max_episode_steps

    @property
    def _is_over(self) -> bool:
        return self.episodes.ended or self._is_truncated

    def _most_rows(self) -> int:
        """Return the number of rows that fit in MAX_BYTES."""
        simulation_bytes = bytes_per_student(self.scenario) + bytes_per_run(self.scenario)
        observation_bytes = _BYTES_PER_FEATURE * self.episodes.layout.size
        return MAX_BYTES // (simulation_bytes + observation_bytes)

    def _seed_rows(self, seed: Any) -> None:
        """Give rows new seeds. One whose seed is None goes on with its own sequence of episodes."""
        given = self._seed_for_each_row(seed)
        first = seed_of(self)
        present = self._seeds or range(first, first + self.num_envs)
        self._seeds = [
            kept if new is None else whole_number("A seed", new, 0, _MAX_SEED)
            for new, kept in zip(given, present, strict=True)
        ]
        self._seed_keys = seed_keys(self._seeds)
        is_reseeded = [new is not None for new in given]
        self._next_episode[is_reseeded] = 0
        super().reset(seed=self._seeds[0])

    def _seed_for_each_row(self, seed: Any) -> Sequence[int | None]:
        """Spread the `seed` of a reset over the rows, as Gymnasium's own vector environments do."""
        rows = self.num_envs
        if seed is None:
            return [None] * rows
        if np.ndim(seed) == 0:
            first = whole_number("The seed", seed, 0, _MAX_SEED)
            return range(first, first + rows)
        seeds = list(seed)
        if len(seeds) != rows:
            raise InputError(f"Got {len(seeds)} seeds. Give one, or {rows}.")
        return seeds

    def _take_next_runs(self) -> Bits:
        """Return the key of each row's next episode, and count that episode as started."""
        runs = np.empty_like(self._seed_keys)
        for episode in np.unique(self._next_episode).tolist():
            rows = self._next_episode == episode
            number = range(episode, episode + 1)
            runs[rows] = run_keys(self._seed_keys[rows], Stream.ENVIRONMENT, number)
        self._next_episode += 1
        return runs

    def _one_for_each_row(self, flat: Features) -> Array:
        """Return observations as Gymnasium's `final_obs` holds them: an object for each row."""
        by_row = np.empty(self.num_envs, object)
        for row, observation in enumerate(flat):
            by_row[row] = self.episodes.layout.shown(observation)
        return by_row

    def _step_info(self, actions: Array, answers: Event, p_correct: Floats) -> dict[str, Any]:
        """Return the `info` of a step: what each row was asked, and at the end its metrics."""
        episodes = self.episodes
        assert answers.items is not None
        feasible = answers.items >= 0
        if episodes.actions.wait >= 0:
            feasible |= actions == episodes.actions.wait
        values: dict[str, Any] = {
            "feasible": feasible,
            "item": answers.items.copy(),
            "correct": answers.correct.copy(),
        }
        if episodes.shows_chances:
            values["p_correct"] = p_correct
        if episodes.ended:
            values |= episodes.simulation.metrics()
        return self._info(values)

    def _info(self, values: dict[str, Any]) -> dict[str, Any]:
        """Add the action mask and, for each key, Gymnasium's `_key` that marks the rows with it."""
        if self.episodes.actions.kind != "priority":
            values = values | {"action_mask": self.episodes.mask().view(np.int8)}
        return values | {f"_{key}": self._every_row.copy() for key in values}


class MultiSkillReviewVectorEnv(ReviewVectorEnv):
    """This is a batch of MultiSkillReviewEnv. See ReviewVectorEnv."""

    _protocol = COURSE


class FlashcardReviewVectorEnv(ReviewVectorEnv):
    """This is a batch of FlashcardReviewEnv. See ReviewVectorEnv."""

    _protocol = DECK


def sb3_vec_env(env_id: str, n_envs: int, **arguments: Any) -> Any:
    """Return the native batch of an environment as a Stable-Baselines3 VecEnv, with masks.

    Args:
        env_id, n_envs: the id of a review environment or a task, and the number of rows.
        arguments: as for `gymnasium.make_vec`, such as `scenario` and `observations`, and a `seed`
            for the first row.
    """
    seed = arguments.pop("seed", None)
    if "autoreset_mode" in arguments:
        raise InputError("Stable-Baselines3 always resets in the same step. Give no mode.")
    try:
        spec = gymnasium.spec(str(env_id).removeprefix("teachenv:"))
    except gymnasium.error.Error as error:
        raise InputError(str(error)) from None
    if not str(spec.vector_entry_point).startswith(__name__):
        raise InputError(f"{env_id} has no native batch. Use Stable-Baselines3's make_vec_env.")
    envs = gymnasium.make_vec(spec, n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **arguments)
    vec_env = load_plugin("agents", "vec-env")(envs)
    if seed is not None:
        vec_env.seed(whole_number("The seed", seed, 0, _MAX_SEED))
    return vec_env
