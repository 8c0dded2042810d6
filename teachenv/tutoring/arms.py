"""The teachers that a Tutor compares, and the draw that gives each learner one of them."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teachenv.support.errors import InputError
from teachenv.teachers.specs import names_code

#: The teacher of each arm, by the arm's name. A Tutor with one teacher has one arm, named None.
Teachers = dict[str | None, Any]


def read_teachers(teacher: Any) -> Teachers:
    """Return the arms in a Tutor's argument `teacher`."""
    if isinstance(teacher, list | tuple) and all(isinstance(each, str) for each in teacher):
        teacher = {each: each for each in teacher}
    if not isinstance(teacher, Mapping | list | tuple):
        return {None: teacher}
    is_named = isinstance(teacher, Mapping) and all(
        isinstance(n, str) and n.strip() for n in teacher
    )
    if not is_named or len(teacher) < 2:
        raise InputError(
            "To compare teachers, name two or more, as in "
            "teacher={'default': None, 'boxes': 'leitner'}."
        )
    return dict(teacher)


def arm_names(teachers: Teachers) -> list[str]:
    return [name for name in teachers if name is not None]


def draw_arm(teachers: Teachers, learner: str, seed: int) -> str | None:
    """Return a learner's arm, or None if there are no arms. Each is equally likely.

    The draw depends only on the seed and the names, so that all Tutors of a class agree on it.
    """
    names = sorted(arm_names(teachers))
    if not names:
        return None
    digest = hashlib.sha256("\n".join([str(seed), learner, *names]).encode()).digest()
    return names[int.from_bytes(digest, "big") % len(names)]


def written(teachers: Teachers) -> tuple[Any, bool]:
    """Return the argument `teacher` as a save holds it, and whether it cannot, being code."""
    specs = {name: _with_whole_path(teacher) for name, teacher in teachers.items()}
    if needs_code(specs):
        return None, True
    return specs.get(None, specs), False


def needs_code(teachers: Teachers) -> bool:
    """Return whether any of the teachers is an object, or names a file or module of the user's."""
    return not all(
        teacher is None or (isinstance(teacher, str) and not names_code(teacher))
        for teacher in teachers.values()
    )


def _with_whole_path(teacher: Any) -> Any:
    if isinstance(teacher, str | Path) and Path(teacher).expanduser().is_dir():
        return str(Path(teacher).expanduser().absolute())
    return teacher
