"""`evaluate`: every teacher on the same students."""

from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count

from teachenv.evaluation.entrants import TUNING_STUDENTS, Entrant, enter, tune
from teachenv.evaluation.results import Results
from teachenv.evaluation.runs import BATCH_SIZE, Sample, Scores, score
from teachenv.evaluation.statistics import half_width
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.support.errors import InputError, one_of, whole_number
from teachenv.support.plugins import load_plugin
from teachenv.support.randomness import MAX_SEED, Stream
from teachenv.support.storage import versions
from teachenv.support.terminal import progress_bar

HEURISTICS = (
    "no-review",
    "random",
    "mu-back",
    "least-practised",
    "least-practised-multi",
    "greedy-multi:model=prior",
    "threshold",
    "threshold-multi",
    "greedy",
    "greedy-multi",
)
DECK_HEURISTICS = (
    "random",
    "round-robin",
    "pimsleur",
    "leitner",
    "sm2",
    "greedy:model=prior",
    "least-recall",
    "greedy",
)
MAX_RUNS = 1_000_000
MAX_STUDENTS = 1_000_000
MAX_READINGS = 500_000_000


def best_heuristic(scenario: Scenario) -> str:
    """The usual rival."""
    return "greedy" if scenario.is_deck else "greedy-multi"


def evaluate(
    teachers: Any = None,
    scenario: ScenarioLike = "standard",
    *,
    runs: int = 100,
    students: int = 500,
    seed: int = 0,
    baseline: str | None = None,
    tuning_runs: int | None = None,
    jobs: int = 1,
    batch_size: int = BATCH_SIZE,
    progress: bool = False,
) -> Results:
    """Compare teachers on `runs` curricula of `students` students each.

    `teachers` is a list of specs, Teachers, functions and Stable-Baselines3 models, or a
    mapping from labels to those. Settings with several values are first chosen on
    `tuning_runs` other curricula (by default runs x students, kept within 25 to 1,000).
    `baseline` is the label that differences are taken from.
    `jobs` (-1 for every core) and `batch_size` change no number.
    """
    scenario = Scenario.load(scenario)
    sample = Sample(
        scenario,
        whole_number("runs", runs, 1, MAX_RUNS),
        whole_number("students", students, 1, MAX_STUDENTS),
        whole_number("seed", seed, 0, MAX_SEED),
        Stream.EVALUATION,
    )
    if tuning_runs is None:
        tuning_runs = min(max(sample.runs * sample.students, 25), 1000)
    tuning_sample = sample._replace(
        runs=whole_number("tuning_runs", tuning_runs, 1, MAX_RUNS),
        students=TUNING_STUDENTS,
        stream=Stream.TUNING,
    )
    jobs = cpu_count() if jobs == -1 else whole_number("jobs (-1 for every core)", jobs, 1, 1024)
    batch_size = whole_number("batch_size", batch_size, 1, MAX_STUDENTS)

    if teachers is None:
        teachers = [
            *(DECK_HEURISTICS if scenario.is_deck else HEURISTICS),
            *load_plugin("agents", "shipped")(scenario),
        ]
    entrants, rival = enter(teachers, scenario), best_heuristic(scenario)
    ceiling = next((e.label for e in entrants if getattr(e.teacher, "is_ceiling", False)), None)
    if ceiling and rival not in (entrant.label for entrant in entrants):
        entrants = enter(rival, scenario) + entrants
    labels = [entrant.label for entrant in entrants]
    if baseline is None:
        baseline = rival if rival in labels else labels[0]
    one_of("baseline", baseline, labels)
    _check_size(entrants, sample, tuning_sample)

    tuning = tune(entrants, tuning_sample, jobs, batch_size, progress)
    scores = _score_beside_random(entrants, sample, jobs, batch_size, progress)
    record = {
        "teachers": labels,
        "runs": sample.runs,
        "students": sample.students,
        "seed": sample.seed,
        "tuning_runs": tuning_sample.runs,
        "tuning_students": tuning_sample.students,
        "baseline": baseline,
        "room": [rival, ceiling] if ceiling else None,
        "versions": versions(),
    }
    return Results(
        scenario=scenario,
        runs=_run_table(entrants, scores, scenario),
        curves=_curve_table(labels, scores, scenario),
        tuning=tuning,
        record=record,
    )


def _check_size(entrants: list[Entrant], sample: Sample, tuning_sample: Sample) -> None:
    tuned = sum(len(entrant.candidates) for entrant in entrants if len(entrant.candidates) > 1)
    rows = max(len(entrants) * sample.runs, tuned * tuning_sample.runs)
    readings = rows * len(sample.scenario.calendar.reading_days)
    if readings > MAX_READINGS:
        raise InputError(
            f"Teachers x runs x reading days is {readings:,}, and the limit is {MAX_READINGS:,}. "
            "Use fewer runs."
        )


def _score_beside_random(
    entrants: list[Entrant], sample: Sample, jobs: int, batch_size: int, progress: bool
) -> Scores:
    """Relative scores need `random`, whether or not it was asked for."""
    random = load_plugin("teachers", "random")
    teachers, rows = [random()], []
    for entrant in entrants:
        if type(entrant.teacher) is not random:
            teachers.append(entrant.teacher)
        rows.append(0 if type(entrant.teacher) is random else len(teachers) - 1)
    with progress_bar("Evaluating", sample.runs * sample.students, progress) as advance:
        acp, relative_acp, infeasible = score(teachers, sample, jobs, batch_size, advance)
    return Scores(acp[rows], relative_acp[rows], infeasible[rows])


def _run_table(entrants: list[Entrant], scores: Scores, scenario: Scenario) -> pd.DataFrame:
    runs, metrics = scores.infeasible.shape[1], scenario.calendar.readings

    def for_each_run(values: list[str]) -> Any:
        return np.repeat(np.array(values, object), runs)

    return pd.DataFrame(
        {
            "teacher": for_each_run([entrant.label for entrant in entrants]),
            "run": np.tile(np.arange(runs), len(entrants)),
            **{name: scores.metric(scenario, name).ravel() for name in metrics},
            **{f"relative_{name}": scores.metric(scenario, name, True).ravel() for name in metrics},
            "infeasible": scores.infeasible.ravel(),
            "knowledge": for_each_run([entrant.teacher.knowledge for entrant in entrants]),
            "actions": for_each_run([entrant.teacher.actions for entrant in entrants]),
            "settings": for_each_run([entrant.settings for entrant in entrants]),
            "group": for_each_run([entrant.group for entrant in entrants]),
        }
    )


def _curve_table(labels: list[str], scores: Scores, scenario: Scenario) -> pd.DataFrame:
    days = scenario.calendar.reading_days
    table = pd.DataFrame(
        {"teacher": np.repeat(labels, len(days)), "day": np.tile(days, len(labels))}
    )
    for name, series in (("acp", scores.acp), ("relative_acp", scores.relative_acp)):
        table[name] = series.mean(axis=1).ravel()
        table[f"{name}_ci"] = half_width(series.swapaxes(0, 1)).ravel()
    return table
