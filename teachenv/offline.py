"""A teacher's episodes as a Minari dataset, for offline learning and off-policy evaluation."""

import json
import shutil
import warnings
from collections.abc import Iterator
from dataclasses import replace
from importlib import metadata
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from teachenv.envs.policy import Policy
from teachenv.envs.single import ReviewEnv
from teachenv.simulation.simulation import Simulation
from teachenv.support.arrays import Array, Flags, Floats
from teachenv.support.errors import InputError, is_number, whole_number
from teachenv.support.randomness import MAX_SEED, Purpose, student_keys, uniforms
from teachenv.support.storage import owned
from teachenv.teachers.specs import ready_teacher

_NUMBERS_IN_BATCH = 2**24


def record_dataset(
    dataset_id: str,
    teacher: Any,
    env: Any = "MultiSkillReview-v0",
    *,
    episodes: int = 1000,
    epsilon: float = 0.0,
    draws: int = 1,
    seed: int = 0,
) -> Any:
    """Store a teacher's episodes among Minari's local datasets, and return the MinariDataset.

    An episode's `infos` hold `action_mask` and `action_probability`, with a row for each
    observation. The probability is that of the action taken there, given the teacher's `draws`.

    Args:
        dataset_id: a name that is not in use, such as "teachenv/greedy-v0".
        teacher: anything that `Policy` takes.
        env: the id of a review environment, or one from `gym.make`, which is left untouched.
        episodes: how many to record.
        epsilon: the chance of a uniformly random feasible action in place of the teacher's.
        draws: how often the teacher is asked at each step. One of its answers is taken. For a
            teacher that is random itself, more draws bring the probability nearer to its own.
        seed: episode i is that of `env.reset(seed=seed + i)`.
    """
    try:
        import h5py  # noqa: F401
        import minari
    except ImportError as error:
        raise InputError(
            f'A dataset needs Minari ({error}). In a clone of teachenv: pip install ".[offline]"'
        ) from None
    episodes = whole_number("episodes", episodes, 1, 10_000_000)
    draws = whole_number("draws", draws, 1, 10_000)
    seed = whole_number("seed", seed, 0, MAX_SEED - episodes)
    if not is_number(epsilon) or not 0 <= epsilon <= 1:
        raise InputError(f"epsilon must be a number from 0 to 1, not {epsilon!r}.")
    try:
        minari.dataset.minari_dataset.parse_dataset_id(dataset_id)
    except (TypeError, ValueError):
        raise InputError(f'{dataset_id!r} is not a dataset id. Write "NAME-v0".') from None
    single, spec = _storable(env)
    chooser, _ = ready_teacher(teacher, single.scenario)
    if single.episodes.actions.kind == "priority" and (epsilon or draws > 1):
        raise InputError(
            "Priorities have no probabilities. Use other actions for epsilon or draws."
        )
    if chooser.has_state and draws > 1:
        raise InputError("This teacher has state, so it can be asked only once. Use draws=1.")
    rows = _NUMBERS_IN_BATCH // ((single.scenario.steps + 1) * single.episodes.layout.size)
    seeds = range(seed, seed + episodes)
    rows = min(max(rows, 1), 1024)
    buffers = (
        minari.data_collector.EpisodeBuffer(**episode)
        for first in range(0, episodes, rows)
        for episode in _play(chooser, spec, seeds[first : first + rows], float(epsilon), draws)
    )
    name = teacher if isinstance(teacher, str) else getattr(teacher, "__name__", "")
    settings = f"epsilon={epsilon}, draws={draws}, seed={seed}"
    with owned(minari.storage.get_dataset_path(dataset_id)) as path, warnings.catch_warnings():
        if not path.is_absolute():  # Minari would fail, but only after all the work.
            raise InputError("Minari needs an absolute path in MINARI_DATASETS_PATH. Give one.")
        if path.exists():
            raise InputError(f"{path} exists, and nothing is overwritten. Choose another id.")
        warnings.filterwarnings("ignore", r"`\w+` is set to None")  # An author, an address...
        try:
            return minari.create_dataset_from_buffers(
                dataset_id,
                buffers,
                spec,
                algorithm_name=name or type(teacher).__name__,
                description=f"Recorded by teachenv {metadata.version('teachenv')} with {settings}.",
            )
        except BaseException:
            shutil.rmtree(path, ignore_errors=True)
            raise


def _storable(env: Any) -> tuple[ReviewEnv, EnvSpec]:
    """The environment, and a spec that makes it again from JSON alone."""
    try:
        env = gymnasium.make(env) if isinstance(env, str) else env
    except (gymnasium.error.Error, ModuleNotFoundError) as error:
        raise InputError(str(error)) from None
    if not isinstance(getattr(env, "unwrapped", None), ReviewEnv) or env.spec is None:
        raise InputError("Give the id of a review environment, or a single one from gym.make.")
    if env.spec.additional_wrappers or env.spec.max_episode_steps:
        raise InputError("Wrappers are not recorded. Give the environment without them.")
    settings = json.loads(json.dumps(env.unwrapped.scenario.settings, default=str))  # Dates.
    return env.unwrapped, replace(env.spec, kwargs=env.spec.kwargs | {"scenario": settings})


def _play(
    teacher: Any, spec: EnvSpec, seeds: range, epsilon: float, draws: int
) -> Iterator[dict[str, Any]]:
    envs: Any = gymnasium.make_vec(spec, len(seeds))
    policy = Policy(teacher, envs)
    episodes = envs.episodes
    observations = [envs.reset(seed=seeds[0])[0]]
    masks = [episodes.mask()]
    steps = []
    is_discrete = episodes.actions.kind != "priority"
    while not episodes.ended:
        if is_discrete:
            action, probability = _explore(policy, episodes.simulation, masks[-1], epsilon, draws)
        else:
            action = policy()
            probability = np.ones(len(seeds))
        observation, reward, terminated, truncated, _ = envs.step(action)
        observations.append(observation)
        masks.append(episodes.mask())
        steps.append((action, probability, reward, terminated, truncated))
    actions, probabilities, rewards, terminations, truncations = map(
        _by_row, zip(*steps, strict=True)
    )
    infos = {"action_mask": _by_row(masks).astype(np.int8)}
    if is_discrete:  # Minari keeps an info for the last observation too, where nothing is chosen.
        infos["action_probability"] = np.pad(probabilities, ((0, 0), (0, 1)), constant_values=1)
    columns = {
        "seed": seeds,
        "observations": _by_row(observations),
        "actions": actions,
        "rewards": rewards,
        "terminations": terminations,
        "truncations": truncations,
        "infos": infos,
    }
    return (_row(columns, row) for row in range(len(seeds)))


def _explore(
    policy: Policy, simulation: Simulation, mask: Flags, epsilon: float, draws: int
) -> tuple[Array, Floats]:
    """Actions and their chances: (1 - epsilon) x their share of the draws + epsilon x uniform."""
    history = simulation.history
    keys = simulation.cohort.keys
    rows = np.arange(len(mask))
    shares = np.zeros(mask.shape)
    for draw in reversed(range(draws)):
        # A view's random numbers come from these keys. The last draw leaves the usual ones.
        history.keys = student_keys(keys, range(draw, draw + 1)) if draw else keys
        shares[rows, policy()] += 1 / draws
    feasible = mask.sum(axis=1, keepdims=True)
    uniform = np.where(feasible, mask / np.maximum(feasible, 1), shares)
    chances = (1 - epsilon) * shares + epsilon * uniform
    luck = uniforms(student_keys(keys, range(1)), Purpose.TEACHER, 1, history.step)
    cumulative = chances.cumsum(axis=1)
    actions = (cumulative >= luck * cumulative[:, -1:]).argmax(axis=1)
    return actions, np.minimum(chances[rows, actions], 1)


def _by_row(steps: Any) -> Any:
    """From a batch for each step to (B, steps, ...), under each name of a dictionary."""
    if isinstance(steps[0], dict):
        return {name: _by_row([step[name] for step in steps]) for name in steps[0]}
    return np.stack(steps, axis=1)


def _row(batch: Any, row: int) -> Any:
    if isinstance(batch, dict):
        return {name: _row(part, row) for name, part in batch.items()}
    return batch[row]
