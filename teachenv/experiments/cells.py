"""Each cell of an experiment's grid is a scenario, with the teachers to compare on it."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from teachenv.evaluation.comparison import Comparison, default_teachers, plan
from teachenv.experiments.definition import Definition
from teachenv.scenarios.scenario import Scenario
from teachenv.support.errors import InputError, one_of
from teachenv.support.plugins import plugin_file, users_own
from teachenv.teachers.specs import names_code


@dataclass(frozen=True)
class Cell:
    """This is one point of the grid."""

    definition: Definition
    #: Its place on each axis, as numbers or text.
    values: dict[str, Any]
    scenario: Scenario
    #: The file of its student model, unless that is teachenv's own.
    code: Path | None

    @property
    def name(self) -> str:
        """Name the cell by its scenario and its changes, as in "atypical, skills=20"."""
        changes = [f"{key}={value}" for key, value in self.values.items() if key != "scenario"]
        return ", ".join([self.values["scenario"], *changes])

    @property
    def specs(self) -> list[str]:
        """Return the teachers that the file lists, or else the scenario's default ones."""
        listed = self.definition.teachers
        return default_teachers(self.scenario) if listed is None else listed

    def comparison(self, trained: dict[str, dict[int, Path]]) -> Comparison:
        """Plan the cell's comparison. `trained` has each trained teacher's folder for each seed."""
        teachers: dict[str, str | Path] = {spec: spec for spec in self.specs}
        group_of = {}
        for name, folders in trained.items():
            for seed, folder in folders.items():
                label = _label(name, seed, len(folders))
                teachers[label] = folder
                group_of[label] = name if len(folders) > 1 else ""
        comparison = self._plan(teachers, self.definition.baseline)
        arms = [replace(arm, group=group_of.get(arm.label, arm.group)) for arm in comparison.arms]
        return replace(comparison, arms=arms)

    def check(self) -> None:
        """Check all that can be checked before the training."""
        train = self.definition.train
        trained_labels = [
            _label(name, seed, len(training.seeds))
            for name, training in train.items()
            for seed in training.seeds
        ]
        listed = []
        if self.specs or not train:
            listed = self._plan(self.specs, None).arguments["teachers"]
        else:  # Any teacher will do to check the sizes.
            self._plan(["random"], None)
        for label in trained_labels:
            if label in self.specs:
                raise InputError(f"{label!r} is a listed teacher already. Rename [train.{label}].")
        if self.definition.baseline is not None:
            one_of("baseline", self.definition.baseline, listed + trained_labels)

    def _plan(self, teachers: Any, baseline: str | None) -> Comparison:
        sizes = self.definition.model_dump(include={"runs", "students", "seed", "tuning_runs"})
        return plan(teachers, self.scenario, baseline=baseline, **sizes)


def make_cells(definition: Definition, allow_code: bool) -> list[Cell]:
    """Make and check a cell for each point of the grid. Paths are from the working folder."""
    for spec in filter(names_code, definition.teachers or ()):
        _require_permission(spec, allow_code)
    cells = []
    for values in product(*definition.axes.values()):
        point = dict(zip(definition.axes, values, strict=True))
        cells.append(_make_cell(definition, point, allow_code))
    return cells


def _make_cell(definition: Definition, point: dict[str, Any], allow_code: bool) -> Cell:
    """Make the cell that has these values on the axes. An error says which cell it is about."""
    shown = {
        key: value if isinstance(value, int | float | str) else str(value)
        for key, value in point.items()
    }
    changes = definition.set | {key: point[key] for key in point if key != "scenario"}
    code = None
    module, _, attribute = str(changes.get("student", "")).rpartition(":")
    if module:
        _require_permission(changes["student"], allow_code)
        changes["student"], code = users_own(module, attribute)
    try:
        scenario = Scenario.load(point["scenario"], **changes)
        cell = Cell(definition, shown, scenario, code or plugin_file("students", scenario.student))
        cell.check()
    except InputError as error:
        where = ", ".join(f"{key} {value}" for key, value in shown.items())
        raise InputError(f"With {where}: {error}") from None
    return cell


def _label(name: str, seed: int, seeds: int) -> str:
    return f"{name}/seed-{seed}" if seeds > 1 else name


def _require_permission(spec: str, allow_code: bool) -> None:
    if not allow_code:
        raise InputError(
            f"The experiment names the code {spec!r}. If you trust it, add --allow-code."
        )
