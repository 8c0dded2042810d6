"""Train TorchRL's DQN with masks on the native vector environment.

It needs `pip install torchrl`.
"""

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.collectors import Collector
from torchrl.data import Categorical, LazyTensorStorage, ReplayBuffer
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, EGreedyModule, QValueActor
from torchrl.objectives import DQNLoss, SoftUpdate

import teachenv

DISCOUNT = 0.5  # The dense reward already looks ahead to the test.
REWARD_SCALE = 10  # A whole episode earns less than 1.
LEARNING_RATE = 2e-3
TARGET_RATE = 0.02
BATCH_SIZE = 256
BUFFER_ROUNDS = 10
UPDATES_PER_ROUND = 50
INFEASIBLE_VALUE = -100


class QNetwork(torch.nn.Module):
    """This network masks its own values, so both the greedy choice and the target are feasible."""

    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.actions = int(actions)
        self.layers = MLP(
            inputs, 1 + self.actions, num_cells=[64, 64], activation_class=torch.nn.ReLU
        )

    def feasible(self, observation: torch.Tensor) -> torch.Tensor:
        return observation[..., -self.actions :] > 0  # A flat observation ends with the mask.

    def forward(self, observation: torch.Tensor) -> torch.Tensor:
        value, advantages = self.layers(observation).split([1, self.actions], dim=-1)
        return (value + advantages).masked_fill(~self.feasible(observation), INFEASIBLE_VALUE)


def train(envs: gym.vector.VectorEnv, rounds: int, seed: int = 0) -> QNetwork:
    """Train a new network for that many rounds, each of one episode in every row."""
    torch.manual_seed(seed)
    network = QNetwork(envs.single_observation_space.shape[0], envs.single_action_space.n)
    env = GymWrapper(envs, categorical_action_encoding=True)
    env.set_seed(seed * envs.num_envs)
    actor = QValueActor(network, in_keys=["observation"], spec=Categorical(network.actions))
    frames = envs.num_envs * envs.scenario.steps
    explore = EGreedyModule(
        env.action_spec, annealing_num_steps=rounds // 2, action_mask_key="mask"
    )
    mask = TensorDictModule(network.feasible, ["observation"], ["mask"])
    policy = TensorDictSequential(actor, mask, explore)

    loss = DQNLoss(actor, action_space="categorical", double_dqn=True)
    loss.make_value_estimator(gamma=DISCOUNT)
    target = SoftUpdate(loss, tau=TARGET_RATE)
    optimizer = torch.optim.Adam(loss.parameters())
    buffer = ReplayBuffer(storage=LazyTensorStorage(BUFFER_ROUNDS * frames), batch_size=BATCH_SIZE)
    collector = Collector(
        env,
        policy,
        frames_per_batch=frames,
        total_frames=rounds * frames,
        auto_register_policy_transforms=False,
    )

    for done, steps in enumerate(collector):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - done / rounds)
        steps["next", "reward"] = REWARD_SCALE * steps["next", "reward"].float()
        buffer.extend(steps.reshape(-1))
        for _ in range(UPDATES_PER_ROUND):
            optimizer.zero_grad()
            loss(buffer.sample())["loss"].backward()
            optimizer.step()
            target.step()
        explore.step()
    return network


if __name__ == "__main__":
    envs = gym.make_vec("MultiSkillReview-v0", num_envs=256, autoreset_mode="Disabled")
    teachers = {
        "random": "random",
        "greedy-per-cost": "greedy-per-cost",
        "trained": teachenv.as_teacher(train(envs, 100), knowledge="full"),
    }
    print(teachenv.evaluate(teachers, runs=1000, students=1, baseline="greedy-per-cost"))
