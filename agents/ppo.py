"""This is proximal policy optimisation (Schulman and others, 2017), on whole episodes.

It is SB3's PPO with a collection and an update of its own. Equations are numbered as in the paper.
"""

import math
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from torch import Tensor, nn

from .hyperparameters import PpoHyperparameters
from .networks import make_network
from .policies import MaskedPolicy, PriorityPolicy
from .rollouts import Rollout, play
from .trainer import Trainer, descend
from .vec_env import TrainingEnv

#: A step gains nothing from moving its action's chance by more than this share of it.
_CLIP_RANGE = 0.2
_INITIAL_LOG_SD = -1.5


class WholeEpisodePpo(PPO):
    """This PPO plays a whole episode in each row of its environment, and then learns from them."""

    env: TrainingEnv

    def __init__(self, env: TrainingEnv, trainer: "PpoTrainer") -> None:
        is_priority = env.episodes.actions.kind == "priority"
        super().__init__(
            PriorityPolicy if is_priority else MaskedPolicy,
            env,
            n_steps=1,  # SB3's buffer, whose length is fixed, goes unused.
            batch_size=env.num_envs,
            policy_kwargs={"trained": trainer.trained, "env": env},
            device=trainer.device,
        )
        self._hyper = trainer.hyper
        self._trained = trainer.trained

    def collect_rollouts(self, *_: Any, **__: Any) -> bool:
        self._rollout = play(self.policy, self.env)
        return True

    def train(self) -> None:
        """Make `epochs` passes over the latest episodes, each in shuffled minibatches."""
        hyper = self._hyper
        rollout = self._rollout
        errors = rollout.td_errors(hyper.gamma)  # Equation 12.
        if hyper.subtract_luck:
            errors -= self._trained["stakes"](errors, rollout.asked, rollout.luck)
        advantages = rollout.discounted_sums(errors, hyper.gamma * hyper.gae_lambda)  # Equation 11.
        returns = rollout.values + advantages

        steps = len(advantages)
        size = _minibatch_size(steps, hyper.minibatches)
        measured = []
        for _ in range(hyper.epochs):
            order = torch.from_numpy(np.random.permutation(steps)).to(self.device)
            for batch in order.split(size):
                loss, terms = self._loss(rollout, batch, advantages[batch], returns[batch])
                descend(self.policy.optimizer, loss)
                measured.append(terms)
        self._record(measured, advantages, returns)

    def _loss(
        self, rollout: Rollout, batch: Tensor, advantages: Tensor, returns: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Return the loss on the steps numbered in `batch`, and its terms by name."""
        values, log_probabilities, entropies = self.policy.evaluate_actions(
            rollout.seen_at(batch), rollout.actions[batch]
        )
        assert entropies is not None
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        ratio = (log_probabilities - rollout.log_probabilities[batch]).exp()
        clipped = ratio.clamp(1 - _CLIP_RANGE, 1 + _CLIP_RANGE)
        surrogate = torch.min(ratio * advantages, clipped * advantages).mean()  # Equation 7.
        value_loss = nn.functional.mse_loss(values, returns)
        entropy = entropies.mean()
        # This is equation 9 with its sign changed.
        loss = self._hyper.value_weight * value_loss - surrogate - self.ent_coef * entropy
        terms = {
            "loss": loss,
            "surrogate": surrogate,
            "value_loss": value_loss,
            "entropy": entropy,
            "ratio": ratio,
        }
        return loss, {name: term.detach().reshape(-1) for name, term in terms.items()}

    def _record(
        self, measured: list[dict[str, Tensor]], advantages: Tensor, returns: Tensor
    ) -> None:
        """Log the statistics of an update, under the names that SB3 gives them."""
        terms = {name: torch.cat([each[name] for each in measured]) for name in measured[0]}
        ratio = terms["ratio"]
        statistics: dict[str, Tensor | float] = {
            "entropy_loss": -terms["entropy"].mean(),
            "policy_gradient_loss": -terms["surrogate"].mean(),
            "value_loss": terms["value_loss"].mean(),
            "approx_kl": (ratio - 1 - ratio.log()).mean(),
            "clip_fraction": ((ratio - 1).abs() > _CLIP_RANGE).float().mean(),
            "loss": terms["loss"].mean(),
            "explained_variance": 1 - advantages.var() / returns.var(),
            "clip_range": _CLIP_RANGE,
        }
        for name, value in statistics.items():
            self.logger.record(f"train/{name}", float(value))


class PpoTrainer(Trainer[WholeEpisodePpo]):
    """This trains with PPO. A round of episodes is one rollout."""

    hyper: PpoHyperparameters

    def _add_modules(self) -> None:
        env = self.envs[0]
        # Most of a true return is decided by what a history teacher cannot see. A critic that sees
        # it removes that noise from the advantages. Only the actor is kept.
        if env.truth:
            kind = "mlp" if self.settings.network == "mlp" else "shared"
            self.trained["critic"] = make_network(kind, env.truth, self.hyper)
        if self.settings.actions == "priority":
            log_sd = nn.Parameter(torch.tensor(_INITIAL_LOG_SD))
            self.trained["noise"] = nn.ParameterDict({"log_sd": log_sd})

    def _make_model(self, env: TrainingEnv) -> WholeEpisodePpo:
        return WholeEpisodePpo(env, self)

    def _learn(self, model: WholeEpisodePpo, env: TrainingEnv) -> None:
        share = 1 - (1 - self.hyper.final_entropy_share) * self.progress
        model.ent_coef = share * self.hyper.entropy
        model.logger.record("train/learning_rate", self.learning_rate())
        model.collect_rollouts()
        model.train()


def _minibatch_size(steps: int, minibatches: int) -> int:
    """Return a size that splits a round into about that many minibatches.

    It never leaves a last minibatch of one step, whose advantage cannot be normalised.
    """
    size = max(2, math.ceil(steps / minibatches))
    while steps % size == 1:
        size += 1
    return size
