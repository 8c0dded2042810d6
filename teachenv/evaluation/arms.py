"""The teachers of a comparison: their labels, and the settings to try."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from teachenv.scenarios.scenario import Scenario
from teachenv.support.errors import InputError
from teachenv.support.plugins import plugins
from teachenv.teachers.protocol import Teacher
from teachenv.teachers.specs import format_settings, read_spec


@dataclass(frozen=True)
class Arm:
    """One teacher of a comparison, in each of the settings that tuning may choose from."""

    #: Its name in the results.
    label: str
    #: A teacher for each setting to try, by the settings as text. Tuning leaves one.
    candidates: dict[str, Teacher]
    #: The label of the folder, if this is one of several training seeds in it.
    group: str
    #: The file of its code, unless that is teachenv's own or was passed as an object.
    code: Path | None

    @property
    def settings(self) -> str:
        """The settings of the first candidate, which after tuning is the only one."""
        return next(iter(self.candidates))

    @property
    def teacher(self) -> Teacher:
        """The first candidate, which after tuning is the only one."""
        return self.candidates[self.settings]

    def keeping(self, settings: str) -> "Arm":
        """Return a copy whose only candidate is the one with these settings."""
        return replace(self, candidates={settings: self.candidates[settings]})


def make_arms(teachers: Any, scenario: Scenario) -> list[Arm]:
    """Return an arm for each teacher, and for each training seed in a folder that has several."""
    arms = []
    for label, spec in labelled(teachers):
        seed_folders = _seed_folders(spec)
        if not seed_folders:
            arms.append(_arm(label, spec, scenario))
        for folder in seed_folders:
            seed_label = f"{label.rstrip('/')}/{folder.name}"
            arms.append(_arm(seed_label, folder, scenario, group=label))
    if not arms:
        raise InputError("There is no teacher to evaluate. Name at least one.")
    for label, count in Counter(arm.label for arm in arms).items():
        if count > 1:
            raise InputError(f"The teacher {label!r} is listed twice. List it once.")
    return arms


def labelled(teachers: Any) -> list[tuple[str, Any]]:
    """Return a label and a spec for each of `teachers`: one, a list, or a mapping from labels.

    Text is its own label. An object is labelled by its name, with a number if that is taken.
    """
    if isinstance(teachers, Mapping):
        return [(str(label), spec) for label, spec in teachers.items()]
    if isinstance(teachers, str) or not isinstance(teachers, Iterable):
        teachers = [teachers]
    pairs: list[tuple[str, Any]] = []
    uses: Counter[str] = Counter()
    for spec in teachers:
        if isinstance(spec, str | Path):
            label = os.fspath(spec)
        else:
            name = getattr(spec, "__name__", type(spec).__name__)
            uses[name] += 1
            label = name if uses[name] == 1 else f"{name}-{uses[name]}"
        pairs.append((label, spec))
    return pairs


def _arm(label: str, spec: Any, scenario: Scenario, group: str = "") -> Arm:
    """Return the arm of one spec, with a teacher built for each setting that it asks to try."""
    parsed = read_spec(spec)
    candidates = {}
    for settings in parsed.candidates():
        candidates[format_settings(settings)] = parsed.build(settings, scenario)[0]
    return Arm(label, candidates, group, parsed.code)


def _seed_folders(spec: Any) -> list[Path]:
    """Return the seeds' folders, in numerical order, if the spec names a training of several."""
    if not isinstance(spec, str | Path) or not spec or spec in plugins("teachers"):
        return []
    folders = Path(spec).expanduser().glob("seed-*/")
    return sorted(folders, key=lambda folder: (len(folder.name), folder.name))
