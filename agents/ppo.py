"""PPO is sb3-contrib's MaskablePPO for discrete actions, and SB3's PPO for priorities."""

import math
import warnings
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor, nn

from .hyperparameters import PpoHyperparameters
from .networks import LOGIT_GAIN, MASKED, Geometry, make_network
from .trainer import Trainer, episode_steps, round_steps
from .vec_env import TrainingEnv

#: Mean priorities stay below this, since clipping at the edge of the Box would make ties.
_LARGEST_MEAN_PRIORITY = 0.8
_INITIAL_LOG_SD = -1.5


class _OnTrainersNetwork:
    """This mixin makes an SB3 policy use the trainer's network instead of building one."""

    def __init__(self, *args: Any, trained: nn.ModuleDict, env: TrainingEnv, **kwargs: Any):
        super().__init__(*args, **kwargs)
        self.trained = trained
        self.geometry = Geometry(env.episodes.layout)
        self.true_geometry = Geometry(env.truth) if env.truth else None

    def _build(self, lr_schedule: Any) -> None:
        """The trainer provides the network and the optimiser."""

    def _outputs(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        """Return the scores and a column of values, which are the critic's if there is one."""
        scores, value = self.trained["network"](obs, self.geometry)
        if self.true_geometry:
            truth = obs[:, self.geometry.layout.size :]
            _, value = self.trained["critic"](truth, self.true_geometry)
        return scores, value[:, None]

    def predict_values(self, obs: Any) -> Tensor:
        return self._outputs(obs)[1]


class MaskedPolicy(_OnTrainersNetwork, MaskableActorCriticPolicy):
    """The policy for discrete actions is a softmax over the scores of the feasible ones.

    It reads the mask from the observation, and is lighter than SB3's masked distribution.
    Probabilities come from `softmax`, because `exp` is slow on masked logits.
    """

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_p, value = self._log_probabilities(obs)
        cumulative = log_p.softmax(dim=1).cumsum(dim=1)
        # The draw is above 0, so that an action of zero probability is never the first to reach it.
        draw = (1 - torch.rand_like(value)) * cumulative[:, -1:]
        actions = torch.searchsorted(cumulative, draw)
        return actions[:, 0], value, log_p.gather(1, actions)[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_p, value = self._log_probabilities(obs)
        entropy = -(log_p.softmax(dim=1) * log_p).sum(dim=1)
        return value, log_p.gather(1, actions[:, None])[:, 0], entropy

    def _log_probabilities(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        scores, value = self._outputs(obs)
        logits = torch.where(self.geometry.mask(obs), LOGIT_GAIN * scores, MASKED)
        return logits.log_softmax(dim=1), value


class PriorityPolicy(_OnTrainersNetwork, ActorCriticPolicy):
    """The policy for priorities adds Gaussian noise to each skill's score.

    An infeasible skill's priority has no effect, so it counts in neither probability nor entropy.
    """

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        normal, value = self._normal(obs)
        actions = normal.sample()
        return actions, value, self._sum_over_feasible(obs, normal.log_prob(actions))

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        normal, value = self._normal(obs)
        log_p = normal.log_prob(actions)
        entropy = normal.entropy()
        return value, self._sum_over_feasible(obs, log_p), self._sum_over_feasible(obs, entropy)

    def _normal(self, obs: Tensor) -> tuple[torch.distributions.Normal, Tensor]:
        scores, value = self._outputs(obs)
        log_sd = self.trained["noise"].get_parameter("log_sd")
        means = _LARGEST_MEAN_PRIORITY * scores.tanh()
        return torch.distributions.Normal(means, log_sd.exp()), value

    def _sum_over_feasible(self, obs: Tensor, terms: Tensor) -> Tensor:
        return (terms * self.geometry.mask(obs)).sum(dim=1)


class PpoTrainer(Trainer):
    """This trains with PPO. A round of episodes is one rollout."""

    hyper: PpoHyperparameters

    def _add_modules(self) -> None:
        # Most of a return is decided by what a history teacher cannot see. A critic that sees it
        # removes that noise from the advantages. Only the actor is kept.
        if truth := self.envs[0].truth:
            kind = "mlp" if self.settings.network == "mlp" else "shared"
            critic = make_network(kind, truth, self.hyper.width)
            self.trained["critic"] = critic.to(self.device)
        if self.settings.actions == "priority":
            log_sd = nn.Parameter(torch.tensor(_INITIAL_LOG_SD, device=self.device))
            self.trained["noise"] = nn.ParameterDict({"log_sd": log_sd})

    def _make_model(self, env: TrainingEnv) -> PPO | MaskablePPO:
        """Return a PPO whose rollout is one whole episode in each row of the environment."""
        hyper = self.hyper
        arguments: dict[str, Any] = {
            "learning_rate": self.learning_rate,
            "n_steps": episode_steps(env),
            "batch_size": _minibatch_size(round_steps(env), hyper.minibatches),
            "n_epochs": hyper.epochs,
            "gamma": hyper.gamma,
            "gae_lambda": hyper.gae_lambda,
            "ent_coef": hyper.entropy,
            "policy_kwargs": {"trained": self.trained, "env": env},
            "device": self.device,
        }
        if self.settings.actions != "priority":
            return MaskablePPO(MaskedPolicy, env, **arguments)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "You have specified a mini-batch size")
            return PPO(PriorityPolicy, env, **arguments)


def _minibatch_size(steps: int, minibatches: int) -> int:
    """Return a size that splits a round into about that many minibatches.

    It never leaves a last minibatch of one step, whose advantage cannot be normalised.
    """
    size = max(2, math.ceil(steps / minibatches))
    while steps % size == 1:
        size += 1
    return size
