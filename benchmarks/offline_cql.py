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
from torchrl_dqn import BATCH_SIZE, DISCOUNT, LEARNING_RATE, REWARD_SCALE, TARGET_RATE, QNetwork

import teachenv

ID = "MultiSkillReview-v0"
COURSE = {"skills": 5}
EPISODES = 2000
#: The recorded teacher's chance of a random action.
EPSILON = 0.5
UPDATES = 3000
#: The weight of CQL's penalty on actions that the dataset does not hold.
CONSERVATISM = 0.02
BOOTSTRAP_SAMPLES = 2000
#: This keeps a division defined where every importance weight is 0.
TINY = 1e-300


def transitions(dataset) -> TensorDict:
    """Return a Minari dataset's transitions, with a batch size of (episodes, steps).

    TorchRL 0.15's own MinariExperienceReplay gives only zeros.
    """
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
    """Train a Q-network on the dataset alone, by conservative Q-learning."""
    torch.manual_seed(0)
    buffer = transitions(dataset).reshape(-1)
    buffer["next", "reward"] *= REWARD_SCALE
    network = QNetwork(dataset.observation_space.shape[0], dataset.action_space.n)
    actor = QValueActor(network, in_keys=["observation"], spec=Categorical(network.actions))
    loss = DiscreteCQLLoss(actor, action_space="categorical")
    loss.make_value_estimator(gamma=DISCOUNT)
    target = SoftUpdate(loss, tau=TARGET_RATE)
    optimizer = torch.optim.Adam(loss.parameters())
    for done in range(UPDATES):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - done / UPDATES)
        rows = torch.randint(len(buffer), (BATCH_SIZE,))
        losses = loss(buffer[rows])
        optimizer.zero_grad()
        (losses["loss_qvalue"] + CONSERVATISM * losses["loss_cql"]).backward()
        optimizer.step()
        target.step()
    return network


@torch.no_grad()
def chances(network: QNetwork, observations: torch.Tensor, epsilon: float) -> torch.Tensor:
    """Return the chance of each action under the network's epsilon-greedy policy."""
    best = torch.nn.functional.one_hot(network(observations).argmax(-1), network.actions)
    feasible = network.feasible(observations).double()
    return (1 - epsilon) * best + epsilon * feasible / feasible.sum(-1, keepdim=True)


def true_returns(network: QNetwork, epsilon: float, episodes: int = 20_000) -> np.ndarray:
    """Return that policy's return in each of many fresh episodes of the simulator."""
    envs = gym.make_vec(ID, episodes, scenario=COURSE)
    observations = envs.reset(seed=10**6)[0]
    returns = np.zeros(episodes)
    for _ in range(envs.scenario.steps):
        actions = chances(network, torch.from_numpy(observations), epsilon).multinomial(1)[:, 0]
        observations, rewards, *_ = envs.step(actions.numpy())
        returns += rewards
    return returns


def per_decision(weights: np.ndarray, rewards: np.ndarray) -> float:
    """Estimate a policy's return by per-decision importance sampling.

    Both arrays are (episodes, steps). A weight is the product, up to its step, of the ratios of the
    policy's chance of the recorded action to the recorded teacher's.
    """
    return (weights * rewards).mean(axis=0).sum()


def weighted_per_decision(weights: np.ndarray, rewards: np.ndarray) -> float:
    """Estimate it with each step's weights scaled to sum to 1, which adds bias but cuts noise."""
    return ((weights * rewards).sum(axis=0) / np.maximum(weights.sum(axis=0), TINY)).sum()


def with_interval(estimator, *columns: np.ndarray) -> str:
    """Write an estimate with its 95% interval, from a percentile bootstrap over episodes."""
    rng = np.random.default_rng(0)
    count = len(columns[0])
    samples = (rng.integers(count, size=count) for _ in range(BOOTSTRAP_SAMPLES))
    estimates = [estimator(*(column[rows] for column in columns)) for rows in samples]
    low, high = np.quantile(estimates, [0.025, 0.975])
    return f"{estimator(*columns):.3f} ({low:.3f} to {high:.3f})"


def compare_estimates(network: QNetwork, dataset) -> None:
    """Print the network's true return beside its estimates from a dataset, for three epsilons."""
    steps = transitions(dataset)
    rows = []
    rewards = steps["next", "reward"][..., 0].numpy()
    for epsilon in (0.5, 0.25, 0.0):
        by_action = chances(network, steps["observation"], epsilon)
        of_recorded_action = by_action.gather(2, steps["action"][..., None])[..., 0]
        weights = (of_recorded_action / steps["probability"]).cumprod(1).numpy()
        last = weights[:, -1]
        effective_episodes = last.sum() ** 2 / max((last**2).sum(), TINY)
        rows.append(
            {
                "epsilon": epsilon,
                "simulator": with_interval(np.mean, true_returns(network, epsilon)),
                "per-decision": with_interval(per_decision, weights, rewards),
                "weighted per-decision": with_interval(weighted_per_decision, weights, rewards),
                "effective episodes": f"{effective_episodes:.1f}",
            }
        )
    print_markdown("The return of the trained network, with a chance of a random action", rows)
    print("\nThe recorded teacher's return:", with_interval(np.mean, rewards.sum(axis=1)))


def record(name: str, seed: int):
    """Record greedy-multi, with random actions mixed in."""
    env = gym.make(ID, scenario=COURSE)
    return teachenv.record_dataset(
        name, "greedy-multi", env, episodes=EPISODES, epsilon=EPSILON, seed=seed
    )


def main(seed: int = 0) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MINARI_DATASETS_PATH"] = folder
        training = record("training-v0", seed)
        held_out = record("held-out-v0", seed + EPISODES)
        network = train(training)
        teachers = {name: name for name in ("random", "greedy-multi", "greedy-per-cost")}
        teachers["trained"] = teachenv.as_teacher(network, knowledge="full")
        options = {"runs": 1000, "students": 1, "seed": seed, "baseline": "greedy-per-cost"}
        print(teachenv.evaluate(teachers, COURSE, **options))
        compare_estimates(network, held_out)


if __name__ == "__main__":
    main()
