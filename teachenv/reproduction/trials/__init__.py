"""This topic asks whether fitted students pick the winners that people did in randomised trials.

Each kind of student is fitted to one arm of a trial. It then takes both arms on the simulator, with
its own answers and times. Replaying the logged schedules instead would be biased, since they depend
on the answers. The designs were worked out from the authors' code and logs.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import pandas as pd

from teachenv.fitting.kinds import KINDS
from teachenv.reproduction.bench import Bench, Part
from teachenv.reproduction.trials import active_teaching, logged, scorecard
from teachenv.support.terminal import progress_bar

FILES = (
    logged.COLD_START_TRIALS,
    logged.COLD_START_ITEMS,
    logged.SPEAK_SMART_TRIALS,
    active_teaching.TOTALS,
)
#: For a trial with logs: the fits to each arm, and the students who are simulated for each fit.
REFITS = 20
STUDENTS = 200
#: For active teaching: the students in each group of a kind's pool, and the samples matched.
GROUP_SIZE = 30
MATCHINGS = 200


def parts(bench: Bench) -> Iterator[Part]:
    assert bench.people
    trials = logged.ColdStart(bench.people), logged.SpeakSmart(bench.people)
    people = {trial.name: trial.people() for trial in trials}
    for teacher in active_teaching.MODEL_BASED:
        people[teacher] = active_teaching.people(bench.people, teacher)

    sizes = bench.size(MATCHINGS), bench.size(GROUP_SIZE)
    jobs = [partial(_matched, kind, bench.people, *sizes) for kind in KINDS]
    sizes = bench.size(REFITS), bench.size(STUDENTS)
    for trial in trials:
        jobs += [partial(_fitted, kind, trial, *sizes) for kind in KINDS]
    results = []
    with progress_bar("Replicating", len(jobs), bench.progress) as advance:
        for rows in bench.local_workers.run(jobs):
            results.append(rows)
            advance(1)
    refits = pd.DataFrame(chain.from_iterable(results))

    yield scorecard.table(people, refits)
    yield scorecard.chart(people, refits)
    yield scorecard.table_of_fitted_arms(people, refits)


def _fitted(
    kind: str, trial: logged.LoggedTrial, refits: int, students: int
) -> list[dict[str, object]]:
    """Return the rows of a kind's fits to each arm of a trial with logs."""
    rows: list[dict[str, object]] = []
    for arm in trial.arms:
        rows += _rows(trial.name, kind, arm, trial.refits(kind, arm, refits, students))
    return rows


def _matched(kind: str, folder: Path, matchings: int, group_size: int) -> list[dict[str, object]]:
    """Return the rows of a kind's matches to each arm of active teaching."""
    teachers = active_teaching.CONTROL, *active_teaching.MODEL_BASED
    pool = active_teaching.pool(kind, group_size, teachers)
    rows: list[dict[str, object]] = []
    for teacher in active_teaching.MODEL_BASED:
        people = active_teaching.people(folder, teacher)
        for arm in people:
            rows += _rows(teacher, kind, arm, active_teaching.refits(people, pool, arm, matchings))
    return rows


def _rows(
    trial: str, kind: str, fitted_to: str, refits: Iterable[scorecard.Arms]
) -> Iterator[dict[str, object]]:
    """Yield a row for each refit and arm, with the means of its students' totals."""
    labels = {"trial": trial, "kind": kind, "fitted_to": fitted_to}
    for number, arms in enumerate(refits):
        for arm, totals in arms.items():
            yield labels | {"refit": number, "arm": arm} | dict(totals.mean())
