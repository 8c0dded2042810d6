"""`benchmark`: teachers on the tasks' fixed test curricula, scaled by random and the heuristics."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from teachenv.evaluation.arms import Arm, labelled, make_arms
from teachenv.evaluation.caveats import teacher_warnings
from teachenv.evaluation.comparison import Comparison, compare, plan
from teachenv.evaluation.iqm import TaskScores, iqm, iqm_interval
from teachenv.evaluation.statistics import lead_over_seeds
from teachenv.scenarios.scenario import Scenario
from teachenv.scenarios.tasks import BY_ID, TASKS, short_name, task_id
from teachenv.support.arrays import Floats
from teachenv.support.errors import InputError
from teachenv.support.folders import Contents, FolderFormat
from teachenv.support.randomness import Stream
from teachenv.support.storage import PathLike, versions
from teachenv.support.workers import open_workers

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
_ARM = ["teacher", "task", "knowledge", "seed"]
_TUNING_STEPS = 5000


@dataclass(frozen=True, eq=False)
class Benchmark:
    """What `benchmark` found. A score is 0 for random and 1 for the heuristic that knows as much.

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
        runs = stored.table("runs.csv", run_rows, [*_ARM, "run", "objective"])
        curves = stored.table("curves.csv", curve_rows, [*_ARM, "steps", "objective"])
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


def benchmark(
    teachers: Any, tasks: Iterable[str] | None = None, *, jobs: int = 1, progress: bool = False
) -> Benchmark:
    """Score teachers on the tasks.

    Args:
        teachers: as for `evaluate`. One that differs between tasks is a folder with a folder for
            each, named as the task is, or else a mapping from tasks to a teacher or a list of
            its seeds, under a label.
        tasks: ids or names. By default all those that a teacher can take.
        jobs, progress: as for `evaluate`.
    """
    ids = TASKS if tasks is None else [tasks] if isinstance(tasks, str) else tasks
    ids = list(dict.fromkeys(map(task_id, ids)))
    pairs = labelled(teachers)
    if reserved := {RANDOM, HEURISTIC} & {label for label, spec in pairs if spec != label}:
        raise InputError(f"The label {reserved.pop()!r} is the benchmark's own. Choose another.")
    entered = dict[str, dict[str, list[Arm]]]()
    left_out = []
    for label, spec in dict(pairs).items():
        refusals = []
        for id in ids:
            try:
                entered.setdefault(id, {})[label] = _seeds(label, spec, id)
            except InputError as error:
                refusals.append(f"{label} is left out of {short_name(id)}: {error}")
        if refusals and (tasks is not None or len(refusals) == len(ids)):
            raise InputError(refusals[0])
        left_out += refusals
    entered = {id: own for id, own in entered.items() if any(own.values())}
    if not entered:
        raise InputError("There is no teacher for any of these tasks. Give one of each.")
    for text in left_out:
        warnings.warn(text, stacklevel=2)
    with open_workers(jobs, None) as workers:
        planned = [_comparison(id, own) for id, own in entered.items()]
        results = compare([comparison for comparison, _ in planned], workers, progress)
        runs, curves = zip(*map(_tables, planned, results), strict=True)
    caveats = [
        text
        for id, own in entered.items()
        for arms in own.values()
        for text in teacher_warnings(arms, tested_scenario(id))
    ]
    return Benchmark(
        pd.concat(runs, ignore_index=True),
        pd.concat(curves, ignore_index=True),
        [*left_out, *dict.fromkeys(caveats)],
    )


def tested_scenario(id: str) -> Scenario:
    return Scenario.load(BY_ID[id].scenario, **BY_ID[id].test)


def _seeds(label: str, spec: Any, id: str) -> list[Arm]:
    """Empty if the teacher is one for each task, and has none for this."""
    if isinstance(spec, str | Path):
        folders = {each: Path(spec).expanduser() / short_name(each) for each in TASKS}
        spec = {each: path for each, path in folders.items() if path.is_dir()} or spec
    if isinstance(spec, Mapping):
        spec = {task_id(name): own for name, own in spec.items()}.get(id, [])
    members = spec if isinstance(spec, list | tuple) else [spec]
    return [arm for each in members for arm in make_arms({label: each}, tested_scenario(id))]


def _comparison(id: str, entered: dict[str, list[Arm]]) -> tuple[Comparison, pd.DataFrame]:
    """With the teacher, task, knowledge and seed behind each of its arms' labels."""
    task = BY_ID[id]
    scenario = tested_scenario(id)
    own = {RANDOM: make_arms(RANDOM, scenario)}
    own |= {HEURISTIC: make_arms(task.heuristics, scenario)} | entered
    arms = [(name, seed, arm) for name in own for seed, arm in enumerate(own[name])]
    rows = [(name, id, arm.teacher.knowledge, seed) for name, seed, arm in arms]
    # Training measures its leads against the baseline, which therefore runs too.
    base = plan(scenario.protocol.baseline, scenario, runs=task.runs, students=1)
    tuning = base.tuning_sample._replace(
        scenario=Scenario.load(task.scenario), runs=_TUNING_STEPS // scenario.steps
    )
    numbered = [replace(arm, label=str(place), group="") for place, (*_, arm) in enumerate(arms)]
    comparison = replace(
        base,
        arms=[*base.arms, *numbered],
        sample=base.sample._replace(stream=Stream.BENCHMARK),
        tuning_sample=tuning,
    )
    return comparison, pd.DataFrame(rows, [arm.label for arm in numbered], _ARM)


def _tables(
    planned: tuple[Comparison, pd.DataFrame], results: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    comparison, arms = planned
    name = results.scenario.objective
    runs = results.runs.rename(columns={"teacher": "arm", name: "objective"})
    runs = runs[["arm", "run", "objective"]]
    baseline = runs.loc[runs["arm"] == comparison.baseline, "objective"].mean()
    curves = results.training.rename(columns={"teacher": "arm"})
    curves = curves.assign(objective=baseline + curves["lead"])
    return (
        runs.join(arms, on="arm", how="inner")[[*_ARM, "run", "objective"]],
        curves.join(arms, on="arm", how="inner")[[*_ARM, "steps", "objective"]],
    )
