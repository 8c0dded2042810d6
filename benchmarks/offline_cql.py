"""Record a dataset, train TorchRL's CQL on it, and set off-policy estimates beside the truth.

Needs the `offline` extra and `pip install torchrl`.
"""

import os
import tempfile

import gymnasium as gym
import numpy as np
import torch
from common import print_markdown
from tensordict import TensorDict
from torchrl.data import Categorical
from torchrl.modules import QValueActor
from torchrl.objectives import DiscreteCQLLoss, SoftUpdate
from torchrl_dqn import DISCOUNT, REWARD_SCALE, QNetwork

import teachenv

ID = "MultiSkillReview-v0"
COURSE = {"skills": 5}
EPISODES = 2000
EPSILON = 0.5
UPDATES = 3000
CONSERVATISM = 0.02


def transitions(dataset) -> TensorDict:
    """(episodes, steps). TorchRL 0.15's own MinariExperienceReplay gives only zeros."""
    episodes = [
        {
            "observation": episode.observations[:-1],
            "action": episode.actions,
            "probability": episode.infos["action_probability"][:-1],
            ("next", "observation"): episode.observations[1:],
            ("next", "reward"): episode.rewards[:, None].astype(np.float32),
            ("next", "done"): episode.terminations[:, None],
        }
        for episode in dataset.iterate_episodes()
    ]
    columns = {key: np.stack([episode[key] for episode in episodes]) for key in episodes[0]}
    return TensorDict(columns, batch_size=columns["action"].shape)


def train(dataset) -> QNetwork:
    torch.manual_seed(0)
    buffer = transitions(dataset).reshape(-1)
    buffer["next", "reward"] *= REWARD_SCALE
    network = QNetwork(dataset.observation_space.shape[0], dataset.action_space.n)
    actor = QValueActor(network, in_keys=["observation"], spec=Categorical(network.actions))
    loss = DiscreteCQLLoss(actor, action_space="categorical")
    loss.make_value_estimator(gamma=DISCOUNT)
    target = SoftUpdate(loss, tau=0.02)
    optimizer = torch.optim.Adam(loss.parameters())
    for done in range(UPDATES):
        optimizer.param_groups[0]["lr"] = 2e-3 * (1 - done / UPDATES)
        losses = loss(buffer[torch.randint(len(buffer), (256,))])
        optimizer.zero_grad()
        (losses["loss_qvalue"] + CONSERVATISM * losses["loss_cql"]).backward()
        optimizer.step()
        target.step()
    return network


@torch.no_grad()
def chances(network: QNetwork, seen: torch.Tensor, epsilon: float) -> torch.Tensor:
    """Of each action, for the epsilon-greedy policy of the network."""
    best = torch.nn.functional.one_hot(network(seen).argmax(-1), network.actions)
    feasible = network.feasible(seen).double()
    return (1 - epsilon) * best + epsilon * feasible / feasible.sum(-1, keepdim=True)


def true_returns(network: QNetwork, epsilon: float, episodes: int = 20_000) -> np.ndarray:
    envs = gym.make_vec(ID, episodes, scenario=COURSE)
    observations = envs.reset(seed=10**6)[0]
    returns = np.zeros(episodes)
    for _ in range(envs.scenario.steps):
        actions = chances(network, torch.from_numpy(observations), epsilon).multinomial(1)[:, 0]
        observations, rewards, *_ = envs.step(actions.numpy())
        returns += rewards
    return returns


def per_decision(weights: np.ndarray, rewards: np.ndarray) -> float:
    """Both are (episodes, steps). A weight is the product of the ratios up to its step."""
    return (weights * rewards).mean(axis=0).sum()


def weighted_per_decision(weights: np.ndarray, rewards: np.ndarray) -> float:
    return ((weights * rewards).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)).sum()


def with_interval(estimator, *columns: np.ndarray) -> str:
    """A 95% percentile bootstrap over episodes."""
    rng = np.random.default_rng(0)
    count = len(columns[0])
    samples = (rng.integers(count, size=count) for _ in range(2000))
    estimates = [estimator(*(column[rows] for column in columns)) for rows in samples]
    low, high = np.quantile(estimates, [0.025, 0.975])
    return f"{estimator(*columns):.3f} ({low:.3f} to {high:.3f})"


def compare_estimates(network: QNetwork, dataset) -> None:
    steps = transitions(dataset)
    rows = []
    rewards = steps["next", "reward"][..., 0].numpy()
    for epsilon in (0.5, 0.25, 0.0):
        target = chances(network, steps["observation"], epsilon).gather(
            2, steps["action"][..., None]
        )
        weights = (target[..., 0] / steps["probability"]).cumprod(1).numpy()
        last = weights[:, -1]
        rows.append(
            {
                "epsilon": epsilon,
                "simulator": with_interval(np.mean, true_returns(network, epsilon)),
                "per-decision": with_interval(per_decision, weights, rewards),
                "weighted per-decision": with_interval(weighted_per_decision, weights, rewards),
                "effective episodes": f"{last.sum() ** 2 / max((last**2).sum(), 1e-300):.1f}",
            }
        )
    print_markdown("The return of the trained network, with a chance of a random action", rows)
    print("\nThe recorded teacher's return:", with_interval(np.mean, rewards.sum(axis=1)))


def main(seed: int = 0) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MINARI_DATASETS_PATH"] = folder
        env = gym.make(ID, scenario=COURSE)
        options = {"episodes": EPISODES, "epsilon": EPSILON}
        training, held_out = (
            teachenv.record_dataset(name, "greedy-multi", env, seed=seed + first, **options)
            for name, first in (("training-v0", 0), ("held-out-v0", EPISODES))
        )
        network = train(training)
        teachers = {name: name for name in ("random", "greedy-multi", "greedy-per-cost")}
        teachers["trained"] = teachenv.as_teacher(network, knowledge="full")
        options = {"runs": 1000, "students": 1, "seed": seed, "baseline": "greedy-per-cost"}
        print(teachenv.evaluate(teachers, COURSE, **options))
        compare_estimates(network, held_out)


if __name__ == "__main__":
    main()
