"""Finished work is filed under a digest of all that decides it, so changes find nothing."""

import hashlib
import json
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from teachenv.evaluation.arms import Arm
from teachenv.evaluation.comparison import Comparison
from teachenv.evaluation.results import TABLES, Results, loadable_contents
from teachenv.scenarios.scenario import Scenario
from teachenv.support.storage import file_name

_DIGITS = 16


class Pieces:
    """A piece is one teacher's comparison in one cell, or the seeds of one training."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._version = metadata.version("teachenv")

    def training(self, name: str, scenario: Scenario, code: Path | None, asked: Any) -> Path:
        """Return the folder for the seeds of one training. `asked` has its settings."""
        digest = self._digest(scenario.settings, _contents(code), asked)
        return self._folder / "teachers" / f"{file_name(name)}-{digest}"

    def evaluations(self, comparison: Comparison, code: Path | None) -> list[Path]:
        """Return the folder of each arm's results, which exists once they are complete."""
        students = self._digest(comparison.sample.scenario.settings, _contents(code))
        return [
            self._folder / "pieces" / self._digest(students, _identity(comparison, arm))
            for arm in comparison.arms
        ]

    def _digest(self, *inputs: Any) -> str:
        text = json.dumps([self._version, *inputs], sort_keys=True, default=str)
        return hashlib.sha256(text.encode()).hexdigest()[:_DIGITS]


def store(results: Results, folder: Path) -> None:
    """Save one piece. Its statistics are left for when the pieces are joined."""
    loadable_contents(results).save(folder)


def assemble(comparison: Comparison, folders: list[Path]) -> Results:
    """Join the pieces into what `evaluate` would give. No teacher's numbers depend on another."""
    parts = [Results.load(folder) for folder in folders]
    tables = {}
    for name in TABLES:
        by_arm = [
            getattr(part, name).assign(**_names(arm, name))
            for part, arm in zip(parts, comparison.arms, strict=True)
        ]
        filled = [table for table in by_arm if len(table)]
        tables[name] = pd.concat(filled or by_arm[:1], ignore_index=True)
    # Every piece has the same random teacher, which alone decides the form of relative scores.
    last = parts[-1].record
    shared = {key: last[key] for key in ("versions", "ratio_of_means") if key in last}
    record = comparison.arguments | shared
    return Results(comparison.sample.scenario, record, **tables)


def _names(arm: Arm, table: str) -> dict[str, Any]:
    """Return the columns that name an arm in this table. A piece may have had another label."""
    return {"teacher": arm.label} | ({"group": arm.group} if table == "runs" else {})


def _identity(comparison: Comparison, arm: Arm) -> list[Any]:
    """Return all that decides an arm's scores. A trained teacher goes by files, not by label."""
    trained = getattr(arm.teacher, "source_files", ())
    sample = comparison.sample
    tuning = comparison.tuning_sample
    beliefs = [teacher.belief for teacher in arm.candidates.values()]
    return [
        [sample.runs, sample.students, sample.seed],
        [tuning.runs, tuning.students] if len(arm.candidates) > 1 else None,
        list(map(_contents, trained)) or [arm.label, _contents(arm.code)],
        list(arm.candidates),
        [belief.settings if isinstance(belief, Scenario) else belief for belief in beliefs],
    ]


def _contents(path: Path | None) -> str | None:
    """Return a digest of the file, if there is one."""
    return hashlib.sha256(path.read_bytes()).hexdigest() if path else None
