"""This module runs teachers of driving on the same students and roads, and stores the scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from teachenv.demonstration.simulation import STEPS, RoadSimulation
from teachenv.demonstration.teachers import RoadTeacher
from teachenv.evaluation.statistics import half_width, p_values_against
from teachenv.support.arrays import Bits, Floats
from teachenv.support.folders import Contents, FolderFormat
from teachenv.support.randomness import Stream, run_keys, seed_keys
from teachenv.support.storage import versions
from teachenv.support.terminal import progress_bar

FORMAT = FolderFormat(
    "demonstration.json",
    version=1,
    required={"student": str, "runs": int, "seed": int, "teachers": dict[str, str]},
)
MAX_RUNS = 100_000
OBJECTIVE = "mean_progress"
_METRICS = (OBJECTIVE, "final_progress")
_BATCH = 25


@dataclass(frozen=True, eq=False)
class RoadResults:
    """This is what `compare` found.

    A column that ends in `_ci` is the half-width of a 95% interval over runs.
    """

    #: The student, the sample, what each teacher knows, and the library versions.
    record: dict[str, Any]
    #: A row for each teacher and run, and for each teacher and step.
    runs: pd.DataFrame
    curves: pd.DataFrame

    def summary(self, baseline: str) -> pd.DataFrame:
        """Return a row for each teacher, best first, with the columns of `Results.summary`."""
        wide = self.runs.pivot(index="run", columns="teacher")
        scores = pd.DataFrame(wide[OBJECTIVE])
        gaps = scores.sub(scores[baseline], axis=0)
        table = pd.DataFrame({"knows": self.record["teachers"]})
        columns = {metric: wide[metric] for metric in _METRICS} | {f"{OBJECTIVE}_diff": gaps}
        for name, by_run in columns.items():
            table[name] = by_run.mean()
            table[f"{name}_ci"] = pd.Series(half_width(by_run.to_numpy()), scores.columns)
        table[f"{OBJECTIVE}_wins"] = (gaps > 0).sum()
        table[f"{OBJECTIVE}_losses"] = (gaps < 0).sum()
        table[f"{OBJECTIVE}_p_holm"] = p_values_against(scores, baseline)
        return table.sort_values(OBJECTIVE, ascending=False, kind="stable")

    @property
    def contents(self) -> Contents:
        """Return all that their folder holds."""
        return Contents(FORMAT, self.record, {"runs.csv": self.runs, "curves.csv": self.curves})

    @classmethod
    def load(cls, folder: Path, without: str | None = None) -> "RoadResults":
        """Read a folder. The table named by `without` is left empty, so it may be damaged."""
        stored = FORMAT.open(folder)
        record = stored.record
        teachers = len(record["teachers"])
        runs = pd.DataFrame()
        curves = pd.DataFrame()
        if without != "runs":
            columns = ["teacher", "run", *_METRICS]
            runs = stored.table("runs.csv", teachers * record["runs"], columns)
        if without != "curves":
            columns = ["teacher", "step", "progress", "progress_ci"]
            curves = stored.table("curves.csv", teachers * (STEPS + 1), columns)
        return cls(record, runs, curves)


def compare(
    teachers: Mapping[str, RoadTeacher],
    student: str,
    runs: int,
    seed: int = 0,
    progress: bool = False,
    stream: Stream = Stream.EVALUATION,
) -> RoadResults:
    """Let each teacher teach the same runs, each a new student with roads of its own."""
    keys = run_keys(seed_keys([seed]), stream, range(runs))
    scores = []
    curves = []
    with progress_bar("Teaching", runs * len(teachers), progress) as advance:
        for name, teacher in teachers.items():
            by_step = np.empty((runs, STEPS + 1))
            for first in range(0, runs, _BATCH):
                batch = slice(first, first + _BATCH)
                by_step[batch] = teach(teacher, student, keys[batch])
                advance(len(keys[batch]))
            scores.append(_runs_table(name, by_step))
            curves.append(_curve_table(name, by_step))
    record = {
        "student": student,
        "runs": runs,
        "seed": seed,
        "versions": versions(),
        "teachers": {name: teacher.knows for name, teacher in teachers.items()},
    }
    return RoadResults(
        record, pd.concat(scores, ignore_index=True), pd.concat(curves, ignore_index=True)
    )


def _runs_table(teacher: str, by_step: Floats) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "teacher": teacher,
            "run": range(len(by_step)),
            OBJECTIVE: by_step[:, 1:].mean(axis=1),
            "final_progress": by_step[:, -1],
        }
    )


def _curve_table(teacher: str, by_step: Floats) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "teacher": teacher,
            "step": range(STEPS + 1),
            "progress": by_step.mean(axis=0),
            "progress_ci": half_width(by_step),
        }
    )


def teach(teacher: RoadTeacher, student: str, runs: Bits) -> Floats:
    """Return each run's progress before any step and after each, as (runs, steps + 1)."""
    simulation = RoadSimulation(student, runs)
    progress = [simulation.progress()]
    for _ in range(STEPS):
        simulation.step(teacher.choose(simulation.observe(), simulation.teachers_luck()))
        progress.append(simulation.progress())
    return np.column_stack(progress)
