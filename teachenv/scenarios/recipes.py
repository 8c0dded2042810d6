"""A recipe says how `train --task` trains on one of the benchmark's tasks.

There are three *learners*: PPO, DQN, and PPO with the stock network. On a task they see the same
observations, and each has about the steps that it takes in the same CPU time: a training's record
has the time that it took. Settings were chosen on validation students, never on the test's.
"""

from typing import NamedTuple

Hyper = dict[str, float]


class Learner(NamedTuple):
    """The arguments of `train` that make a learner, and how many seeds the benchmark reports."""

    algo: str
    network: str
    seeds: int


LEARNERS = {
    "ppo": Learner("ppo", "shared", seeds=5),
    "dqn": Learner("dqn", "shared", seeds=3),
    "mlp": Learner("ppo", "mlp", seeds=3),
}
_FOR_ALL: Hyper = {"standardise": True, "soap": True, "subtract_luck": True, "keep_last": True}
#: For each learner, the changes to its hyperparameters for any training on the outlook.
TUNED: dict[str, Hyper] = {
    "ppo": _FOR_ALL
    | {
        "round_steps": 6144,
        "learning_rate": 0.005,
        "minibatches": 12,
        "epochs": 1,
        "entropy": 0.03,
        "final_entropy_share": 0.1,
        "value_weight": 5,
        "gae_lambda": 0.9,
    },
    "dqn": _FOR_ALL
    | {
        "round_steps": 3072,
        "batch_size": 256,
        "gamma": 1,
        "learning_rate": 0.005,
        "final_epsilon": 0.2,
    },
}
TUNED["mlp"] = TUNED["ppo"] | {"learning_rate": 0.003}


class Recipe(NamedTuple):
    """The settings of `train` on one task."""

    #: About how long each learner trains, on one core.
    cpu_seconds: int
    #: For each learner, its steps, and its changes to the default hyperparameters.
    steps: dict[str, int]
    hyper: dict[str, Hyper] = {}
    observations: str = "outlook"
    #: On the outlook, validation only draws the learning curve, since the last weights are kept.
    validation_runs: int = 32


def _steps(ppo: float, dqn: float, mlp: float) -> dict[str, int]:
    """Return each learner's steps, which are given in thousands."""
    return {"ppo": round(1000 * ppo), "dqn": round(1000 * dqn), "mlp": round(1000 * mlp)}


def _on_flat(cpu_seconds: int, steps: dict[str, int], hyper: Hyper) -> Recipe:
    """Return a recipe on flat observations, which keeps the best of its validations."""
    by_learner = {"ppo": hyper, "mlp": hyper}
    return Recipe(cpu_seconds, steps, by_learner, observations="flat", validation_runs=200)


#: Each task's recipe, by its name.
RECIPES = {
    "Standard": _on_flat(200, _steps(2000, 720, 2500), {}),
    "Atypical": _on_flat(115, _steps(600, 320, 900), {}),
    "Flashcards": _on_flat(130, _steps(1000, 370, 1400), {}),
    "Timing": Recipe(
        70,
        _steps(680, 250, 780),
        {"ppo": {"epochs": 2, "round_steps": 10240, "minibatches": 16, "gae_lambda": 0.92}},
    ),
    "Diagnosis": Recipe(
        50,
        _steps(1400, 350, 1200),
        {"ppo": {"width": 16, "round_steps": 12288, "entropy": 0.05}},
    ),
    "Pacing": Recipe(50, _steps(620, 230, 720), {"ppo": {"epochs": 2, "round_steps": 7680}}),
    "LargeCourse": Recipe(
        55,
        _steps(440, 200, 220),
        {"ppo": {"epochs": 2, "entropy": 0.02}, "dqn": {"buffer_rounds": 3}},
        validation_runs=4,
    ),
    "UnknownStudent": _on_flat(
        50, _steps(600, 220, 700), {"gae_lambda": 0.95, "round_steps": 2048}
    ),
    "Session": Recipe(
        170,
        _steps(1150, 145, 980),
        {"ppo": {"round_steps": 10240, "minibatches": 32, "entropy": 0.02}},
        validation_runs=8,
    ),
    "Term": Recipe(
        65, _steps(300, 50, 50), {"ppo": {"minibatches": 24, "entropy": 0.02}}, validation_runs=2
    ),
}
