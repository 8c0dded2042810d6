"""A recipe says how `train --task` trains on one of the benchmark's tasks.

There are three *learners*: PPO, DQN, and PPO with the stock network. On a task they see the same
observations, and each has the steps that it takes in the same CPU time. All settings were tuned on
validation students, never on the test's.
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
#: For each algorithm, the changes to its hyperparameters with which every recipe starts. They are
#: also the defaults of any training on the outlook.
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
    "dqn": _FOR_ALL | {"round_steps": 3072, "batch_size": 256, "gamma": 1},
}


class Recipe(NamedTuple):
    """The settings of `train` on one task."""

    #: About how long each learner trains, on one core.
    cpu_seconds: int
    #: For each learner, its steps, and its changes to the tuned hyperparameters.
    steps: dict[str, int]
    hyper: dict[str, Hyper] = {}
    observations: str = "outlook"
    #: The empty text takes the default for the task's knowledge and those observations.
    reward: str = ""
    #: Validation only draws the learning curve, since the last weights are kept.
    validation_runs: int = 32


def _steps(ppo: float, dqn: float, mlp: float) -> dict[str, int]:
    """Return each learner's steps, which are given in thousands."""
    return {"ppo": round(1000 * ppo), "dqn": round(1000 * dqn), "mlp": round(1000 * mlp)}


#: Each task's recipe, by its name.
RECIPES = {
    "Standard": Recipe(15, _steps(300, 100, 300), observations="flat"),
    "Atypical": Recipe(15, _steps(300, 100, 300), observations="flat"),
    "Flashcards": Recipe(15, _steps(300, 100, 300), observations="flat"),
    "Timing": Recipe(
        70,
        _steps(680, 100, 300),
        {"ppo": {"epochs": 2, "round_steps": 10240, "minibatches": 16, "gae_lambda": 0.92}},
    ),
    "Diagnosis": Recipe(
        50,
        _steps(1400, 100, 300),
        {"ppo": {"width": 16, "round_steps": 12288, "entropy": 0.05}},
    ),
    "Pacing": Recipe(50, _steps(620, 100, 300), {"ppo": {"epochs": 2, "round_steps": 7680}}),
    "LargeCourse": Recipe(
        55,
        _steps(440, 100, 300),
        {"ppo": {"epochs": 2, "entropy": 0.02}},
        validation_runs=4,
    ),
    # The belief is of another kind of student than some, so its rewards would mislead.
    "UnknownStudent": Recipe(15, _steps(300, 100, 300), reward="dense"),
    "Session": Recipe(
        50, _steps(380, 100, 300), {"ppo": {"minibatches": 24, "entropy": 0.02}}, validation_runs=8
    ),
    "Term": Recipe(
        50, _steps(300, 100, 300), {"ppo": {"minibatches": 24, "entropy": 0.02}}, validation_runs=2
    ),
}
