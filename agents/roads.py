"""This is the PPO teacher of DemonstrationTeaching-v0: its network, training and file."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import Tensor, nn

from teachenv.demonstration.env import DemonstrationTeachingEnv
from teachenv.demonstration.roads import FEATURES, ROADS
from teachenv.demonstration.simulation import OBSERVED, STEPS, Observation, flat
from teachenv.support.arrays import Floats, Ints
from teachenv.support.errors import InputError
from teachenv.support.storage import PathLike, check_version, versions
from teachenv.support.terminal import progress_bar

from .tensors import one_thread, read_tensors, write_tensors

FORMAT_VERSION = 1
FOLDER = Path(__file__).parent / "road_weights"
#: A step's reward already counts for the steps to come, and on validation runs (which no reported
#: comparison uses) discounts of 0.9 and 0.99 did no better.
HYPERPARAMETERS: dict[str, Any] = {
    "gamma": 0.0,
    "learning_rate": 3e-3,
    "n_steps": STEPS,
    "batch_size": 200,
    "n_epochs": 3,
}
_ENVIRONMENTS = 16
_WIDTH = 32
#: The learning rate falls linearly, but not below this share of its first value.
_LEAST_RATE_SHARE = 0.05
#: Weight errors and reward gaps are divided by this, which is about the size of a large one.
_SCALE = 5.0


class RoadNetwork(nn.Module):
    """One small network scores every road. It has the interface of SB3's `mlp_extractor`."""

    latent_dim_pi = ROADS
    latent_dim_vf = _WIDTH

    def __init__(self) -> None:
        super().__init__()
        inputs = 2 + 2 * len(FEATURES)  # The time and the gap; the weight error and the gradient.
        self.actor = nn.Sequential(*_layers(inputs), nn.Linear(_WIDTH, 1))
        self.critic = nn.Sequential(*_layers(inputs))

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        return self.forward_actor(observation), self.forward_critic(observation)

    def forward_actor(self, observation: Tensor) -> Tensor:
        scores: Tensor = self.actor(_by_road(observation))[..., 0]
        return scores

    def forward_critic(self, observation: Tensor) -> Tensor:
        latent: Tensor = self.critic(_by_road(observation).mean(dim=1))
        return latent

    def choose(self, observation: Observation, luck: Floats) -> Ints:
        """Return each student's road with the highest score, as a RoadTeacher does."""
        with torch.no_grad(), one_thread():
            return self.forward_actor(torch.from_numpy(flat(observation))).argmax(dim=1).numpy()


class _Policy(ActorCriticPolicy):
    """SB3's actor-critic policy, on a RoadNetwork."""

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = RoadNetwork()  # type: ignore[assignment]

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        self.action_net = nn.Identity()  # The network's scores are the logits.


def train(path: Path, student: str, steps: int, seed: int, progress: bool = False) -> None:
    """Train a teacher for this kind of `student`, and write its weights to `path`.

    Training takes whole rounds of episodes, each on new roads. The last weights are kept, and not
    the best.
    """
    envs = DummyVecEnv([partial(DemonstrationTeachingEnv, student)] * _ENVIRONMENTS)
    scaled = VecNormalize(envs, norm_obs=False, gamma=HYPERPARAMETERS["gamma"])
    settings: dict[str, Any] = dict(HYPERPARAMETERS, policy_kwargs={"ortho_init": False})
    settings["learning_rate"] = _learning_rate
    with one_thread(), progress_bar("Training PPO", steps, progress) as advance:
        model = PPO(_Policy, scaled, seed=seed, device="cpu", **settings)
        envs.seed(seed * _ENVIRONMENTS)  # Otherwise, neighbouring seeds would share episodes.

        def on_step(*_: Any) -> bool:
            advance(_ENVIRONMENTS)
            return True

        model.learn(steps, ConvertCallback(on_step))
    record = {
        "format_version": FORMAT_VERSION,
        "student": student,
        "steps": steps,
        "seed": seed,
        "hyperparameters": HYPERPARAMETERS,
        "versions": versions(),
    }
    write_tensors(path, model.policy.mlp_extractor.state_dict(), json.dumps(record))


def load(file: PathLike, student: str) -> RoadNetwork:
    """Read a file that `train` wrote, and refuse one that is for another kind of `student`."""
    path = Path(file).expanduser()
    network = RoadNetwork()
    tensors, notes = read_tensors(path)
    try:
        record = json.loads(notes)
        version = record["format_version"]
        trained_for = record["student"]
        check_version(path, version, FORMAT_VERSION)
        network.load_state_dict(tensors)
    except (json.JSONDecodeError, KeyError, RuntimeError, TypeError):
        raise InputError(
            f"{path} is not a teacher of roads. Give a file from `teachenv demonstrate --train`."
        ) from None
    if trained_for != student:
        raise InputError(f"{path} is for the student {trained_for!r}, not {student!r}.")
    return network


def shipped(student: str) -> list[Path]:
    """Return the file of the teacher `ppo`, and then those of the same training's other seeds."""
    return sorted(FOLDER.glob(f"{student}-seed-*"))


def _learning_rate(share_left: float) -> float:
    first_rate: float = HYPERPARAMETERS["learning_rate"]
    return first_rate * max(share_left, _LEAST_RATE_SHARE)


def _layers(inputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU()]


def _by_road(observation: Tensor) -> Tensor:
    """Rearrange flat observations into (batch, roads, inputs).

    A road's inputs are what all roads share, and then its own reward gap and gradient.
    """
    time, error, gap, gradient = observation.split(list(OBSERVED.values()), dim=1)
    shared = torch.cat([time, error / _SCALE], dim=1)[:, None].expand(-1, ROADS, -1)
    return torch.cat([shared, gap[..., None] / _SCALE, gradient.unflatten(1, (ROADS, -1))], dim=2)
