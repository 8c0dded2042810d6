"""`benchmark`: teachers on the tasks' fixed test curricula, scaled by random and the heuristics."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.stats import trim_mean

from teachenv.evaluation.arms import Arm, labelled, make_arms
from teachenv.evaluation.comparison import Comparison, compare, plan
from teachenv.evaluation.statistics import half_width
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
HEURISTIC = "best heuristic"
_ARM = ["teacher", "task", "knowledge", "seed"]
_RESAMPLES = 1000
_TUNING_STEPS = 5000


@dataclass(frozen=True, eq=False)
class Benchmark:
    """What `benchmark` found. A score is 0 for random and 1 for the heuristic that knows as much.

    Args:
        runs: the objective in each test run, for each teacher, task and seed of training.
        curves: for teachers from `train`, the objective against steps, from their validation.
        warnings: on the tasks that a teacher was left out of.
    """

    runs: pd.DataFrame
    curves: pd.DataFrame
    warnings: list[str]

    def scores(self) -> pd.DataFrame:
        """A row for each teacher and task. `lead` is over the heuristic, in the objective."""
        rows = []
        for (teacher, task, knowledge), own, floor, rival in self._blocks():
            lead = (own - rival).mean(axis=0)
            by_seed = _scaled(own, floor, rival)
            rows.append(
                {"teacher": teacher, "task": task, "knowledge": knowledge, "seeds": len(own)}
                | {"objective": own.mean(), "lead": lead.mean(), "lead_ci": float(half_width(lead))}
                | {"score": by_seed.mean(), "lowest": by_seed.min(), "highest": by_seed.max()}
            )
        return pd.DataFrame(rows)

    def summary(self) -> pd.DataFrame:
        """Each teacher's interquartile mean over tasks and seeds, with a 95% bootstrap interval."""
        rng = np.random.default_rng(0)
        found = dict[str, list[tuple[Floats, Floats]]]()
        for (teacher, *_), own, floor, rival in self._blocks():
            seeds, runs = own.shape
            weights = rng.multinomial(runs, np.full(runs, 1 / runs), _RESAMPLES).T / runs
            again = ((own - floor) @ weights) / ((rival - floor) @ weights)
            again = np.take_along_axis(again, rng.integers(seeds, size=again.shape), axis=0)
            found.setdefault(teacher, []).append((_scaled(own, floor, rival), again))
        rows = {}
        for teacher in [name for name in found if name not in (RANDOM, HEURISTIC)]:
            scores, again = map(np.concatenate, zip(*found[teacher], strict=True))
            low, high = np.quantile(trim_mean(again, 0.25), [0.025, 0.975])
            rows[teacher] = len(found[teacher]), trim_mean(scores, 0.25), low, high
        return pd.DataFrame.from_dict(rows, "index", columns=["tasks", "iqm", "low", "high"])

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
        table = self.summary().join(by_task.rename(columns=short_name))
        return table.to_string(float_format="{:.2f}".format, na_rep="")

    def _blocks(self) -> Iterator[tuple[tuple[Any, ...], Floats, Floats, Floats]]:
        """(seeds, runs) objectives, with (runs,) those of random and of the heuristic."""
        blocks = {
            key: rows.pivot(index="seed", columns="run", values="objective").to_numpy()
            for key, rows in self.runs.groupby(_ARM[:3], sort=False)
        }
        for (teacher, task, knowledge), own in blocks.items():
            floor = blocks[RANDOM, task, "history"]
            rival = blocks[HEURISTIC, task, knowledge]
            yield (teacher, task, knowledge), own, floor[0], rival[0]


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
    return Benchmark(
        pd.concat(runs, ignore_index=True), pd.concat(curves, ignore_index=True), left_out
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


def _scaled(own: Floats, floor: Floats, rival: Floats) -> Floats:
    return np.asarray((own.mean(axis=1) - floor.mean()) / (rival.mean() - floor.mean()))
