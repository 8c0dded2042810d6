"""PPO's policies turn a network's scores into chances of actions, in the form that SB3 expects."""

from typing import Any

import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor, nn

from .networks import LOGIT_GAIN, MASKED, Geometry
from .vec_env import TrainingEnv

#: Mean priorities stay below this, since clipping at the edge of the Box would make ties.
_LARGEST_MEAN_PRIORITY = 0.8


class _OnTrainersNetwork(ActorCriticPolicy):
    """This SB3 policy uses the trainer's network instead of building one."""

    def __init__(self, *args: Any, trained: nn.ModuleDict, env: TrainingEnv, **kwargs: Any):
        super().__init__(*args, **kwargs)
        self.trained = trained
        self.geometry = Geometry(env.episodes.layout)
        self.true_geometry = Geometry(env.truth) if env.truth else None

    def _build(self, lr_schedule: Any) -> None:
        """The trainer provides the network and the optimiser."""

    def _outputs(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        """Return the scores and the values, which are the critic's if there is one."""
        scores, value = self.trained["network"](obs, self.geometry)
        if self.true_geometry:
            truth = obs[:, self.geometry.layout.size :]
            return scores, self.trained["critic"](truth, self.true_geometry)[1]
        # What is learned of the value is only how far it lies from the outlook's own estimate.
        return scores, value + self.geometry.planned_gain(obs)


class MaskedPolicy(_OnTrainersNetwork):
    """The policy for discrete actions is a softmax over the scores of the feasible ones.

    It reads the mask from the observation, and is lighter than SB3's masked distribution.
    Probabilities come from `softmax`, because `exp` is slow on masked logits.
    """

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        log_p, value = self._log_probabilities(obs)
        cumulative = log_p.softmax(dim=1).cumsum(dim=1)
        # The draw is above 0, so that an action of zero probability is never the first to reach it.
        draw = (1 - torch.rand_like(value)[:, None]) * cumulative[:, -1:]
        actions = torch.searchsorted(cumulative, draw)
        return actions[:, 0], value, log_p.gather(1, actions)[:, 0]

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        log_p, value = self._log_probabilities(obs)
        entropy = -(log_p.softmax(dim=1) * log_p).sum(dim=1)
        return value, log_p.gather(1, actions[:, None])[:, 0], entropy

    def _log_probabilities(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        scores, value = self._outputs(obs)
        logits = torch.where(self.geometry.mask(obs), LOGIT_GAIN * scores, MASKED)
        return logits.log_softmax(dim=1), value


class PriorityPolicy(_OnTrainersNetwork):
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
