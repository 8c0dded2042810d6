"""The first two formats of `Tutor.save`, which are read into a store.

Each is one list of numbers, and a record in JSON that says how to cut it into arrays. Version 1 had
no grades or response times, and summed up each learner's older answers.
"""

import json
import math
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from teachenv.scenarios import files
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.history import INTRODUCTION
from teachenv.support.arrays import Array
from teachenv.support.errors import InputError
from teachenv.support.storage import check_version
from teachenv.support.units import SECONDS_IN_DAY
from teachenv.tutoring.extension import skills_by_item
from teachenv.tutoring.store.places import MEMORY
from teachenv.tutoring.store.schema import (
    INTRODUCED,
    UNNAMED_ITEM,
    Profile,
    SavedSettings,
    StoredRow,
    Summary,
)
from teachenv.tutoring.store.store import Store

_LAST_VERSION = 2
_KIND = "teachenv tutor"


def is_old_save(path: Path) -> bool:
    """Return whether a file begins as one of these formats does."""
    with path.open("rb") as file:
        return _KIND.encode() in file.read(1000)


def read(path: Path) -> Store:
    """Return a store in memory with all that a file holds."""
    parts = _read_parts(path)
    record = json.loads(parts["record"].tobytes())
    scenario = Scenario(**files.parse_settings(record["scenario"]))
    item_skills = skills_by_item(scenario)
    store = Store.open(MEMORY, scenario.has_dates)
    with store.changing() as catalogue:
        catalogue.items = item_skills
        catalogue.texts = record["texts"]
        catalogue.has_times = record["has_times"]
        catalogue.saved = SavedSettings.model_validate(
            record
            | {"teacher": record["teacher"] or None, "needs_code": record["teacher"] is False}
        )
        for name, (extent, rows, skills, *summary) in _arrays_by_learner(record, parts["numbers"]):
            store.add(name, None, list(_rows(rows, skills, scenario, item_skills)))
            retired = record.get("retired", {}).get(name, ())
            profile = Profile(
                rollover_hour=record.get("rollover_hours", {}).get(name),
                retired=[scenario.item_names[item] for item in retired],
                summary=_summary(extent, summary, scenario, record["models"]) if summary else None,
            )
            store.set_profile(store.enrol(name, None), profile)
    return store


def _read_parts(path: Path) -> dict[str, Array]:
    try:
        with safe_open(path, "numpy") as file:
            about = file.metadata() or {}
            if about.get("kind") == _KIND:
                check_version(path, about.get("format_version"), _LAST_VERSION)
            parts = {name: file.get_tensor(name) for name in ("numbers", "record")}
    except (OSError, SafetensorError) as error:
        raise InputError(f"Cannot read {path} as a saved tutor ({error}).") from None
    if about.get("check") != _checksum(parts):
        raise InputError(f"{path} is damaged. Restore it, or give the log to a new tutor.")
    return parts


def _arrays_by_learner(record: dict[str, Any], numbers: Array) -> Iterator[tuple[str, list[Array]]]:
    """Yield the extent of a learner's summary, their rows, the rows' skills, and any summary."""
    start = 0
    for name, shapes in record["learners"].items():
        arrays = []
        for kind, *shape in shapes:
            end = start + math.prod(shape)
            arrays.append(numbers[start:end].astype(kind).reshape(shape))
            start = end
        yield name, arrays


def _rows(
    rows: Array, all_skills: Array, scenario: Scenario, item_skills: dict[str, list[str]]
) -> Iterator[StoredRow]:
    unread_skills = iter(all_skills.tolist())
    for day, number, outcome, attempt, skill_count, *details in rows.tolist():
        skills = [scenario.skill_names[k] for k in islice(unread_skills, int(skill_count))]
        item = scenario.item_names[int(number)] if number >= 0 else UNNAMED_ITEM
        yield StoredRow(
            scenario.start_time + SECONDS_IN_DAY * day,
            INTRODUCTION if outcome == INTRODUCED else item,
            int(outcome),
            int(attempt),
            () if skills == item_skills.get(item) else tuple(skills),
            *(None if math.isnan(value) else value for value in details),
        )


def _summary(
    extent: Array, arrays: list[Array], scenario: Scenario, models: list[float]
) -> Summary:
    practices, last_day = extent.tolist()
    return Summary(
        practices=practices,
        last_time=scenario.start_time + SECONDS_IN_DAY * last_day,
        arrays=[(list(array.shape), array.ravel().tolist()) for array in arrays],
        skills=scenario.skill_names,
        start_time=scenario.start_time,
        models=models,
    )


def _checksum(parts: dict[str, Array]) -> str:
    return str(zlib.crc32(parts["numbers"].data, zlib.crc32(parts["record"].data)))
