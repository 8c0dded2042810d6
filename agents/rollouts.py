"""A rollout is a batch of whole episodes, with the arithmetic of their advantages."""

from typing import NamedTuple

import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor

from teachenv.support.arrays import Features, Flags
from teachenv.support.compiled import kernel

from .vec_env import TrainingEnv


class Rollout(NamedTuple):
    """The steps of whole episodes, one episode after another. Most tensors have a row for each."""

    #: Observations are large, so they stay in the order of play. This has each step's row in them.
    observations: Tensor
    places: Tensor
    actions: Tensor
    #: What the policy that acted made of the step: ln of its action's chance, and its value.
    log_probabilities: Tensor
    values: Tensor
    rewards: Tensor
    #: What was seen of the skills that the step asked about, and the luck of its answer.
    asked: Tensor
    luck: Tensor
    #: Whether the step is the last of its episode.
    is_last: Tensor

    def seen_at(self, steps: Tensor) -> Tensor:
        """Return the observations of the steps with these numbers."""
        return self.observations.index_select(0, self.places[steps])

    def td_errors(self, gamma: float) -> Tensor:
        """Return how much better each step turned out than its value had promised."""
        next_values = torch.where(self.is_last, 0, self.values.roll(-1))
        return self.rewards + gamma * next_values - self.values

    def discounted_sums(self, terms: Tensor, discount: float) -> Tensor:
        """Return, for each step, the sum of the `terms` from there to the end of its episode."""
        sums = _discounted_sums(terms.cpu().numpy(), self.is_last.cpu().numpy(), discount)
        return torch.from_numpy(sums).to(terms.device)


@torch.no_grad()
def play(policy: ActorCriticPolicy, env: TrainingEnv) -> Rollout:
    """Play one whole episode in each row, and leave out the steps after a row's episode is over."""
    device = policy.device
    steps = []
    is_playing = []
    observations = env.reset()
    while not env.episodes.ended:
        is_playing.append(env.is_playing)
        seen = torch.from_numpy(observations).to(device)
        actions, values, log_probabilities = policy(seen)
        observations, *outcome = env.act(actions.cpu().numpy())
        rewards, asked, luck = map(torch.from_numpy, outcome)
        steps.append((seen, actions, log_probabilities, values, rewards, asked, luck))

    row, step = np.nonzero(np.stack(is_playing, axis=1))
    played = torch.from_numpy(step * env.num_envs + row).to(device)
    seen, *columns = (torch.cat(column).to(device) for column in zip(*steps, strict=True))
    is_last = torch.from_numpy(np.diff(row, append=-1) != 0).to(device)
    return Rollout._make([seen, played, *(column[played] for column in columns), is_last])


@kernel
def _discounted_sums(terms: Features, is_last: Flags, discount: float) -> Features:
    sums = terms.copy()
    for step in range(len(terms) - 2, -1, -1):
        if not is_last[step]:
            sums[step] += discount * sums[step + 1]
    return sums
