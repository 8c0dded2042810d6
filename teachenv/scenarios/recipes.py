"""A recipe says how `train --task` trains on one of the benchmark's tasks.

There are three *learners*: PPO, DQN, and PPO with the stock network. On a task they see the same
observations, and each has the steps that it takes in the same CPU time. All settings were tuned on
validation students, never on the test's.
"""

from typing import NamedTuple

Hyper = dict[str, float]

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
    "dqn": _FOR_ALL | {},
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
    validation_runs: int = 64


def _steps(ppo: float, dqn: float, mlp: float) -> dict[str, int]:
    """Return each learner's steps, which are given in thousands."""
    return {"ppo": round(1000 * ppo), "dqn": round(1000 * dqn), "mlp": round(1000 * mlp)}


#: Each task's recipe, by its name.
RECIPES = {
    "Standard": Recipe(15, _steps(300, 100, 300), observations="flat"),
    "Atypical": Recipe(15, _steps(300, 100, 300), observations="flat"),
    "Flashcards": Recipe(15, _steps(300, 100, 300), observations="flat"),
    "Timing": Recipe(40, _steps(300, 100, 300)),
    "Diagnosis": Recipe(40, _steps(300, 100, 300)),
    "Pacing": Recipe(40, _steps(300, 100, 300)),
    "LargeCourse": Recipe(40, _steps(300, 100, 300), validation_runs=2),
    # The belief is of another kind of student than some, so its rewards would mislead.
    "UnknownStudent": Recipe(15, _steps(300, 100, 300), reward="dense"),
    "Session": Recipe(45, _steps(300, 100, 300)),
    "Term": Recipe(45, _steps(300, 100, 300), validation_runs=2),
}
