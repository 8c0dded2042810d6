"""`benchmark` runs teachers on the fixed test curricula of the tasks."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from teachenv.evaluation.arms import Arm, labelled, make_arms
from teachenv.evaluation.benchmark_results import ARM_COLUMNS, HEURISTIC, RANDOM, Benchmark
from teachenv.evaluation.caveats import teacher_warnings
from teachenv.evaluation.comparison import Comparison, compare, plan
from teachenv.evaluation.results import Results
from teachenv.scenarios.scenario import Scenario
from teachenv.scenarios.tasks import BY_ID, TASKS, short_name, task_id
from teachenv.support.errors import InputError
from teachenv.support.randomness import Stream
from teachenv.support.workers import open_workers

#: A setting with several values is chosen on about this many reviews of each tuning student.
_TUNING_STEPS = 5000
#: The teachers on one task: under each label, an arm for each seed.
Entrants = dict[str, list[Arm]]


class _TaskPlan(NamedTuple):
    """This is the comparison on one task, whose arms are labelled by number."""

    comparison: Comparison
    #: The teacher, task, knowledge and seed behind each of those labels.
    arms: pd.DataFrame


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
    ids = _task_ids(tasks)
    entered, left_out = _enter(teachers, ids, may_leave_out=tasks is None)
    for text in left_out:
        warnings.warn(text, stacklevel=2)
    runs = []
    curves = []
    with open_workers(jobs, None) as workers:
        plans = [_plan_task(id, entrants) for id, entrants in entered.items()]
        compared = compare([each.comparison for each in plans], workers, progress)
        for task_plan, results in zip(plans, compared, strict=True):
            runs.append(_runs(task_plan, results))
            curves.append(_curves(task_plan, results))
    return Benchmark(
        pd.concat(runs, ignore_index=True),
        pd.concat(curves, ignore_index=True),
        [*left_out, *_teacher_warnings(entered)],
    )


def tested_scenario(id: str) -> Scenario:
    """Return the scenario of a task's test, which may differ from that of its training."""
    return Scenario.load(BY_ID[id].scenario, **BY_ID[id].test)


def _task_ids(tasks: Iterable[str] | None) -> list[str]:
    if tasks is None:
        tasks = TASKS
    elif isinstance(tasks, str):
        tasks = [tasks]
    return list(dict.fromkeys(map(task_id, tasks)))


def _enter(
    teachers: Any, ids: list[str], may_leave_out: bool
) -> tuple[dict[str, Entrants], list[str]]:
    """Return the teachers of each task, and a sentence for each task that one cannot take."""
    pairs = labelled(teachers)
    for label, spec in pairs:
        if label in (RANDOM, HEURISTIC) and spec != label:
            raise InputError(f"The label {label!r} is the benchmark's own. Choose another.")
    entered: dict[str, Entrants] = {}
    left_out = []
    for label, spec in dict(pairs).items():
        refusals = []
        for id in ids:
            try:
                arms = _seeds(label, spec, id)
            except InputError as error:
                refusals.append(f"{label} is left out of {short_name(id)}: {error}")
            else:
                entered.setdefault(id, {})[label] = arms
        if refusals and (not may_leave_out or len(refusals) == len(ids)):
            raise InputError(refusals[0])
        left_out += refusals
    entered = {id: entrants for id, entrants in entered.items() if any(entrants.values())}
    if not entered:
        raise InputError("There is no teacher for any of these tasks. Give one of each.")
    return entered, left_out


def _seeds(label: str, spec: Any, id: str) -> list[Arm]:
    """Return an arm for each of a teacher's seeds on one task.

    There is none if the teacher is given task by task, and this task is not among them.
    """
    if isinstance(spec, str | Path):
        folders = {task: Path(spec).expanduser() / short_name(task) for task in TASKS}
        by_task = {task: folder for task, folder in folders.items() if folder.is_dir()}
        spec = by_task or spec
    if isinstance(spec, Mapping):
        by_id = {task_id(name): own for name, own in spec.items()}
        spec = by_id.get(id, [])
    members = spec if isinstance(spec, list | tuple) else [spec]
    scenario = tested_scenario(id)
    return [arm for member in members for arm in make_arms({label: member}, scenario)]


def _plan_task(id: str, entrants: Entrants) -> _TaskPlan:
    """Plan the entrants' runs on one task, beside those of random and of its heuristics."""
    task = BY_ID[id]
    scenario = tested_scenario(id)
    scale = {RANDOM: make_arms(RANDOM, scenario), HEURISTIC: make_arms(task.heuristics, scenario)}
    arms: list[Arm] = []
    rows = {}
    for teacher, seeds in (scale | entrants).items():
        for seed, arm in enumerate(seeds):
            label = str(len(arms))
            arms.append(replace(arm, label=label, group=""))
            rows[label] = (teacher, id, arm.teacher.knowledge, seed)
    # Training measures its leads against the baseline, which therefore runs too.
    base = plan(scenario.protocol.baseline, scenario, runs=task.runs, students=1)
    tuning_sample = base.tuning_sample._replace(
        scenario=Scenario.load(task.scenario), runs=_TUNING_STEPS // scenario.steps
    )
    comparison = replace(
        base,
        arms=[*base.arms, *arms],
        sample=base.sample._replace(stream=Stream.BENCHMARK),
        tuning_sample=tuning_sample,
    )
    return _TaskPlan(comparison, pd.DataFrame.from_dict(rows, "index", columns=ARM_COLUMNS))


def _runs(task_plan: _TaskPlan, results: Results) -> pd.DataFrame:
    """Return one task's rows of `Benchmark.runs`."""
    objectives = results.runs.assign(objective=results.runs[results.scenario.objective])
    return _named(objectives, task_plan, ["run", "objective"])


def _curves(task_plan: _TaskPlan, results: Results) -> pd.DataFrame:
    """Return one task's rows of `Benchmark.curves`, from the leads over the baseline."""
    is_baseline = results.runs["teacher"] == task_plan.comparison.baseline
    baseline = results.runs.loc[is_baseline, results.scenario.objective].mean()
    objectives = results.training.assign(objective=baseline + results.training["lead"])
    return _named(objectives, task_plan, ["steps", "objective"])


def _named(table: pd.DataFrame, task_plan: _TaskPlan, columns: list[str]) -> pd.DataFrame:
    """Keep these columns, and replace each arm's number by what it stands for."""
    numbered = table[columns].assign(arm=table["teacher"])
    return numbered.join(task_plan.arms, on="arm", how="inner")[[*ARM_COLUMNS, *columns]]


def _teacher_warnings(entered: dict[str, Entrants]) -> list[str]:
    texts = []
    for id, entrants in entered.items():
        arms = [arm for seeds in entrants.values() for arm in seeds]
        texts += teacher_warnings(arms, tested_scenario(id))
    return list(dict.fromkeys(texts))
