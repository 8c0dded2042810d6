"""This plans what to train in each folder, and checks it against what the folder holds."""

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
from .networks import Geometry, UserNetwork, requirements
from .training import Training, check_device


def plan(
    seeds: dict[Path, int | None],
    scenario: Scenario | None,
    asked: dict[str, Any],
    device: str,
    is_local: bool,
    defaults: dict[str, Any] | None = None,
) -> list[Training]:
    """Check everything, mark each new folder as started, and return a training for each folder.

    Args:
        seeds: each folder with its seed, or with None if the user has left that open.
        scenario, asked: the scenario and settings that the user gave. A folder that has been
            started must agree with them, and fills in the rest for the new folders.
        device: where torch is to run.
        is_local: whether training runs on this machine, so that the device can be checked here.
        defaults: a task's settings, for what is not asked. They do not bind a started folder, so
            a training can go on after its task's recipe has changed.
    """
    if is_local:
        check_device(device)
    started = {
        folder: TeacherRecord.read(folder)
        for folder in seeds
        if (folder / folders.RECORD_FILE).exists()
    }
    for folder, record in started.items():
        stored_scenario = Scenario.load(folder)
        differences = _differences(record, asked, seeds[folder])
        if scenario not in (None, stored_scenario):
            differences.append("another scenario")
        if differences:
            raise InputError(
                f"{folder} was started with {' and '.join(differences)}. Resume it without "
                "changing that, or train into another folder."
            )
        scenario = stored_scenario
        asked = asdict(record.settings)
        del asked["seed"]

    if defaults and not started:
        asked = defaults | asked | {"hyper": defaults.get("hyper", {}) | asked.get("hyper", {})}
    scenario = scenario or Scenario()
    asked = {"actions": scenario.protocol.actions} | asked
    user_class = network_class(asked.get("network", "shared"), next(iter(seeds)))
    new = {}
    for folder, seed in seeds.items():
        if folder not in started:
            settings = TrainingSettings(**asked, seed=seed or 0)
            _check_unused(folder, scenario)
            new[folder] = _new_record(scenario, settings, user_class)

    for folder, record in new.items():
        write_atomically(folder / FILE_NAME, format_settings(scenario.settings))
        record.write(folder)
    records = started | new
    return [Training(folder, scenario, records[folder], device, user_class) for folder in seeds]


def _differences(record: TeacherRecord, asked: dict[str, Any], seed: int | None) -> list[str]:
    """Name each stored setting that differs from what is asked for, with its stored value."""
    stored = asdict(record.settings)
    wanted = asked if seed is None else asked | {"seed": seed}
    if "hyper" in wanted:  # A task may have added others.
        wanted = wanted | {"hyper": stored["hyper"] | wanted["hyper"]}
    return [f"{key} {stored[key]!r}" for key, value in wanted.items() if stored[key] != value]


def _check_unused(folder: Path, scenario: Scenario) -> None:
    """Refuse a folder that has no record of a training, but holds something else.

    A kill between the first two writes leaves only this scenario and a hidden partial file, and
    those are no obstacle.
    """
    visible = [path.name for path in folder.glob("[!.]*")]
    holds_only_this_scenario = visible == [FILE_NAME] and Scenario.load(folder) == scenario
    if visible and not holds_only_this_scenario:
        require_unused(folder, "It has no training to resume, so choose another folder")


def _new_record(
    scenario: Scenario, settings: TrainingSettings, user_class: type | None
) -> TeacherRecord:
    """Return the record of a new training, after checking that its network suits its scenarios."""
    layouts = [
        Layout(
            member,
            make_actions(settings.actions, member),
            settings.knowledge,
            settings.observations,
        )
        for member in settings.scenarios(scenario)
    ]
    first = layouts[0]
    if user_class:  # Run it once, so that a fault in it shows before any file is written.
        UserNetwork(user_class, first)(torch.zeros(2, first.size), Geometry(first))
    needs = requirements(settings.network, first)
    if any(requirements(settings.network, layout) != needs for layout in layouts):
        raise InputError(
            "One network cannot take every scenario of this mixture. Use the shared network, "
            "and the same student model and windows throughout, or history knowledge."
        )
    return TeacherRecord(settings, hyperparameters_for(settings).model_dump(), needs, versions())
