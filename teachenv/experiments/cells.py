"""The cells of an experiment's grid: each a scenario, and the teachers to compare on it."""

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
    definition: Definition
    #: Its place on each axis, as numbers or text.
    values: dict[str, Any]
    scenario: Scenario
    #: The file of its student model, unless that is teachenv's own.
    code: Path | None

    @property
    def name(self) -> str:
        scenario, *changes = self.values.items()
        return ", ".join([scenario[1], *(f"{key}={value}" for key, value in changes)])

    @property
    def specs(self) -> list[str]:
        listed = self.definition.teachers
        return default_teachers(self.scenario) if listed is None else listed

    def comparison(self, trained: dict[str, dict[int, Path]]) -> Comparison:
        """`trained` has the folder of each seed of each teacher that the experiment trains."""
        members = {
            _label(name, seed, len(folders)): (folder, name if len(folders) > 1 else "")
            for name, folders in trained.items()
            for seed, folder in folders.items()
        }
        teachers = {spec: spec for spec in self.specs}
        comparison = self._plan(
            teachers | {label: folder for label, (folder, _) in members.items()},
            self.definition.baseline,
        )
        arms = [
            replace(arm, group=members[arm.label][1]) if arm.label in members else arm
            for arm in comparison.arms
        ]
        return replace(comparison, arms=arms)

    def check(self) -> None:
        """All that can be checked before the training."""
        train = self.definition.train
        baseline = self.definition.baseline
        labels = [_label(name, s, len(t.seeds)) for name, t in train.items() for s in t.seeds]
        listed = self._plan(self.specs or (["random"] if train else []), None).arguments["teachers"]
        for label in set(labels) & set(self.specs):
            raise InputError(f"{label!r} is a listed teacher already. Rename [train.{label}].")
        if baseline is not None:
            one_of("baseline", baseline, (listed if self.specs else []) + labels)

    def _plan(self, teachers: Any, baseline: str | None) -> Comparison:
        sizes = self.definition.model_dump(include={"runs", "students", "seed", "tuning_runs"})
        return plan(teachers, self.scenario, baseline=baseline, **sizes)


def make_cells(definition: Definition, allow_code: bool) -> list[Cell]:
    """Paths are taken from the working folder."""
    for spec in filter(names_code, definition.teachers or ()):
        _require_permission(spec, allow_code)
    cells = []
    for values in product(*definition.axes.values()):
        place = dict(zip(definition.axes, values, strict=True))
        shown = {k: v if isinstance(v, int | float | str) else str(v) for k, v in place.items()}
        source = place.pop("scenario")
        changes = definition.set | place
        code = None
        module, _, attribute = str(changes.get("student", "")).rpartition(":")
        if module:
            _require_permission(changes["student"], allow_code)
            changes["student"], code = users_own(module, attribute)
        try:
            scenario = Scenario.load(source, **changes)
            code = code or plugin_file("students", scenario.student)
            cells.append(Cell(definition, shown, scenario, code))
            cells[-1].check()
        except InputError as error:
            where = ", ".join(f"{key} {value}" for key, value in shown.items())
            raise InputError(f"With {where}: {error}") from None
    return cells


def _label(name: str, seed: int, seeds: int) -> str:
    return f"{name}/seed-{seed}" if seeds > 1 else name


def _require_permission(spec: str, allow_code: bool) -> None:
    if not allow_code:
        raise InputError(
            f"The experiment names the code {spec!r}. If you trust it, add --allow-code."
        )
