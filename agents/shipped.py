"""These are the trained teachers that come with teachenv. Listing them needs no torch."""

from pathlib import Path

from teachenv import Scenario, Teacher

FOLDER = Path(__file__).parent / "weights"
OTHER_SEEDS = Path(__file__).parent / "other_seeds"


def trained_for(scenario: Scenario) -> list[str]:
    """Return the names of the shipped teachers that were trained on this scenario."""
    folders = sorted(FOLDER.glob("*/"))
    return [folder.name for folder in folders if Scenario.load(folder) == scenario]


def seed_folders(name: str) -> list[Path]:
    """Return a shipped teacher's folder, and then those of the same training's other seeds."""
    return [FOLDER / name, *sorted((OTHER_SEEDS / name).glob("seed-*/"))]


def __getattr__(name: str) -> Teacher:
    """Load a teacher for its entry point: `ppo_history` is the one in weights/ppo-history."""
    folder = FOLDER / name.replace("_", "-")
    if not folder.is_dir():
        raise AttributeError(name)
    from .teacher import TrainedTeacher

    return TrainedTeacher(folder, folder.name)
