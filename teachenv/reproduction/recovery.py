"""This topic asks whether `fit` finds the true effect of practice in an adaptive tutor's log.

Such a tutor asks weak learners more often, so that practice can look useless or harmful.
"""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from teachenv.fitting.fit import fit
from teachenv.fitting.prediction import predict
from teachenv.logs.reading import read_log
from teachenv.report.tables import Table
from teachenv.reproduction.bench import Bench, Part
from teachenv.reproduction.tutored_logs import MEMORIES, TEST_TIME, TUTORS, TutoredCourse
from teachenv.support.arrays import Floats

PRACTICES = (0, 2, 8)
KINDS = ("spaced", "das3h", "retrieval")
LEARNERS = 1000
_LEAST_LEARNERS = 20
SEEDS = range(10, 13)


def parts(bench: Bench) -> Iterator[Part]:
    """Yield a table with a row for each true memory and tutor, and a column for each kind."""
    cases = list(product(MEMORIES, TUTORS))
    learners = max(bench.size(LEARNERS), _LEAST_LEARNERS)
    seeds = SEEDS[:1] if bench.is_quick else SEEDS
    jobs = (
        partial(errors, memory, tutor, kind, seed, learners)
        for (memory, tutor), kind, seed in product(cases, KINDS, seeds)
    )
    shape = (len(cases), len(KINDS), len(seeds), len(PRACTICES))
    by_case = np.reshape(list(bench.workers.run(jobs)), shape)
    rows = []
    for (memory, tutor), by_kind in zip(cases, by_case, strict=True):
        row = {"true memory": memory, "tutor": tutor}
        for kind, by_seed in zip(KINDS, by_kind, strict=True):
            row[f"{kind}: largest error"] = f"{np.abs(by_seed).max():.3f}"
        rows.append(row)
    yield Table("recovery", "Largest errors in the chance of passing a test", rows, 2)


def errors(memory: str, tutor: str, kind: str, seed: int, learners: int) -> Floats:
    """Fit a kind to a tutor's log, and return its error in the chance of passing a later test.

    There is an error for each number of PRACTICES before the test.
    """
    course = TutoredCourse(MEMORIES[memory], seed)
    log = read_log(course.log(TUTORS[tutor], learners), time_unit="seconds")
    scenario = fit(log, kind).scenario
    found = []
    for practices in PRACTICES:
        schedule = read_log(course.schedule(practices, 2 * learners), time_unit="seconds")
        answers = predict(schedule, scenario, "simulated")
        at_test = answers["p_correct"][answers["time"] == TEST_TIME]
        found.append(at_test.mean() - course.truth(practices))
    return np.array(found)
