"""docs/results/real-logs.md: whether `fit` finds the true effect of practice in a tutor's log."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from teachenv.fitting.fit import fit
from teachenv.fitting.prediction import predict
from teachenv.logs.reading import read_log
from teachenv.report.tables import Table
from teachenv.reproduction.bench import Bench, Part
from teachenv.reproduction.tutored_logs import MEMORIES, TEST_TIME, TUTORS, Course
from teachenv.support.arrays import Floats

PRACTICES = (0, 2, 8)
KINDS = ("spaced", "das3h")
LEARNERS = 1000
SEEDS = range(10, 13)


def parts(bench: Bench) -> Iterator[Part]:
    cases = list(product(MEMORIES, TUTORS))
    learners = max(bench.size(LEARNERS), 20)
    seeds = SEEDS[: 1 if bench.is_quick else None]
    jobs = (
        partial(errors, *each, learners)
        for each in ((*case, k, s) for case in cases for k in KINDS for s in seeds)
    )
    found = np.reshape(list(bench.workers.run(jobs)), (len(cases), len(KINDS), len(seeds), -1))
    rows = []
    for (memory, tutor), by_kind in zip(cases, found, strict=True):
        row = {"true memory": memory, "tutor": tutor}
        for kind, each in zip(KINDS, by_kind, strict=True):
            row[f"{kind}: mean errors"] = ", ".join(f"{error:+.3f}" for error in each.mean(axis=0))
            row[f"{kind}: largest"] = f"{np.abs(each).max():.3f}"
        rows.append(row)
    yield Table("recovery", "Errors in the chance of passing after 0, 2 and 8 practices", rows, 2)


def errors(memory: str, tutor: str, kind: str, seed: int, learners: int) -> Floats:
    course = Course(MEMORIES[memory], seed)
    found = []
    fitted = fit(read_log(course.log(TUTORS[tutor], learners), time_unit="seconds"), kind).scenario
    for practices in PRACTICES:
        schedule = read_log(course.schedule(practices, 2 * learners), time_unit="seconds")
        answers = predict(schedule, fitted, "simulated")
        found.append(
            answers["p_correct"][answers["time"] == TEST_TIME].mean() - course.truth(practices)
        )
    return np.array(found)
