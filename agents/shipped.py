"""The trained teachers that come with teachenv. Listing them needs no torch."""

from pathlib import Path

from teachenv import Scenario

FOLDER = Path(__file__).parent / "shipped"


def trained_for(scenario: Scenario) -> list[str]:
    """The names of the shipped teachers that were trained on this scenario."""
    return [
        folder.name for folder in sorted(FOLDER.glob("*/")) if Scenario.load(folder) == scenario
    ]
