"""teachenv: a testbed for deciding what a forgetful student should review next.

Importing it registers the Gymnasium environments. docs/api.md describes the names in `__all__`.
"""

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from teachenv.envs.policy import Policy
    from teachenv.envs.single import MultiSkillReviewEnv
    from teachenv.evaluation.comparison import evaluate
    from teachenv.evaluation.results import Results
    from teachenv.scenarios.scenario import Scenario
    from teachenv.simulation.view import View
    from teachenv.support.errors import InputError
    from teachenv.teachers.protocol import Teacher
    from teachenv.training import train

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "MultiSkillReviewEnv",
    "Policy",
    "Results",
    "Scenario",
    "Teacher",
    "View",
    "evaluate",
    "train",
]

# Loaded on first use, so that `teachenv --help` waits for neither numba nor pandas.
_HOMES = {
    "InputError": "support.errors",
    "MultiSkillReviewEnv": "envs.single",
    "Policy": "envs.policy",
    "Results": "evaluation.results",
    "Scenario": "scenarios.scenario",
    "Teacher": "teachers.protocol",
    "View": "simulation.view",
    "evaluate": "evaluation.comparison",
    "train": "training",
}

gymnasium.register(
    "MultiSkillReview-v0",
    entry_point="teachenv.envs.single:MultiSkillReviewEnv",
    vector_entry_point="teachenv.envs.vector:MultiSkillReviewVectorEnv",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'teachenv' has no attribute {name!r}")
        return getattr(importlib.import_module(f"teachenv.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
