"""`evaluate` plans a comparison, tunes its teachers, and runs them all on the same students."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import pandas as pd

from teachenv.evaluation.arms import Arm, make_arms
from teachenv.evaluation.caveats import teacher_warnings
from teachenv.evaluation.results import Results
from teachenv.evaluation.runs import BATCH_SIZE, Evaluation, Sample, count_students, score_all
from teachenv.evaluation.tabulation import evaluation_tables, tuning_tables
from teachenv.scenarios.protocols import COURSE
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.support.errors import InputError, one_of, whole_number
from teachenv.support.plugins import load_plugin
from teachenv.support.randomness import MAX_SEED, Stream
from teachenv.support.storage import versions
from teachenv.support.terminal import progress_bar
from teachenv.support.workers import Workers, open_workers

HEURISTICS = COURSE.heuristics
MAX_RUNS = 1_000_000
MAX_STUDENTS = 1_000_000
MAX_ROWS = 50_000_000
TUNING_STUDENTS = 4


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
    cluster: Any = None,
    batch_size: int = BATCH_SIZE,
    progress: bool = False,
) -> Results:
    """Compare teachers on the same simulated students.

    Args:
        teachers: a list of specs, Teachers, functions and models, or a mapping from labels to them.
        scenario: anything that `Scenario.load` takes.
        runs, students, seed: how many curricula, how many students on each, and what fixes them.
        baseline: the label that differences are taken from.
        tuning_runs: other curricula, on which settings with several values are first chosen. By
            default runs x students, kept within 25 to 1,000.
        jobs, cluster, batch_size: the processes (-1 for every core) or a Dask cluster, and the
            students simulated at once. They change no number.
        progress: show progress on standard error.
    """
    batch_size = whole_number("batch_size", batch_size, 1, MAX_STUDENTS)
    with open_workers(jobs, cluster) as workers:
        comparison = plan(
            teachers,
            scenario,
            runs=runs,
            students=students,
            seed=seed,
            baseline=baseline,
            tuning_runs=tuning_runs,
        )
        (results,) = compare([comparison], workers, progress, batch_size)
    return results


@dataclass(frozen=True)
class Comparison:
    """This is a comparison that has been checked, and not yet run."""

    arms: list[Arm]
    sample: Sample
    tuning_sample: Sample
    baseline: str
    #: The labels of the usual rival and of the planner, if that takes part.
    headroom: list[str] | None = None

    def only(self, arm: Arm) -> "Comparison":
        """Return the same comparison with just one of its teachers."""
        return replace(self, arms=[arm], baseline=arm.label, headroom=None)

    @property
    def undecided(self) -> list[Arm]:
        """Return the teachers that have several settings to try."""
        return [arm for arm in self.arms if len(arm.candidates) > 1]

    @property
    def arguments(self) -> dict[str, Any]:
        """Return what the results' record says about how they were made."""
        arguments: dict[str, Any] = {
            "teachers": [arm.label for arm in self.arms],
            "runs": self.sample.runs,
            "students": self.sample.students,
            "seed": self.sample.seed,
            "tuning_runs": self.tuning_sample.runs,
            "tuning_students": self.tuning_sample.students,
            "baseline": self.baseline,
            "room": self.headroom,
        }
        warnings = teacher_warnings(self.arms, self.sample.scenario)
        if warnings:
            arguments["warnings"] = warnings
        trained = [arm.label for arm in self.arms if getattr(arm.teacher, "_is_trained", False)]
        if trained:
            arguments["trained"] = trained
        return arguments


def default_teachers(scenario: Scenario) -> list[str]:
    """Return the protocol's heuristics, and any shipped teachers with their strongest rivals."""
    learned = load_plugin("agents", "shipped")(scenario)
    # Those rivals are slow, so they come only where there is a lead to check.
    protocol = scenario.protocol
    rivals = protocol.rivals(scenario.curriculum.most_skills_on_item) if learned else ()
    return list(dict.fromkeys([*protocol.heuristics, *rivals, *learned]))


def plan(
    teachers: Any,
    scenario: ScenarioLike,
    *,
    runs: int = 100,
    students: int = 500,
    seed: int = 0,
    baseline: str | None = None,
    tuning_runs: int | None = None,
) -> Comparison:
    """Check the arguments of `evaluate` and build its teachers, without running anything."""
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
    arms = make_arms(default_teachers(scenario) if teachers is None else teachers, scenario)
    rival = scenario.protocol.baseline
    ceiling = next((arm.label for arm in arms if arm.teacher.is_ceiling), None)
    if ceiling and rival not in (arm.label for arm in arms):  # The headroom starts from it.
        arms = make_arms(rival, scenario) + arms
    labels = [arm.label for arm in arms]
    if baseline is None:
        baseline = rival if rival in labels else labels[0]
    baseline = one_of("baseline", baseline, labels)
    headroom = [rival, ceiling] if ceiling else None
    comparison = Comparison(arms, sample, tuning_sample, baseline, headroom)
    _check_size(comparison)
    return comparison


def _check_size(comparison: Comparison) -> None:
    tried = sum(len(arm.candidates) for arm in comparison.undecided)
    tuning_rows = tried * comparison.tuning_sample.runs
    rows = max(len(comparison.arms) * comparison.sample.runs, tuning_rows)
    if rows > MAX_ROWS:
        raise InputError(
            f"Teachers x runs is {rows:,}, and the limit is {MAX_ROWS:,}. Use fewer runs."
        )


def compare(
    comparisons: Sequence[Comparison],
    workers: Workers,
    progress: bool = False,
    batch_size: int = BATCH_SIZE,
) -> Iterator[Results]:
    """Tune all the comparisons, then give each one's results as soon as it has been run."""
    tunings = _tune(comparisons, workers, progress, batch_size)
    decided = [
        _with_chosen_settings(comparison, tables["tuning"])
        for comparison, tables in zip(comparisons, tunings, strict=True)
    ]
    evaluations = [_evaluation_of(comparison) for comparison in decided]
    libraries = versions()
    with progress_bar("Evaluating", count_students(evaluations), progress) as advance:
        scored = score_all(evaluations, workers, batch_size, advance)
        for comparison, tuning, scores in zip(decided, tunings, scored, strict=True):
            scenario = comparison.sample.scenario
            arms = comparison.arms
            tables = evaluation_tables(arms, _score_rows(arms), scores, scenario) | tuning
            record = comparison.arguments | {"versions": libraries}
            if scores.is_ratio_of_means:
                record["ratio_of_means"] = True
            yield Results(scenario, record, **tables)


def tuned(comparisons: Sequence[Comparison], workers: Workers, progress: bool) -> list[Comparison]:
    """Return the comparisons with only the best of each teacher's settings left."""
    tunings = _tune(comparisons, workers, progress, BATCH_SIZE)
    return [
        _with_chosen_settings(comparison, tables["tuning"])
        for comparison, tables in zip(comparisons, tunings, strict=True)
    ]


def _tune(
    comparisons: Sequence[Comparison], workers: Workers, progress: bool, batch_size: int
) -> list[dict[str, pd.DataFrame]]:
    """Try every setting on the tuning runs, and return each comparison's two tuning tables."""
    random = load_plugin("teachers", "random")
    evaluations = []
    for comparison in comparisons:
        candidates = [each for arm in comparison.undecided for each in arm.candidates.values()]
        if candidates:
            evaluations.append(Evaluation([random(), *candidates], comparison.tuning_sample))
    tables = []
    is_shown = progress and bool(evaluations)
    with progress_bar("Tuning", count_students(evaluations), is_shown) as advance:
        scored = score_all(evaluations, workers, batch_size, advance)
        for comparison in comparisons:
            scores = next(scored) if comparison.undecided else None
            tables.append(tuning_tables(comparison.undecided, scores, comparison.sample.scenario))
    return tables


def _with_chosen_settings(comparison: Comparison, tuning: pd.DataFrame) -> Comparison:
    """Leave each tuned teacher only the setting that did best."""
    if tuning.empty:
        return comparison
    best = tuning[tuning["chosen"]]
    chosen = dict(zip(best["teacher"], best["settings"], strict=True))
    arms = [arm.keeping(chosen.get(arm.label, arm.settings)) for arm in comparison.arms]
    return replace(comparison, arms=arms)


def _evaluation_of(comparison: Comparison) -> Evaluation:
    """Put random first, once, whether or not it is listed. Relative scores need it."""
    random = load_plugin("teachers", "random")
    others = [arm.teacher for arm in comparison.arms if not _is_random(arm)]
    return Evaluation([random(), *others], comparison.sample)


def _score_rows(arms: list[Arm]) -> list[int]:
    """Return each arm's place among the teachers of `_evaluation_of`."""
    later_rows = count(1)
    return [0 if _is_random(arm) else next(later_rows) for arm in arms]


def _is_random(arm: Arm) -> bool:
    return type(arm.teacher) is load_plugin("teachers", "random")
