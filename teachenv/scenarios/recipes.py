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
        "target_rate": 0.3,
    },
}
TUNED["mlp"] = TUNED["ppo"] | {"learning_rate": 0.002, "epochs": 2}


class Recipe(NamedTuple):
    """The settings of `train` on one task."""

    #: About how long each learner trains, on one core.
    cpu_seconds: int
    #: For each learner, its steps, and its changes to the default hyperparameters.
    steps: dict[str, int]
    hyper: dict[str, Hyper] = {}
    observations: str = "outlook"
    #: Where the last weights are kept, validation only draws the learning curve.
    validation_runs: int = 32


def _steps(ppo: float, dqn: float, mlp: float) -> dict[str, int]:
    """Return each learner's steps, which are given in thousands."""
    return {"ppo": round(1000 * ppo), "dqn": round(1000 * dqn), "mlp": round(1000 * mlp)}


def _on_flat(
    cpu_seconds: int, steps: dict[str, int], gae_lambda: float, dqn_gamma: float, has_luck: bool
) -> Recipe:
    """Return a recipe on flat observations, for students whose outlook is slow to work out."""
    for_all: Hyper = {"learning_rate": 0.004, "subtract_luck": has_luck}
    for_ppo: Hyper = {"entropy": 0.01, "gae_lambda": gae_lambda}
    hyper = {
        "ppo": TUNED["ppo"] | for_all | for_ppo,
        "dqn": TUNED["dqn"] | for_all | {"gamma": dqn_gamma},
        "mlp": TUNED["mlp"] | for_ppo | {"subtract_luck": has_luck},
    }
    return Recipe(cpu_seconds, steps, hyper, observations="flat")


#: A timed deck's observations are large, so its buffer and its batches are small.
_DQN_ON_DECKS: Hyper = {"width": 16, "round_steps": 6144, "batch_size": 128, "buffer_rounds": 3}
#: Each task's recipe, by its name.
RECIPES = {
    "Standard": _on_flat(
        110, _steps(3000, 680, 2200), gae_lambda=0.8, dqn_gamma=0.9, has_luck=False
    ),
    "Atypical": _on_flat(
        125, _steps(2400, 580, 1250), gae_lambda=0.9, dqn_gamma=0.9, has_luck=False
    ),
    "Flashcards": _on_flat(
        30, _steps(480, 110, 520), gae_lambda=0.92, dqn_gamma=0.95, has_luck=True
    ),
    "Timing": Recipe(
        60,
        _steps(520, 220, 530),
        {"ppo": {"epochs": 2, "round_steps": 10240, "minibatches": 16, "gae_lambda": 0.92}},
    ),
    "Diagnosis": Recipe(
        130,
        _steps(4000, 980, 2000),
        {"ppo": {"width": 16, "round_steps": 12288, "entropy": 0.05, "value_weight": 1}},
    ),
    "Pacing": Recipe(
        130, _steps(1450, 540, 1350), {"ppo": {"epochs": 2, "round_steps": 7680, "value_weight": 2}}
    ),
    "LargeCourse": Recipe(
        50,
        _steps(460, 160, 100),
        {
            "ppo": {"width": 16, "epochs": 2, "entropy": 0.02},
            "dqn": {"width": 16, "buffer_rounds": 3},
        },
        validation_runs=4,
    ),
    # Its PPO keeps the best of its validations, so they have more runs.
    "UnknownStudent": Recipe(
        50,
        _steps(600, 620, 700),
        {
            "ppo": {"gae_lambda": 0.95, "round_steps": 2048},
            "dqn": TUNED["dqn"] | {"subtract_luck": False, "gamma": 0.9},
            "mlp": TUNED["mlp"] | {"subtract_luck": False, "gae_lambda": 0.95},
        },
        observations="flat",
        validation_runs=200,
    ),
    "Session": Recipe(
        220,
        _steps(1500, 600, 1200),
        {
            "ppo": {"width": 24, "minibatches": 24, "entropy": 0.002, "gae_lambda": 0.88},
            "dqn": _DQN_ON_DECKS | {"gamma": 0.9},
            "mlp": {"entropy": 0.002, "gae_lambda": 0.88},
        },
        validation_runs=8,
    ),
    "Term": Recipe(
        160,
        _steps(600, 150, 140),
        {
            "ppo": {
                "width": 24,
                "minibatches": 24,
                "entropy": 0,
                "gae_lambda": 0.95,
                "value_weight": 2,
            },
            "dqn": _DQN_ON_DECKS | {"gamma": 0.97},
        },
        validation_runs=2,
    ),
}
