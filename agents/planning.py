"""What is to be trained in each folder, checked against what the folder already holds."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from teachenv import InputError, Scenario
from teachenv.scenarios.files import FILE_NAME, format_settings
from teachenv.simulation.actions import make_actions
from teachenv.simulation.layout import Layout
from teachenv.support.storage import require_unused, versions, write_atomically
from teachenv.training import TrainingSettings, network_class

from . import folders
from .folders import TeacherRecord
from .hyperparameters import hyperparameters_for
from .networks import Geometry, OwnNetwork, requirements
from .training import Training, check_device


def plan(
    seeds: dict[Path, int | None],
    scenario: Scenario | None,
    asked: dict[str, Any],
    device: str,
    is_local: bool,
) -> list[Training]:
    """Check everything, then mark each folder as started. What is stored fills in the rest."""
    if is_local:
        check_device(device)
    started = {
        folder: TeacherRecord.read(folder)
        for folder in seeds
        if (folder / folders.RECORD_FILE).exists()
    }
    for folder, record in started.items():
        stored = asdict(record.settings)
        wanted = asked | ({} if seeds[folder] is None else {"seed": seeds[folder]})
        differing = [
            f"{key} {stored[key]!r}" for key, value in wanted.items() if stored[key] != value
        ]
        if scenario not in (None, Scenario.load(folder)):
            differing.append("another scenario")
        if differing:
            raise InputError(
                f"{folder} was started with {' and '.join(differing)}. Resume it without "
                "changing that, or train into another folder."
            )
        scenario = Scenario.load(folder)
        asked = {k: v for k, v in stored.items() if k != "seed"}
    scenario = scenario or Scenario()
    asked = {"actions": scenario.protocol.actions} | asked
    own = network_class(asked.get("network", "shared"), next(iter(seeds)))
    new = {
        folder: _new_record(folder, scenario, TrainingSettings(**asked, seed=seed or 0), own)
        for folder, seed in seeds.items()
        if folder not in started
    }
    for folder, record in new.items():
        write_atomically(folder / FILE_NAME, format_settings(scenario.settings))
        record.write(folder)
    return [Training(folder, scenario, (started | new)[folder], device, own) for folder in seeds]


def _new_record(
    folder: Path, scenario: Scenario, settings: TrainingSettings, own: type | None
) -> TeacherRecord:
    # A kill between the first two writes leaves only this scenario and a hidden partial file.
    if [path.name for path in folder.glob("[!.]*")] not in ([], [FILE_NAME]) or (
        (folder / FILE_NAME).exists() and Scenario.load(folder) != scenario
    ):
        require_unused(folder, "It has no training to resume, so choose another folder")
    layouts = [
        Layout(each, make_actions(settings.actions, each), settings.knowledge)
        for each in settings.scenarios(scenario)
    ]
    if own:  # A fault in it shows before any file is written.
        OwnNetwork(own, layouts[0])(torch.zeros(2, layouts[0].size), Geometry(layouts[0]))
    needs = [requirements(settings.network, layout) for layout in layouts]
    if any(each != needs[0] for each in needs):
        raise InputError(
            "One network cannot take every scenario of this mixture. Use the shared network, "
            "and the same student model and windows throughout, or history knowledge."
        )
    return TeacherRecord(settings, hyperparameters_for(settings).model_dump(), needs[0], versions())
