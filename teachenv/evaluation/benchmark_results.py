"""`Benchmark` holds teachers' objectives on the tasks, and scales and sums them up."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from teachenv.evaluation.benchmark_runs import MEASURES
from teachenv.evaluation.iqm import TaskScores, iqm, iqm_interval
from teachenv.evaluation.published import ARM_COLUMNS, CURVE_COLUMNS, joined_curves, published_on
from teachenv.evaluation.statistics import lead_over_seeds
from teachenv.scenarios.tasks import TASKS, short_name
from teachenv.support.arrays import Floats
from teachenv.support.folders import Contents, FolderFormat
from teachenv.support.storage import PathLike, versions

FORMAT = FolderFormat(
    "benchmark.json",
    version=1,
    required={"rows": tuple[int, int], "warnings": list[str]},
)
RANDOM = "random"
#: The label of each task's reference heuristic: the best rule without search that we knew of.
HEURISTIC = "best heuristic"
ONE_SEED = (
    "Where a teacher has one seed, its interval covers only the test students. If it was trained, "
    "one seed cannot say how another training would do: score several."
)
#: It ends the label of a published teacher among a user's own.
PUBLISHED = " (published)"


@dataclass(frozen=True, eq=False)
class Benchmark:
    """This is what `benchmark` found.

    A score is 0 for random, and 1 for the task's heuristic that knows as much as the teacher.

    Args:
        runs: the objective in each test run, for each teacher, task and seed of training. It also
            has the share of skills never reviewed, and both again on a task's second student.
        curves: for teachers from `train`, the objective against steps, from their validation.
        warnings: on the tasks that a teacher was left out of, and on the fits that it rests on.
    """

    runs: pd.DataFrame
    curves: pd.DataFrame
    warnings: list[str]

    @classmethod
    def published(cls) -> Self:
        """Return the runs of the reference teachers, which come with teachenv."""
        runs, curves = zip(*map(published_on, TASKS), strict=True)
        return cls(pd.concat(runs, ignore_index=True), joined_curves(curves), [])

    def with_published(self) -> Self:
        """Return these teachers among the published ones, whose labels end in "(published)".

        A task gets none if its scale is not today's, as in a benchmark that an old release stored.
        """
        runs = [self.runs]
        for id, own in self.runs.groupby("task", sort=False):
            published, _ = published_on(str(id))
            if _have_one_scale(own, published):
                others = published[~published["teacher"].isin([RANDOM, HEURISTIC])]
                others = others.assign(teacher=others["teacher"] + PUBLISHED)
                runs.append(others[~others["teacher"].isin(own["teacher"])])
        return replace(self, runs=pd.concat(runs, ignore_index=True))

    def scores(self) -> pd.DataFrame:
        """Return a row for each teacher and task. `lead` is over the heuristic, in the objective.

        `lead_ci` covers the seeds and the test runs. With one seed it can cover only the runs.
        The columns that begin with `second` are on the second student, if the task has one.
        """
        rows = []
        for entry in self._entries():
            lead, lead_ci = lead_over_seeds(entry.objectives, entry.heuristic[None])
            second = entry.measures["second_objective"]
            second_lead, second_lead_ci = lead_over_seeds(second, entry.second_heuristic[None])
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
                    "runs": len(entry.heuristic),
                    "never_reviewed": entry.measures["never_reviewed"].mean(),
                    "second_objective": second.mean(),
                    "second_lead": second_lead,
                    "second_lead_ci": second_lead_ci,
                    "second_never_reviewed": entry.measures["second_never_reviewed"].mean(),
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
        curves = stored.table("curves.csv", curve_rows, CURVE_COLUMNS)
        return cls(runs, curves, stored.record["warnings"])

    def __str__(self) -> str:
        among_published = self.with_published()
        by_task = among_published.scores().pivot_table("score", "teacher", "task", sort=False)
        summary = among_published.summary()
        table = summary.join(by_task.rename(columns=short_name))
        paragraphs = [table.to_string(float_format="{:.2f}".format, na_rep="")]
        if self.summary()["seeds"].min() == 1:
            paragraphs.append(ONE_SEED)
        paragraphs += [f"Warning: {text}" for text in self.warnings]
        return "\n\n".join(paragraphs)

    def _entries(self) -> Iterator["_Entry"]:
        # An old release stored only the objective.
        runs = self.runs.reindex(columns=[*ARM_COLUMNS, "run", *MEASURES])
        measures = {}
        for key, rows in runs.groupby(["teacher", "task", "knowledge"], sort=False):
            by_seed = rows.pivot(index="seed", columns="run", values=MEASURES)
            measures[key] = {name: by_seed[name].to_numpy() for name in MEASURES}
        for (teacher, task, knowledge), own in measures.items():
            met = slice(own["objective"].shape[1])  # A slow teacher may meet only the first ones.
            heuristic = measures[HEURISTIC, task, knowledge]
            yield _Entry(
                str(teacher),
                str(task),
                str(knowledge),
                own,
                random=measures[RANDOM, task, "history"]["objective"][0, met],
                heuristic=heuristic["objective"][0, met],
                second_heuristic=heuristic["second_objective"][0, met],
            )


def _have_one_scale(runs: pd.DataFrame, other_runs: pd.DataFrame) -> bool:
    """Return whether two tables of one task have the same runs of the heuristics."""
    ours, theirs = (
        each[each["teacher"] == HEURISTIC].sort_values(["knowledge", "run"])["objective"]
        for each in (runs, other_runs)
    )
    return len(ours) == len(theirs) and np.allclose(ours, theirs)


class _Entry(NamedTuple):
    """This is one teacher on one task, beside the two teachers that set the scale."""

    teacher: str
    task: str
    knowledge: str
    #: Each has a row for each seed, and a column for each run.
    measures: dict[str, Floats]
    #: The objective in each run.
    random: Floats
    heuristic: Floats
    second_heuristic: Floats

    @property
    def objectives(self) -> Floats:
        return self.measures["objective"]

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
