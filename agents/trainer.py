"""What PPO and DQN share: rounds of whole episodes over a mixture of scenarios."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import set_random_seed
from torch import Tensor

from teachenv.envs.episodes import Episodes
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.actions import PriorityActions
from teachenv.simulation.layout import Layout
from teachenv.training import TrainingSettings

from .hyperparameters import Hyperparameters
from .networks import make_network
from .vec_env import TrainingEnv

_MOST_FLOATS_IN_ROUND = 2**25


class Trainer(ABC):
    """An SB3 algorithm for each scenario, all with one network and one optimiser.

    Each round is seeded from its number, so a checkpoint needs no generator's state.
    """

    def __init__(
        self,
        settings: TrainingSettings,
        hyper: Hyperparameters,
        scenarios: list[Scenario],
        device: str,
        own: type | None = None,
    ) -> None:
        self.settings = settings
        self.hyper = hyper
        self.device = device
        names = {str(each.population.skill_features) for each in scenarios}
        self._is_one_model = len(names) == 1
        self.envs = [self._make_env(scenario, part) for part, scenario in enumerate(scenarios)]
        self.rounds_done = 0
        cycle = sum(map(round_steps, self.envs))
        self.rounds = -(-settings.steps // cycle) * len(self.envs)
        self._seed_round()
        layout = self.envs[0].episodes.layout
        self.network = make_network(own or settings.network, layout, hyper.width).to(device)
        self.trained = torch.nn.ModuleDict({"network": self.network})
        self._add_parts()
        parameters = [each for each in self.trained.parameters() if each.requires_grad]
        self.optimizer = torch.optim.Adam(parameters, eps=1e-5, fused=True)
        self.models = [self._make_model(env) for env in self.envs]
        for model in self.models:
            model.policy.optimizer = self.optimizer
            model.set_logger(Logger(None, []))

    @abstractmethod
    def _add_parts(self) -> None:
        """Put in `trained` any module that the algorithm needs besides the network."""

    @abstractmethod
    def _make_model(self, env: TrainingEnv) -> BaseAlgorithm: ...

    @property
    def progress(self) -> float:
        return self.rounds_done / self.rounds

    @property
    def steps_done(self) -> int:
        return sum(env.episode * round_steps(env) for env in self.envs)

    def learning_rate(self, _: float) -> float:
        return self.hyper.learning_rate * (1 - self.progress)

    def train_round(self) -> dict[str, float]:
        """Returns SB3's training statistics."""
        self._seed_round()
        part = self.rounds_done % len(self.models)
        model = self.models[part]
        steps = round_steps(self.envs[part])
        model.learn(steps, log_interval=10**18, reset_num_timesteps=False)
        self.rounds_done += 1
        return {
            name.removeprefix("train/"): float(value)
            for name, value in model.logger.name_to_value.items()
            if name != "train/n_updates" and name.startswith("train/")
        }

    def state(self) -> dict[str, Tensor]:
        state = {f"trained.{name}": value for name, value in self.trained.state_dict().items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            state |= {f"optimizer.{index}.{name}": value for name, value in moments.items()}
        return state | {"rounds_done": torch.tensor(self.rounds_done)}

    def restore(self, state: dict[str, Tensor]) -> None:
        self.trained.load_state_dict(under("trained", state))
        moments: dict[int, dict[str, Any]] = {}
        for key, value in under("optimizer", state).items():
            index, name = key.split(".")
            moments.setdefault(int(index), {})[name] = value
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        self.rounds_done = int(state["rounds_done"])
        for part, (env, model) in enumerate(zip(self.envs, self.models, strict=True)):
            env.episode = len(range(part, self.rounds_done, len(self.envs)))
            model.num_timesteps = env.episode * round_steps(env)

    def _make_env(self, scenario: Scenario, part: int) -> TrainingEnv:
        settings = self.settings
        episodes = Episodes(scenario, settings.actions, settings.knowledge, "dense")
        steps = min(self.hyper.round_steps, _MOST_FLOATS_IN_ROUND // episodes.layout.size)
        rows = max(2, steps // max(scenario.steps, 1))
        truth = None
        if settings.algo == "ppo" and settings.knowledge == "history":
            truth = Layout(scenario, PriorityActions(scenario), "full", "flat", self._is_one_model)
        return TrainingEnv(episodes, rows, settings.seed, part, truth)

    def _seed_round(self) -> None:
        entropy = np.random.SeedSequence([self.settings.seed, self.rounds_done])
        set_random_seed(int(entropy.generate_state(1)[0]))


def episode_steps(env: TrainingEnv) -> int:
    return max(env.episodes.scenario.steps, 1)


def round_steps(env: TrainingEnv) -> int:
    return env.num_envs * episode_steps(env)


def under(prefix: str, state: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        key.removeprefix(f"{prefix}."): value
        for key, value in state.items()
        if key.startswith(f"{prefix}.")
    }
