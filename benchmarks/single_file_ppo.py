"""This is PPO with action masks on the native vector environment, in plain PyTorch.

Copy it and edit it.
"""

from typing import NamedTuple

import gymnasium as gym
import torch
from torch import nn
from torch.distributions import Categorical

import teachenv

EPOCHS = 3
MINIBATCHES = 8
CLIP = 0.2
GAE_LAMBDA = 0.8
LEARNING_RATE = 2e-3
VALUE_WEIGHT = 0.5
MAX_GRADIENT_NORM = 0.5
REWARD_SCALE = 10  # A whole episode earns less than 1.


class Agent(nn.Module):
    """The agent maps flat observations to a score for each action, and the state's value."""

    def __init__(self, inputs: int, actions: int, width: int = 64) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(inputs, width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, actions + 1),
        )

    def forward(self, observation: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        outputs = self.layers(observation)
        return outputs[..., 1:], outputs[..., 0]


class Rollout(NamedTuple):
    """The steps of one round of episodes, each in a row of every tensor."""

    observations: torch.Tensor
    masks: torch.Tensor
    actions: torch.Tensor
    log_chances: torch.Tensor
    advantages: torch.Tensor
    returns: torch.Tensor


def masked(scores: torch.Tensor, mask: torch.Tensor) -> Categorical:
    """Return the policy over feasible actions. The penalty is finite, as there may be none."""
    return Categorical(logits=scores.masked_fill(mask == 0, -1e9), validate_args=False)


def estimate_advantages(rewards: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    """Apply generalised advantage estimation, with no discount, to arrays of (steps, episodes)."""
    advantages = torch.empty_like(values)
    next_advantage = 0
    next_value = 0
    for t in reversed(range(len(rewards))):
        td_error = rewards[t] + next_value - values[t]
        advantages[t] = td_error + GAE_LAMBDA * next_advantage
        next_advantage = advantages[t]
        next_value = values[t]
    return advantages


@torch.no_grad()
def play(agent: Agent, envs: gym.vector.VectorEnv) -> Rollout:
    """Play one episode in each row. All rows end together, so no step needs a `done` flag."""
    steps = []
    observation, info = envs.reset()
    ended = False
    while not ended:
        seen = torch.from_numpy(observation)
        mask = torch.from_numpy(info["action_mask"])
        scores, value = agent(seen)
        policy = masked(scores, mask)
        action = policy.sample()
        observation, reward, terminated, _, info = envs.step(action.numpy())
        reward = REWARD_SCALE * torch.from_numpy(reward).float()
        ended = terminated.all()
        steps.append((seen, mask, action, policy.log_prob(action), value, reward))
    stacked = map(torch.stack, zip(*steps, strict=True))
    observations, masks, actions, log_chances, values, rewards = stacked
    advantages = estimate_advantages(rewards, values)
    returns = advantages + values
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    columns = (observations, masks, actions, log_chances, advantages, returns)
    return Rollout(*(column.flatten(0, 1) for column in columns))


def loss(agent: Agent, batch: Rollout) -> torch.Tensor:
    """Return the value's squared error, minus PPO's clipped objective."""
    scores, values = agent(batch.observations)
    log_chances = masked(scores, batch.masks).log_prob(batch.actions)
    ratio = (log_chances - batch.log_chances).exp()
    clipped = ratio.clamp(1 - CLIP, 1 + CLIP)
    objective = torch.min(ratio * batch.advantages, clipped * batch.advantages).mean()
    value_error = (values - batch.returns).square().mean()
    return VALUE_WEIGHT * value_error - objective


def train(envs: gym.vector.VectorEnv, rounds: int, seed: int = 0) -> Agent:
    """Train a new agent for that many rounds, each of one episode in every row."""
    torch.manual_seed(seed)
    envs.reset(seed=seed * envs.num_envs)  # Row i gets that seed + i.
    agent = Agent(envs.single_observation_space.shape[0], envs.single_action_space.n)
    optimizer = torch.optim.Adam(agent.parameters())
    for done in range(rounds):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - done / rounds)
        rollout = play(agent, envs)
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(rollout.actions)).chunk(MINIBATCHES):
                batch = Rollout(*(column[rows] for column in rollout))
                optimizer.zero_grad()
                loss(agent, batch).backward()
                nn.utils.clip_grad_norm_(agent.parameters(), MAX_GRADIENT_NORM)
                optimizer.step()
    return agent


if __name__ == "__main__":
    envs = gym.make_vec("MultiSkillReview-v0", num_envs=256)
    teachers = {
        "random": "random",
        "greedy-per-cost": "greedy-per-cost",
        "untrained": teachenv.as_teacher(train(envs, 0), knowledge="full", sample=True),
        "trained": teachenv.as_teacher(train(envs, 200), knowledge="full"),
    }
    print(teachenv.evaluate(teachers, runs=1000, students=1, baseline="greedy-per-cost"))
