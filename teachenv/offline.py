"""A teacher's episodes can be stored as a Minari dataset, to learn or to evaluate offline."""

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
from teachenv.support.errors import InputError, number_within, whole_number
from teachenv.support.randomness import MAX_SEED, Purpose, student_keys, uniforms
from teachenv.support.storage import owned
from teachenv.teachers.specs import ready_teacher

#: Episodes are played in batches whose observations hold about this many numbers.
_NUMBERS_IN_BATCH = 2**24
_MOST_EPISODES_IN_BATCH = 1024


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
    minari = _import_minari()
    episodes = whole_number("episodes", episodes, 1, 10_000_000)
    draws = whole_number("draws", draws, 1, 10_000)
    seed = whole_number("seed", seed, 0, MAX_SEED - episodes)
    number_within("epsilon", epsilon, 0, 1)
    try:
        minari.dataset.minari_dataset.parse_dataset_id(dataset_id)
    except (TypeError, ValueError):
        raise InputError(f'{dataset_id!r} is not a dataset id. Write "NAME-v0".') from None
    single, spec = _storable(env)
    built_teacher, _ = ready_teacher(teacher, single.scenario)
    if single.episodes.actions.kind == "priority" and (epsilon or draws > 1):
        raise InputError(
            "Priorities have no probabilities. Use other actions for epsilon or draws."
        )
    if built_teacher.has_state and draws > 1:
        raise InputError("This teacher has state, so it can be asked only once. Use draws=1.")

    buffers = (
        minari.data_collector.EpisodeBuffer(**episode)
        for seeds in _batches(range(seed, seed + episodes), single)
        for episode in _play(built_teacher, spec, seeds, float(epsilon), draws)
    )
    settings = f"epsilon={epsilon}, draws={draws}, seed={seed}"
    description = f"Recorded by teachenv {metadata.version('teachenv')} with {settings}."
    return _store(dataset_id, buffers, spec, _name_of(teacher), description)


def _import_minari() -> Any:
    try:
        import h5py  # noqa: F401
        import minari
    except ImportError as error:
        raise InputError(
            f'A dataset needs Minari ({error}). In a clone of teachenv: pip install ".[offline]"'
        ) from None
    return minari


def _name_of(teacher: Any) -> str:
    name = teacher if isinstance(teacher, str) else getattr(teacher, "__name__", "")
    return name or type(teacher).__name__


def _store(
    dataset_id: str, buffers: Iterator[Any], spec: EnvSpec, teacher_name: str, description: str
) -> Any:
    """Write a new dataset as its episodes are played, and leave nothing behind if that fails."""
    minari = _import_minari()
    with owned(minari.storage.get_dataset_path(dataset_id)) as path, warnings.catch_warnings():
        if not path.is_absolute():  # Minari would fail, but only after all the work.
            raise InputError("Minari needs an absolute path in MINARI_DATASETS_PATH. Give one.")
        if path.exists():
            raise InputError(f"{path} exists, and nothing is overwritten. Choose another id.")
        warnings.filterwarnings("ignore", r"`\w+` is set to None")  # An author, an address...
        try:
            return minari.create_dataset_from_buffers(
                dataset_id, buffers, spec, algorithm_name=teacher_name, description=description
            )
        except BaseException:
            shutil.rmtree(path, ignore_errors=True)
            raise


def _storable(env: Any) -> tuple[ReviewEnv, EnvSpec]:
    """Return the environment without wrappers, and a spec that makes it again from JSON alone."""
    try:
        env = gymnasium.make(env) if isinstance(env, str) else env
    except (gymnasium.error.Error, ModuleNotFoundError) as error:
        raise InputError(str(error)) from None
    if not isinstance(getattr(env, "unwrapped", None), ReviewEnv) or env.spec is None:
        raise InputError("Give the id of a review environment, or a single one from gym.make.")
    if env.spec.additional_wrappers or env.spec.max_episode_steps:
        raise InputError("Wrappers are not recorded. Give the environment without them.")
    # The way through JSON turns dates into text.
    settings = json.loads(json.dumps(env.unwrapped.scenario.settings, default=str))
    return env.unwrapped, replace(env.spec, kwargs=env.spec.kwargs | {"scenario": settings})


def _batches(seeds: range, env: ReviewEnv) -> Iterator[range]:
    """Split the episodes' seeds into batches that fit in memory."""
    numbers_in_episode = (env.scenario.steps + 1) * env.episodes.layout.size
    size = min(max(_NUMBERS_IN_BATCH // numbers_in_episode, 1), _MOST_EPISODES_IN_BATCH)
    for first in range(0, len(seeds), size):
        yield seeds[first : first + size]


def _play(
    teacher: Any, spec: EnvSpec, seeds: range, epsilon: float, draws: int
) -> Iterator[dict[str, Any]]:
    """Play an episode for each seed, all at once, and give the fields of each one's buffer."""
    arguments = {key: value for key, value in spec.kwargs.items() if key != "uniform_info"}
    envs: Any = gymnasium.make_vec(replace(spec, kwargs=arguments), len(seeds))
    policy = Policy(teacher, envs)
    episodes = envs.episodes
    is_discrete = episodes.actions.kind != "priority"
    observation, _ = envs.reset(seed=seeds[0])
    observations = [observation]
    masks = [episodes.mask()]
    probabilities = []
    steps = []
    while not episodes.ended:
        if is_discrete:
            action, probability = _explore(policy, episodes.simulation, masks[-1], epsilon, draws)
            probabilities.append(probability)
        else:
            action = policy()
        observation, reward, terminated, truncated, _ = envs.step(action)
        observations.append(observation)
        masks.append(episodes.mask())
        steps.append(
            {
                "actions": action,
                "rewards": reward,
                "terminations": terminated,
                "truncations": truncated,
            }
        )
    infos = {"action_mask": _by_row(masks).astype(np.int8)}
    if is_discrete:  # Minari keeps an info for the last observation too, where nothing is chosen.
        infos["action_probability"] = _by_row([*probabilities, np.ones(len(seeds))])
    batch = {"seed": seeds, "observations": _by_row(observations), **_by_row(steps), "infos": infos}
    return (_row(batch, row) for row in range(len(seeds)))


def _explore(
    policy: Policy, simulation: Simulation, mask: Flags, epsilon: float, draws: int
) -> tuple[Array, Floats]:
    """Draw each student's action, and return it with the chance that it had.

    That chance is (1 - epsilon) times the action's share of the teacher's answers, plus epsilon
    times its share of the feasible actions.
    """
    teacher_shares = _shares_of_answers(policy, simulation, mask.shape, draws)
    feasible = mask.sum(axis=1, keepdims=True)
    uniform_shares = np.where(feasible > 0, mask / np.maximum(feasible, 1), teacher_shares)
    chances = (1 - epsilon) * teacher_shares + epsilon * uniform_shares

    keys = student_keys(simulation.cohort.keys, range(1))  # No answer of the teacher uses these.
    luck = uniforms(keys, Purpose.TEACHER, 1, simulation.history.step)
    cumulative = chances.cumsum(axis=1)
    actions = (cumulative >= luck * cumulative[:, -1:]).argmax(axis=1)
    chance_of_action = chances[np.arange(len(actions)), actions]
    return actions, np.minimum(chance_of_action, 1)  # A sum of shares may be rounded up.


def _shares_of_answers(
    policy: Policy, simulation: Simulation, shape: tuple[int, ...], draws: int
) -> Floats:
    """Ask the teacher `draws` times with other random numbers, and return each action's share."""
    usual_keys = simulation.cohort.keys
    students = np.arange(len(usual_keys))
    shares = np.zeros(shape)
    for draw in reversed(range(draws)):
        # A view's random numbers come from the history's keys. Draw 0 puts the usual ones back.
        keys = student_keys(usual_keys, range(draw, draw + 1)) if draw else usual_keys
        simulation.history.keys = keys
        shares[students, policy()] += 1 / draws
    return shares


def _by_row(steps: Any) -> Any:
    """Stack a batch for each step into (episodes, steps, ...), also inside dictionaries."""
    if isinstance(steps[0], dict):
        return {name: _by_row([step[name] for step in steps]) for name in steps[0]}
    return np.stack(steps, axis=1)


def _row(batch: Any, row: int) -> Any:
    """Take one episode's row from an array, or from each array inside dictionaries."""
    if isinstance(batch, dict):
        return {name: _row(part, row) for name, part in batch.items()}
    return batch[row]
