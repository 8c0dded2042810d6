"""This is SB3's DQN, kept to feasible actions in warm-up, exploration, choice and target."""

import copy
from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.utils import polyak_update
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor, nn

from teachenv.support.arrays import Array, Features, Ints

from .hyperparameters import DqnHyperparameters
from .networks import MASKED, Geometry
from .trainer import Trainer, round_steps, section
from .vec_env import Outcome, TrainingEnv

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
        value = value + self.geometry.planned_gain(observation)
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
    """This is SB3's DQN, of which the trainer uses the replay buffer and the update."""

    @torch.no_grad()
    def q_values(self, observations: Features) -> Features:
        q_values: Tensor = self.q_net(torch.from_numpy(observations).to(self.device))
        return q_values.cpu().numpy()


def _explore(q_values: Features, epsilon: float, is_warming_up: bool) -> Ints:
    """Choose each row's action uniformly among its best few, and without exploring among one.

    After the warm-up, most exploration goes to the runners-up: telling those from the best action
    is what the teacher must learn, and a uniform choice seldom tries them.
    """
    rows = len(q_values)
    candidates = (q_values > MASKED / 2).sum(axis=1)  # In the warm-up, all feasible actions.
    coin, draw = np.random.random((2, rows))
    if not is_warming_up:
        explores = coin < epsilon
        explores_uniformly = coin < epsilon * _UNIFORM_SHARE
        most = np.select([explores_uniformly, explores], [candidates, _RUNNERS_UP], default=1)
        candidates = np.minimum(candidates, most)
    best_first = np.argsort(-q_values, axis=1, kind="stable")
    actions: Ints = best_first[np.arange(rows), (draw * candidates).astype(int)]
    return actions


class DqnTrainer(Trainer[MaskedDqn]):
    """This trains with DQN. Each scenario has a replay buffer, which is part of a checkpoint."""

    hyper: DqnHyperparameters

    def _add_modules(self) -> None:
        self.trained["target"] = copy.deepcopy(self.network).requires_grad_(False)

    def _make_model(self, env: TrainingEnv) -> MaskedDqn:
        hyper = self.hyper
        return MaskedDqn(
            MaskedQPolicy,
            env,
            learning_rate=self.learning_rate,
            buffer_size=hyper.buffer_rounds * round_steps(env),
            gamma=hyper.gamma,
            n_steps=hyper.n_steps,
            policy_kwargs={"trained": self.trained, "geometry": Geometry(env.episodes.layout)},
            device=self.device,
        )

    def _learn(self, model: MaskedDqn, env: TrainingEnv) -> None:
        """Step all rows to the end of their episodes, and update the network after each step."""
        hyper = self.hyper
        remaining = max(0.0, 1 - self.progress / _EXPLORATION_SHARE)
        epsilon = hyper.final_epsilon + (1 - hyper.final_epsilon) * remaining
        is_warming_up = env.episode == 0
        assert model.replay_buffer is not None
        observations = env.reset()
        q_values = model.q_values(observations)
        while not env.episodes.ended:
            actions = _explore(q_values, epsilon, is_warming_up)
            outcome = env.act(actions)
            is_over = ~env.is_playing
            next_q_values = model.q_values(outcome.observations)
            rewards = outcome.rewards
            if hyper.subtract_luck:
                future = np.where(is_over, 0, next_q_values.max(axis=1))
                expected = q_values[np.arange(len(actions)), actions]
                rewards = self._without_luck(outcome, rewards + hyper.gamma * future - expected)
            model.replay_buffer.add(
                observations, outcome.observations, actions, rewards, is_over, [{}] * env.num_envs
            )
            polyak_update(
                self.network.parameters(), self.trained["target"].parameters(), hyper.target_rate
            )
            if not is_warming_up:
                model.train(hyper.updates, hyper.batch_size)
            observations = outcome.observations
            q_values = next_q_values
        model.logger.record("train/epsilon", epsilon)

    def _without_luck(self, outcome: Outcome, errors: Array) -> Features:
        """Return a step's rewards, less the part of its errors that is due to the answers' luck."""
        arrays = (errors, outcome.asked, outcome.luck)
        tensors = [torch.from_numpy(array).to(self.device) for array in arrays]
        rewards: Features = outcome.rewards - self.trained["stakes"](*tensors).cpu().numpy()
        return rewards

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
        return [model.replay_buffer for model in self.models if model.replay_buffer is not None]
