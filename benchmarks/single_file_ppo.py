"""PPO with action masks on the native vector environment, in plain PyTorch. Copy it and edit it."""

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
REWARD_SCALE = 10  # A whole episode earns less than 1.


class Agent(nn.Module):
    """From flat observations to a score for each action, and the value of the state."""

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


def masked(scores: torch.Tensor, mask: torch.Tensor) -> Categorical:
    """The penalty is finite, as an absent student has no feasible action."""
    return Categorical(logits=scores.masked_fill(mask == 0, -1e9), validate_args=False)


@torch.no_grad()
def play(agent: Agent, envs: gym.vector.VectorEnv) -> list[torch.Tensor]:
    """One episode in each row. All rows end together, so no step needs a `done` flag."""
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
    *chosen, values, rewards = map(torch.stack, zip(*steps, strict=True))
    advantages = torch.empty_like(values)
    later = 0
    next_value = 0
    for t in reversed(range(len(steps))):  # Generalised advantage estimation, with no discount.
        advantages[t] = later = rewards[t] + next_value - values[t] + GAE_LAMBDA * later
        next_value = values[t]
    return [each.flatten(0, 1) for each in (*chosen, advantages, advantages + values)]


def train(envs: gym.vector.VectorEnv, rounds: int, seed: int = 0) -> Agent:
    torch.manual_seed(seed)
    envs.reset(seed=seed * envs.num_envs)  # Row i gets that seed + i.
    agent = Agent(envs.single_observation_space.shape[0], envs.single_action_space.n)
    optimizer = torch.optim.Adam(agent.parameters())
    for done in range(rounds):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - done / rounds)
        seen, masks, actions, log_chances, advantages, returns = play(agent, envs)
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(seen)).chunk(MINIBATCHES):
                scores, values = agent(seen[rows])
                ratio = (
                    masked(scores, masks[rows]).log_prob(actions[rows]) - log_chances[rows]
                ).exp()
                clipped = ratio.clamp(1 - CLIP, 1 + CLIP)
                gain = torch.min(ratio * advantages[rows], clipped * advantages[rows]).mean()
                optimizer.zero_grad()
                (0.5 * (values - returns[rows]).square().mean() - gain).backward()
                nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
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
