"""teachenv is a testbed for deciding what a forgetful student should review next.

Importing it registers the Gymnasium environments. docs/api.md describes the names in __init__.pyi.
"""

import gymnasium
import lazy_loader

from teachenv.scenarios import tasks as _tasks

__version__ = "0.2.0"
# Loaded on first use, so that `teachenv --help` waits for neither numba nor pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _register_review(id: str, name: str, **arguments: object) -> None:
    """Register an id for the classes `name`Env and `name`VectorEnv, with these arguments."""
    gymnasium.register(
        id,
        entry_point=f"teachenv.envs.single:{name}Env",
        vector_entry_point=f"teachenv.envs.vector:{name}VectorEnv",
        # The environments check the order of calls themselves, and the tests run check_env.
        order_enforce=False,
        disable_env_checker=True,
        kwargs=arguments,
    )


def _register_environments() -> None:
    """Register the two review environments, the benchmark's tasks and the driving task."""
    _register_review("MultiSkillReview-v0", "MultiSkillReview")
    _register_review("FlashcardReview-v0", "FlashcardReview")
    for id, task in _tasks.BY_ID.items():
        is_deck = task.scenario.get("base") in ("flashcards", "session")
        _register_review(
            id,
            "FlashcardReview" if is_deck else "MultiSkillReview",
            scenario=task.scenario,
            actions=task.actions,
            knowledge=task.knowledge,
        )
    gymnasium.register(
        "DemonstrationTeaching-v0",
        entry_point="teachenv.demonstration.env:DemonstrationTeachingEnv",
    )


_register_environments()
