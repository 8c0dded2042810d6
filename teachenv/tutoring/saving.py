"""A tutor's file: one list of numbers, and a record in JSON that says how to cut it into arrays.

Version 1 had no grades or response times, and summed up each learner's older answers.
"""

import json
import math
import zlib
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from teachenv.support.arrays import Array
from teachenv.support.errors import InputError
from teachenv.support.file_names import warn_of_format
from teachenv.support.storage import PathLike, check_version, owned, write_atomically
from teachenv.tutoring.learner import Learner
from teachenv.tutoring.standing import RecordRow
from teachenv.tutoring.summaries import Summary

FORMAT_VERSION = 2
_KIND = "teachenv tutor"
#: A practice's day, item, outcome, attempt, number of skills, grade and seconds.
_COLUMNS = 7


def write(path: PathLike, record: dict[str, Any], learners: dict[str, Learner]) -> None:
    """Write a tutor's settings and learners. An earlier save stays whole until this one is."""
    arrays = {name: _arrays(learner) for name, learner in learners.items()}
    record = record | {
        "learners": {name: [[a.dtype.name, *a.shape] for a in arrays[name]] for name in arrays},
        "rollover_hours": {name: learner.rollover_hour for name, learner in learners.items()},
        "retired": {name: sorted(learner.retired) for name, learner in learners.items()},
    }
    flat = [array.ravel() for own in arrays.values() for array in own]
    parts = {
        "numbers": np.concatenate([np.empty(0), *flat]),
        "record": np.frombuffer(json.dumps(record).encode(), np.uint8),
    }
    about = {"kind": _KIND, "format_version": str(FORMAT_VERSION), "check": _checksum(parts)}
    with owned(path) as file:
        if file.exists() and not (file.is_file() and _may_overwrite(file)):
            raise InputError(f"{path} exists, and is not a saved tutor. Choose another name.")
        warn_of_format(file, "safetensors")
        write_atomically(file, save(parts, about))


def read(path: PathLike) -> tuple[dict[str, Any], dict[str, Learner]]:
    """Return the settings and the learners in a file of any version."""
    parts = _read_parts(Path(path).expanduser())
    record = json.loads(parts["record"].tobytes())
    learners = {}
    start = 0
    for name, shapes in record["learners"].items():
        arrays = []
        for kind, *shape in shapes:
            end = start + math.prod(shape)
            arrays.append(parts["numbers"][start:end].astype(kind).reshape(shape))
            start = end
        learner = _learner(name, arrays)
        learner.rollover_hour = record.get("rollover_hours", {}).get(name)
        learner.retired = set(record.get("retired", {}).get(name, ()))
        learners[name] = learner
    return record, learners


def _read_parts(path: Path) -> dict[str, Array]:
    try:
        with safe_open(path, "numpy") as file:
            about = file.metadata() or {}
            if about.get("kind") == _KIND:
                check_version(path, about.get("format_version"), FORMAT_VERSION)
            parts = {name: file.get_tensor(name) for name in ("numbers", "record")}
    except (OSError, SafetensorError) as error:
        raise InputError(f"Cannot read {path} as a saved tutor ({error}).") from None
    if about.get("check") != _checksum(parts):
        raise InputError(f"{path} is damaged. Restore it, or give the log to a new tutor.")
    return parts


def _arrays(learner: Learner) -> list[Array]:
    """Return the extent of any summary, the practices, their skills, and the summary's arrays."""
    summary = learner.summary or Summary(0, -math.inf, [])
    rows = [
        (day, item, outcome, attempt, len(skills), grade, seconds)
        for day, item, outcome, attempt, skills, grade, seconds in learner.record
    ]
    return [
        np.array([summary.practices, summary.last_day]),
        np.array(rows, np.float64).reshape(-1, _COLUMNS),
        np.array([skill for practice in learner.record for skill in practice.skills], np.int64),
        *summary.arrays,
    ]


def _learner(name: str, arrays: list[Array]) -> Learner:
    (summed_up, last_day), rows, all_skills, *summary = arrays
    learner = Learner(name)
    if summary:
        learner.summary = Summary(int(summed_up), float(last_day), summary)
    unread_skills = iter(all_skills.tolist())
    for day, item, outcome, attempt, skill_count, *details in rows.tolist():
        skills = tuple(islice(unread_skills, int(skill_count)))
        learner.record.append(
            RecordRow(day, int(item), int(outcome), int(attempt), skills, *details)
        )
    return learner


def _checksum(parts: dict[str, Array]) -> str:
    return str(zlib.crc32(parts["numbers"].data, zlib.crc32(parts["record"].data)))


def _may_overwrite(path: Path) -> bool:
    """Return whether a file is a saved tutor, or else empty and so holds nothing to lose."""
    with path.open("rb") as file:
        start = file.read(1000)
    return not start or _KIND.encode() in start
