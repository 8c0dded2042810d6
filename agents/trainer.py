"""PPO and DQN both train in rounds, which visit the scenarios of a mixture in turn.

A round is one whole episode in each row of a scenario's environment. That scenario's number in the
mixture is called its part.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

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
from .luck import Stakes
from .networks import Geometry, ignore_size, make_network, standardise
from .soap import Soap
from .vec_env import TrainingEnv

#: A round is shortened if its observations would hold more numbers than this.
_MOST_FLOATS_IN_ROUND = 2**25
#: A longer gradient is cut to this length.
_LONGEST_GRADIENT = 0.5
_Model = TypeVar("_Model", bound=BaseAlgorithm)


class Trainer(ABC, Generic[_Model]):
    """A trainer has an SB3 algorithm for each scenario, all with one network and one optimiser.

    Each round is seeded from its number, so a checkpoint needs no generator's state.

    Args:
        settings, hyper: what to train, and the algorithm's hyperparameters.
        scenarios: the mixture to train on.
        device: where torch runs.
        user_class: the network's class, if it is a user's.
    """

    def __init__(
        self,
        settings: TrainingSettings,
        hyper: Hyperparameters,
        scenarios: list[Scenario],
        device: str,
        user_class: type | None = None,
    ) -> None:
        self.settings = settings
        self.hyper = hyper
        self.device = device
        self.rounds_done = 0
        # A critic can be shown the students' parameters only if all scenarios have the same ones.
        parameter_names = {str(scenario.population.skill_features) for scenario in scenarios}
        self._critic_sees_parameters = len(parameter_names) == 1
        self.envs = [self._make_env(scenario, part) for part, scenario in enumerate(scenarios)]
        steps_in_cycle = sum(map(round_steps, self.envs))
        #: The number of rounds to train. Every scenario gets equally many.
        self.rounds = math.ceil(settings.steps / steps_in_cycle) * len(self.envs)

        self._seed_round()
        layout = self.envs[0].episodes.layout
        self.network = make_network(user_class or settings.network, layout, hyper)
        standardise(self.network, _samples(self.envs))
        if settings.mix_only:
            ignore_size(self.network, layout)
        #: Every module that a checkpoint holds. Only the network is kept in the end.
        self.trained = torch.nn.ModuleDict({"network": self.network})
        self._add_modules()
        if hyper.subtract_luck:
            self.trained["stakes"] = Stakes(scenarios, layout)
        self.trained.to(device)
        parameters = [tensor for tensor in self.trained.parameters() if tensor.requires_grad]
        self.optimizer = (
            Soap(parameters) if hyper.soap else torch.optim.Adam(parameters, eps=1e-5, fused=True)
        )
        self.models = [self._make_model(env) for env in self.envs]
        for model in self.models:
            model.policy.optimizer = self.optimizer
            model.set_logger(Logger(None, []))

    @abstractmethod
    def _add_modules(self) -> None:
        """Put in `trained` any module that the algorithm needs besides the network."""

    @abstractmethod
    def _make_model(self, env: TrainingEnv) -> _Model:
        """Return the SB3 algorithm that trains the modules in `trained` on one environment."""

    @abstractmethod
    def _learn(self, model: _Model, env: TrainingEnv) -> None:
        """Play one round and learn from it, and log its statistics in the model's logger."""

    @property
    def progress(self) -> float:
        """The share of the rounds that are done."""
        return self.rounds_done / self.rounds

    @property
    def steps_done(self) -> int:
        return sum(env.episode * round_steps(env) for env in self.envs)

    def learning_rate(self, _: float = 0) -> float:
        """Return the present rate. SB3 passes its progress, but knows only of a single round."""
        return self.hyper.learning_rate * (1 - self.progress)

    def train_round(self) -> dict[str, float]:
        """Train one round on the scenario whose turn it is, and return SB3's statistics of it."""
        self._seed_round()
        part = self.rounds_done % len(self.models)
        model = self.models[part]
        for group in self.optimizer.param_groups:
            group["lr"] = self.learning_rate()
        self._learn(model, self.envs[part])
        self.rounds_done += 1
        return {
            name.removeprefix("train/"): float(value)
            for name, value in model.logger.name_to_value.items()
            if name != "train/n_updates" and name.startswith("train/")
        }

    def state(self) -> dict[str, Tensor]:
        """Return all that `restore` needs to go on exactly from here."""
        state = {f"trained.{name}": value for name, value in self.trained.state_dict().items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            state |= {f"optimizer.{index}.{name}": value for name, value in moments.items()}
        return state | {"rounds_done": torch.tensor(self.rounds_done)}

    def restore(self, state: dict[str, Tensor]) -> None:
        """Go back to a `state` of a trainer with the same settings."""
        if "trained.stakes.0.weight" in state:
            state = self._with_fresh_stakes(state)
        self.trained.load_state_dict(section("trained", state))
        moments: dict[int, dict[str, Any]] = {}
        for key, value in section("optimizer", state).items():
            index, name = key.split(".")
            moments.setdefault(int(index), {})[name] = value
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        self.rounds_done = int(state["rounds_done"])
        for part, env in enumerate(self.envs):
            rounds_of_this_part = range(part, self.rounds_done, len(self.envs))
            env.episode = len(rounds_of_this_part)

    def _with_fresh_stakes(self, state: dict[str, Tensor]) -> dict[str, Tensor]:
        """Migrate a checkpoint whose stakes are a network, which came last in the optimiser."""
        first = len(self.optimizer.param_groups[0]["params"])
        of_network = ("trained.stakes.", *(f"optimizer.{first + index}." for index in range(4)))
        kept = {key: value for key, value in state.items() if not key.startswith(of_network)}
        return kept | self.trained["stakes"].state_dict(prefix="trained.stakes.")

    def _make_env(self, scenario: Scenario, part: int) -> TrainingEnv:
        """Make a scenario's environment, with as many rows as fill a round."""
        settings = self.settings
        episodes = Episodes(
            scenario, settings.actions, settings.knowledge, settings.reward, settings.observations
        )
        steps = min(self.hyper.round_steps, _MOST_FLOATS_IN_ROUND // episodes.layout.size)
        rows = max(2, steps // max(scenario.steps, 1))
        truth = None
        pays_for_what_is_hidden = settings.knowledge == "history" and settings.reward == "dense"
        if settings.algo == "ppo" and pays_for_what_is_hidden:
            # The critic scores no actions, so its layout has the kind that costs least.
            actions = PriorityActions(scenario)
            truth = Layout(scenario, actions, "full", with_parameters=self._critic_sees_parameters)
        return TrainingEnv(episodes, rows, settings.seed, part, truth)

    def _seed_round(self) -> None:
        entropy = np.random.SeedSequence([self.settings.seed, self.rounds_done])
        set_random_seed(int(entropy.generate_state(1)[0]))


def _samples(envs: list[TrainingEnv]) -> Iterator[tuple[Tensor, Geometry]]:
    for env in envs:
        yield torch.from_numpy(env.sample()), Geometry(env.episodes.layout)


def descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    """Take one step of the optimiser, which moves only the weights that `loss` depends on."""
    optimizer.zero_grad()
    loss.backward()
    weights = optimizer.param_groups[0]["params"]
    torch.nn.utils.clip_grad_norm_(weights, _LONGEST_GRADIENT, foreach=True)
    optimizer.step()


def episode_steps(env: TrainingEnv) -> int:
    """Return the length of an episode. Even a course without reviews takes one step."""
    return max(env.episodes.scenario.steps, 1)


def round_steps(env: TrainingEnv) -> int:
    return env.num_envs * episode_steps(env)


def section(prefix: str, state: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return the entries of `state` whose keys are `prefix`.NAME, each under its NAME alone."""
    return {
        key.removeprefix(f"{prefix}."): value
        for key, value in state.items()
        if key.startswith(f"{prefix}.")
    }
