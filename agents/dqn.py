"""This is SB3's DQN, kept to feasible actions in warm-up, exploration, choice and target."""

import copy
from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor, nn

from teachenv.support.arrays import Array

from .hyperparameters import DqnHyperparameters
from .networks import MASKED, Geometry
from .trainer import Trainer, round_steps, section
from .vec_env import TrainingEnv

#: Over this share of training, the chance of exploring falls from 1 to `final_epsilon`.
_EXPLORATION_SHARE = 0.2
#: Exploration mostly draws among this many of the best actions.
_RUNNERS_UP = 6
#: The share of exploration that draws among all feasible actions instead.
_UNIFORM_SHARE = 0.1
#: Actions differ by far less than states do, and the optimiser's steps should be in proportion.
_ADVANTAGE_SCALE = 0.1
_BUFFER_ARRAYS = ("observations", "next_observations", "actions", "rewards", "dones")


class MaskedQ(nn.Module):
    """A duelling head turns a network's scores and value into Q-values.

    The best action's Q-value is the value, and infeasible actions get about MASKED, so that no
    maximum ever picks one. That covers the greedy choice and SB3's target alike, since each
    observation holds its own mask.
    """

    def __init__(self, network: nn.Module, geometry: Geometry) -> None:
        super().__init__()
        self.network = network
        self.geometry = geometry

    def forward(self, observation: Tensor) -> Tensor:
        scores, value = self.network(observation, self.geometry)
        scores = torch.where(self.geometry.mask(observation), _ADVANTAGE_SCALE * scores, MASKED)
        q_values: Tensor = value[:, None] + scores - scores.max(dim=1, keepdim=True).values
        return q_values


class MaskedQPolicy(DQNPolicy):
    """SB3's policy for DQN, on the trainer's network and its target copy."""

    def __init__(self, *args: Any, trained: nn.ModuleDict, geometry: Geometry) -> None:
        super().__init__(*args)
        self.q_net = MaskedQ(trained["network"], geometry)  # type: ignore[assignment]
        self.q_net_target = MaskedQ(trained["target"], geometry)  # type: ignore[assignment]

    def _build(self, lr_schedule: Any) -> None:
        """The trainer provides the networks and the optimiser."""

    def _predict(self, obs: Any, deterministic: bool = True) -> Tensor:
        return torch.argmax(self.q_net(obs), dim=1)

    def set_training_mode(self, mode: bool) -> None:
        """No layer behaves differently in training."""


class MaskedDqn(DQN):
    """SB3's DQN, which here explores only among feasible actions."""

    #: The chance of a random action, which the trainer sets for each round.
    epsilon = 1.0

    def _sample_action(
        self, learning_starts: int, action_noise: Any = None, n_envs: int = 1
    ) -> tuple[Array, Array]:
        """Choose each environment's action uniformly among its best few, usually among one.

        After the warm-up, most exploration goes to the runners-up: telling those from the best
        action is what the teacher must learn, and a uniform choice seldom tries them.
        """
        with torch.no_grad():
            q_values = self.q_net(torch.as_tensor(self._last_obs, device=self.device)).cpu().numpy()
        candidates = (q_values > MASKED / 2).sum(axis=1)  # In the warm-up, all feasible actions.
        coin, draw = np.random.random((2, n_envs))
        if self.num_timesteps >= learning_starts:
            explores = coin < self.epsilon
            explores_uniformly = coin < self.epsilon * _UNIFORM_SHARE
            most = np.select([explores_uniformly, explores], [candidates, _RUNNERS_UP], default=1)
            candidates = np.minimum(candidates, most)
        best_first = np.argsort(-q_values, axis=1, kind="stable")
        actions = best_first[np.arange(n_envs), (draw * candidates).astype(int)]
        return actions, actions


class DqnTrainer(Trainer):
    """This trains with DQN. Each scenario has a replay buffer, which is part of a checkpoint."""

    hyper: DqnHyperparameters

    def _add_modules(self) -> None:
        self.trained["target"] = copy.deepcopy(self.network).requires_grad_(False)

    def _make_model(self, env: TrainingEnv) -> MaskedDqn:
        """Return a DQN that warms up for one round, and then learns after every step."""
        hyper = self.hyper
        return MaskedDqn(
            MaskedQPolicy,
            env,
            learning_rate=self.learning_rate,
            buffer_size=hyper.buffer_rounds * round_steps(env),
            learning_starts=round_steps(env),
            batch_size=hyper.batch_size,
            gamma=hyper.gamma,
            n_steps=hyper.n_steps,
            train_freq=1,
            tau=hyper.target_rate,
            target_update_interval=env.num_envs,
            policy_kwargs={"trained": self.trained, "geometry": Geometry(env.episodes.layout)},
            device=self.device,
        )

    def train_round(self) -> dict[str, float]:
        remaining = max(0.0, 1 - self.progress / _EXPLORATION_SHARE)
        epsilon = self.hyper.final_epsilon + (1 - self.hyper.final_epsilon) * remaining
        for model in self.models:
            assert isinstance(model, MaskedDqn)
            model.epsilon = epsilon
        return super().train_round() | {"epsilon": epsilon}

    def state(self) -> dict[str, Tensor]:
        state = super().state()
        for part, buffer in enumerate(self._buffers):
            for name in _BUFFER_ARRAYS:
                filled = getattr(buffer, name)[: buffer.size()]
                state[f"buffer{part}.{name}"] = torch.from_numpy(filled)
            state[f"buffer{part}.position"] = torch.tensor(buffer.pos)
        return state

    def restore(self, state: dict[str, Tensor]) -> None:
        super().restore(state)
        for part, buffer in enumerate(self._buffers):
            stored = section(f"buffer{part}", state)
            filled = len(stored["rewards"])
            for name in _BUFFER_ARRAYS:
                getattr(buffer, name)[:filled] = stored[name].numpy()
            buffer.pos = int(stored["position"])
            buffer.full = filled == buffer.buffer_size

    @property
    def _buffers(self) -> list[ReplayBuffer]:
        return [model.replay_buffer for model in self.models]  # type: ignore[attr-defined]
