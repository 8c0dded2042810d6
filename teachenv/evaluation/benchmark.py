"""`benchmark` runs teachers on the fixed test students of the tasks."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from teachenv.evaluation.arms import Arm, labelled, make_arms
from teachenv.evaluation.benchmark_results import HEURISTIC, RANDOM, Benchmark
from teachenv.evaluation.benchmark_runs import Sitter, measure, tested_scenario
from teachenv.evaluation.caveats import teacher_warnings
from teachenv.evaluation.comparison import Comparison, plan, tuned
from teachenv.evaluation.published import ARM_COLUMNS, CURVE_COLUMNS, joined_curves, published_on
from teachenv.scenarios.scenario import Scenario
from teachenv.scenarios.tasks import BY_ID, TASKS, short_name, task_id
from teachenv.support.errors import InputError
from teachenv.support.workers import Workers, open_workers
from teachenv.teachers.protocol import Teacher
from teachenv.teachers.specs import ready_teacher

#: A setting with several values is chosen on about this many reviews of each tuning student.
_TUNING_STEPS = 5000
#: The teachers on one task: under each label, an arm for each seed.
Entrants = dict[str, list[Arm]]


def benchmark(
    teachers: Any, tasks: Iterable[str] | None = None, *, jobs: int = 1, progress: bool = False
) -> Benchmark:
    """Score teachers on the tasks. The runs of `random` and the heuristics come with teachenv.

    Args:
        teachers: as for `evaluate`. One that differs between tasks is a folder with a folder for
            each, named as the task is, or else a mapping from tasks to a teacher or a list of
            its seeds, under a label.
        tasks: ids or names. By default all those that a teacher can take.
        jobs, progress: as for `evaluate`.
    """
    ids = _task_ids(tasks)
    teachers = dict(labelled(teachers))
    for label, spec in teachers.items():
        if label in (RANDOM, HEURISTIC) and spec != label:
            raise InputError(f"The label {label!r} is the benchmark's own. Choose another.")
    entered, left_out = enter(teachers, ids, may_leave_out=tasks is None)
    for text in left_out:
        warnings.warn(text, stacklevel=2)
    scale = [published_on(id, [RANDOM, HEURISTIC])[0] for id in entered]
    with open_workers(jobs, None) as workers:
        runs, curves = score_entrants(entered, workers, progress)
    is_scale = runs["teacher"] == RANDOM
    return Benchmark(
        pd.concat([*scale, runs[~is_scale]], ignore_index=True),
        curves,
        [*left_out, *_teacher_warnings(entered)],
    )


def score_entrants(
    entered: dict[str, Entrants], workers: Workers, progress: bool, most_runs: int | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tune and run the teachers of each task, and return their runs and their learning curves.

    With `most_runs`, they meet only so many of the first test students.
    """
    comparisons = tuned([_comparison(*each) for each in entered.items()], workers, progress)
    sitters = []
    names: list[dict[str, Any]] = []
    for (id, entrants), comparison in zip(entered.items(), comparisons, strict=True):
        runs = min(BY_ID[id].runs, most_runs or BY_ID[id].runs)
        seeds = [(label, seed) for label, arms in entrants.items() for seed in range(len(arms))]
        for (label, seed), arm in zip(seeds, comparison.arms, strict=True):
            sitters.append(Sitter(arm.teacher, id, runs))
            row = label, id, arm.teacher.knowledge, seed
            names.append(dict(zip(ARM_COLUMNS, row, strict=True)))
    tables = measure(sitters, workers, progress)
    runs_tables = [
        table.assign(**name)[[*ARM_COLUMNS, *table]]
        for name, table in zip(names, tables, strict=True)
    ]
    return pd.concat(runs_tables, ignore_index=True), _curves(sitters, names, workers)


def _task_ids(tasks: Iterable[str] | None) -> list[str]:
    if tasks is None:
        tasks = TASKS
    elif isinstance(tasks, str):
        tasks = [tasks]
    return list(dict.fromkeys(map(task_id, tasks)))


def enter(
    teachers: dict[str, Any], ids: list[str], may_leave_out: bool
) -> tuple[dict[str, Entrants], list[str]]:
    """Return the teachers of each task, and a sentence for each task that one cannot take."""
    entered: dict[str, Entrants] = {}
    left_out = []
    for label, spec in teachers.items():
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


def _comparison(id: str, entrants: Entrants) -> Comparison:
    """Return the comparison that tunes a task's entrants, which it labels by number."""
    scenario = Scenario.load(BY_ID[id].scenario)
    arms = [arm for seeds in entrants.values() for arm in seeds]
    numbered = [replace(arm, label=str(number), group="") for number, arm in enumerate(arms)]
    return replace(
        plan(RANDOM, scenario, tuning_runs=_TUNING_STEPS // scenario.steps), arms=numbered
    )


def _curves(sitters: list[Sitter], names: list[dict[str, Any]], workers: Workers) -> pd.DataFrame:
    """Return the learning curves of the teachers that have one.

    Training measures leads over a baseline. Its objective on the test turns them into objectives.
    """
    curves = [getattr(sitter.teacher, "training_curve", None) for sitter in sitters]
    baselines = {
        sitter.task: sitter._replace(teacher=_baseline_of(sitter.task))
        for sitter, curve in zip(sitters, curves, strict=True)
        if curve is not None
    }
    tables = measure(list(baselines.values()), workers, progress=False)
    means = {id: table["objective"].mean() for id, table in zip(baselines, tables, strict=True)}
    return joined_curves(
        [
            curve.assign(**name, objective=means[name["task"]] + curve["lead"])[CURVE_COLUMNS]
            for name, curve in zip(names, curves, strict=True)
            if curve is not None
        ]
    )


def _baseline_of(id: str) -> Teacher:
    scenario = tested_scenario(id)
    return ready_teacher(scenario.protocol.baseline, scenario)[0]


def _teacher_warnings(entered: dict[str, Entrants]) -> list[str]:
    texts = []
    for id, entrants in entered.items():
        arms = [arm for seeds in entrants.values() for arm in seeds]
        texts += teacher_warnings(arms, tested_scenario(id))
    return list(dict.fromkeys(texts))
