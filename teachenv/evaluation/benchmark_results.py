"""`Benchmark` holds teachers' objectives on the tasks, and scales and sums them up."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from teachenv.evaluation.iqm import TaskScores, iqm, iqm_interval
from teachenv.evaluation.statistics import lead_over_seeds
from teachenv.scenarios.tasks import short_name
from teachenv.support.arrays import Floats
from teachenv.support.folders import Contents, FolderFormat
from teachenv.support.storage import PathLike, versions

FORMAT = FolderFormat(
    "benchmark.json",
    version=1,
    required={"rows": tuple[int, int], "warnings": list[str]},
)
RANDOM = "random"
#: The label of each task's reference heuristic, as it is stored. Stronger rules exist.
HEURISTIC = "best heuristic"
ONE_SEED = (
    "Where a teacher has one seed, its interval covers only the test curricula. If it was trained, "
    "one seed cannot say how another training would do: score several."
)
#: These columns tell apart the rows of one trained network, or of one rule, on one task.
ARM_COLUMNS = ["teacher", "task", "knowledge", "seed"]


@dataclass(frozen=True, eq=False)
class Benchmark:
    """This is what `benchmark` found.

    A score is 0 for random, and 1 for the task's heuristic that knows as much as the teacher.

    Args:
        runs: the objective in each test run, for each teacher, task and seed of training.
        curves: for teachers from `train`, the objective against steps, from their validation.
        warnings: on the tasks that a teacher was left out of, and on the fits that it rests on.
    """

    runs: pd.DataFrame
    curves: pd.DataFrame
    warnings: list[str]

    def scores(self) -> pd.DataFrame:
        """Return a row for each teacher and task. `lead` is over the heuristic, in the objective.

        `lead_ci` covers the seeds and the test runs. With one seed it can cover only the runs.
        """
        rows = []
        for entry in self._entries():
            lead, lead_ci = lead_over_seeds(entry.objectives, entry.heuristic[None])
            by_seed = entry.scores().by_seed
            rows.append(
                {
                    "teacher": entry.teacher,
                    "task": entry.task,
                    "knowledge": entry.knowledge,
                    "seeds": len(by_seed),
                    "objective": entry.objectives.mean(),
                    "lead": lead,
                    "lead_ci": lead_ci,
                    "score": by_seed.mean(),
                    "lowest": by_seed.min(),
                    "highest": by_seed.max(),
                }
            )
        return pd.DataFrame(rows)

    def summary(self) -> pd.DataFrame:
        """Return each teacher's interquartile mean, in which every task weighs the same.

        Its 95% interval covers the seeds and the test runs. `seeds` is the fewest on any task:
        where there is only one, the interval cannot cover the training.
        """
        by_teacher: dict[str, dict[str, list[TaskScores]]] = {}
        for entry in self._entries():
            tasks = by_teacher.setdefault(entry.teacher, {})
            tasks.setdefault(entry.task, []).append(entry.scores())
        entered = [name for name in by_teacher if name not in (RANDOM, HEURISTIC)]
        rows = {}
        for teacher in entered or [RANDOM]:
            scores = [_merged(parts) for parts in by_teacher[teacher].values()]
            seeds = min(len(task.by_seed) for task in scores)
            rows[teacher] = (len(scores), iqm(scores), *iqm_interval(scores), seeds)
        columns = ["tasks", "iqm", "low", "high", "seeds"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns)

    def save(self, folder: PathLike) -> None:
        """Write a new or empty `folder`, which `teachenv report` reads."""
        rows = [len(self.runs), len(self.curves)]
        record = {"rows": rows, "warnings": self.warnings, "versions": versions()}
        tables = {"runs.csv": self.runs, "curves.csv": self.curves, "scores.csv": self.scores()}
        Contents(FORMAT, record, tables).save(folder)

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """Read a `folder` that `save` wrote."""
        stored = FORMAT.open(folder)
        run_rows, curve_rows = stored.record["rows"]
        runs = stored.table("runs.csv", run_rows, [*ARM_COLUMNS, "run", "objective"])
        curves = stored.table("curves.csv", curve_rows, [*ARM_COLUMNS, "steps", "objective"])
        return cls(runs, curves, stored.record["warnings"])

    def __str__(self) -> str:
        by_task = self.scores().pivot_table("score", "teacher", "task", sort=False)
        summary = self.summary()
        table = summary.join(by_task.rename(columns=short_name))
        paragraphs = [table.to_string(float_format="{:.2f}".format, na_rep="")]
        if summary["seeds"].min() == 1:
            paragraphs.append(ONE_SEED)
        paragraphs += [f"Warning: {text}" for text in self.warnings]
        return "\n\n".join(paragraphs)

    def _entries(self) -> Iterator["_Entry"]:
        objectives = {
            key: rows.pivot(index="seed", columns="run", values="objective").to_numpy()
            for key, rows in self.runs.groupby(["teacher", "task", "knowledge"], sort=False)
        }
        for (teacher, task, knowledge), own in objectives.items():
            random = objectives[RANDOM, task, "history"][0]
            heuristic = objectives[HEURISTIC, task, knowledge][0]
            yield _Entry(str(teacher), str(task), str(knowledge), own, random, heuristic)


class _Entry(NamedTuple):
    """This is one teacher on one task, beside the two teachers that set the scale."""

    teacher: str
    task: str
    knowledge: str
    #: A row for each seed, and a column for each run.
    objectives: Floats
    #: The objective in each run.
    random: Floats
    heuristic: Floats

    def scores(self) -> TaskScores:
        """Scale the objectives, so that random has 0 and the heuristic has 1."""
        unit = self.heuristic.mean() - self.random.mean()
        by_seed = (self.objectives.mean(axis=1) - self.random.mean()) / unit
        # The runs move both parts of that ratio. The delta method gives the net effect.
        gains = self.objectives.mean(axis=0) - self.random
        residuals = (gains - by_seed.mean() * (self.heuristic - self.random)) / unit
        runs = len(residuals)
        return TaskScores(by_seed, float(residuals.std(ddof=1) / np.sqrt(runs)), runs)


def _merged(parts: list[TaskScores]) -> TaskScores:
    """Join the seeds of one task, which are in two parts if they differ in what they know."""
    by_seed = np.concatenate([part.by_seed for part in parts])
    return TaskScores(by_seed, max(part.run_error for part in parts), parts[0].runs)
