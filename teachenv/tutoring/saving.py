"""A tutor's file: one list of numbers, and a record in JSON that says how to cut it up."""

import json
import math
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from teachenv.support.arrays import Array
from teachenv.support.errors import InputError
from teachenv.support.storage import PathLike, check_version, owned, write_atomically
from teachenv.tutoring.course import Course
from teachenv.tutoring.learner import Answer, Learner, Summary

FORMAT_VERSION = 1
_KIND = "teachenv tutor"


def write(path: PathLike, record: dict[str, Any], learners: dict[str, Learner]) -> None:
    arrays = {name: _arrays(learner) for name, learner in learners.items()}
    record = record | {
        "learners": {name: [[a.dtype.name, *a.shape] for a in arrays[name]] for name in arrays}
    }
    parts = {
        "numbers": np.concatenate(
            [np.empty(0), *(a.ravel() for own in arrays.values() for a in own)]
        ),
        "record": np.frombuffer(json.dumps(record).encode(), np.uint8),
    }
    about = {"kind": _KIND, "format_version": str(FORMAT_VERSION), "check": _checksum(parts)}
    with owned(path) as file:
        if file.exists() and not (file.is_file() and _is_tutor(file)):
            raise InputError(f"{path} exists, and is not a saved tutor. Choose another name.")
        write_atomically(file, save(parts, about))


def read(path: PathLike) -> tuple[dict[str, Any], dict[str, Learner]]:
    path = Path(path).expanduser()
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
    record = json.loads(parts["record"].tobytes())
    learners = {}
    start = 0
    for name, shapes in record.pop("learners").items():
        arrays = []
        for kind, *shape in shapes:
            start, numbers = start + math.prod(shape), parts["numbers"][start:]
            arrays.append(numbers[: math.prod(shape)].astype(kind).reshape(shape))
        learners[name] = _learner(arrays)
    return record, learners


def fingerprint(course: Course) -> list[float]:
    """Summaries hold only for the models that made them."""
    return [
        float(sum(np.sum(values) for values in each.students.parameters.values()))
        for each in course.estimators
    ]


def matches(course: Course, stored: list[float]) -> bool:
    own = fingerprint(course)
    return len(own) == len(stored) and np.allclose(own, stored, rtol=1e-9)


def _arrays(learner: Learner) -> list[Array]:
    """What is settled, the recent answers with how many skills each has, and those skills."""
    answers = [(*answer[:4], len(answer.skills)) for answer in learner.recent]
    return [
        np.array([learner.settled_count, learner.settled_day]),
        np.array(answers, np.float64).reshape(-1, 5),
        np.array([skill for answer in learner.recent for skill in answer.skills], np.int64),
        *(learner.settled.arrays() if learner.settled else []),
    ]


def _learner(arrays: list[Array]) -> Learner:
    settled, answers, skills, *summary = arrays
    learner = Learner()
    learner.settled_count = int(settled[0])
    learner.settled_day = float(settled[1])
    learner.settled = Summary.of(summary) if summary else None
    listed: Iterator[int] = iter(skills.tolist())
    learner.recent = [
        Answer(day, int(item), int(outcome), int(attempt), tuple(islice(listed, int(size))))
        for day, item, outcome, attempt, size in answers.tolist()
    ]
    return learner


def _checksum(parts: dict[str, Array]) -> str:
    return str(zlib.crc32(parts["numbers"].data, zlib.crc32(parts["record"].data)))


def _is_tutor(path: Path) -> bool:
    """An empty file holds nothing to lose."""
    with path.open("rb") as file:
        start = file.read(1000)
    return not start or _KIND.encode() in start
