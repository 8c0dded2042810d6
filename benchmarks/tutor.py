"""A Tutor's `observe` and `next` in a class of 5,000 learners with 1.3 million answers.

The store is a temporary SQLite file. To time PostgreSQL, give the URL of an empty database for each
of the courses, in their order. The server's own CPU time then shows only on the clock.
"""

import sys
import tempfile
import time
from itertools import zip_longest

import numpy as np
import pandas as pd
from common import in_a_new_process, peak_megabytes, print_markdown

import teachenv

LEARNERS = 5000
ANSWERS_EACH = 260
ITEMS_MET = 180
DAY = 86_400
TERM = 58 * DAY
#: So many of the learners who were served last are then served again, in another order.
RETURNING = 500
COURSES = {
    "a deck of 4,280 cards": {"cards": 4280, "student": "spaced"},
    "a course of 40 skills": {
        "item_skills": [sorted({item % 40, item % 7}) for item in range(800)],
        "student": "spaced",
        "introduction_days": 0,
    },
}


def fill(course: str, store: str) -> float:
    """Store a term's answers, and return the seconds of CPU that `observe_log` took."""
    scenario = teachenv.Scenario(**COURSES[course])
    tutor = teachenv.Tutor(scenario, store=store)
    rng = np.random.default_rng(0)
    seconds = 0.0
    for learners in np.array_split(np.arange(LEARNERS), 10):
        items = []
        for _ in learners:
            met = rng.choice(scenario.items, ITEMS_MET, replace=False)
            items += [*met, *rng.choice(met, ANSWERS_EACH - ITEMS_MET)]
        log = {
            "learner": learners.repeat(ANSWERS_EACH),
            "item": items,
            "correct": rng.random(len(items)) < 0.8,
            "time": rng.uniform(0, TERM, len(items)),
        }
        start = time.process_time()
        tutor.observe_log(pd.DataFrame(log))
        seconds += time.process_time() - start
    return seconds


def medians(tutor: teachenv.Tutor, learners: np.ndarray, at: float) -> str:
    """Give each learner one answer and their next items. Return the CPU time, and the clock's."""
    marks = [(time.process_time(), time.perf_counter())]
    for learner in learners.tolist():
        tutor.observe(learner, learner % 100, learner % 5 > 0, at)
        tutor.next(learner, at)
        marks.append((time.process_time(), time.perf_counter()))
    cpu, clock = 1000 * np.median(np.diff(marks, axis=0), axis=0)
    return f"{cpu:.1f} ms ({clock:.1f})"


def serve(course: str, store: str) -> dict[str, object]:
    """Be a worker that starts on a full store, and serves every learner."""
    tutor = teachenv.Tutor(COURSES[course], exam=TERM + 14 * DAY, store=store)
    rng = np.random.default_rng(1)
    everyone = rng.permutation(LEARNERS)
    from_store = medians(tutor, everyone, TERM + 60)
    in_memory = medians(tutor, rng.permutation(everyone[-RETURNING:]), TERM + 120)
    return {
        "learner in memory": in_memory,
        "learner not in memory": from_store,
        "worker's peak": f"{peak_megabytes():.0f} MB",
    }


def costs(course: str, url: str | None) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        store = url or f"{folder}/class.sqlite"
        seconds = in_a_new_process(fill, course, store)
        served = in_a_new_process(serve, course, store)
    kind = "PostgreSQL" if url else "SQLite"
    return {"course": course, "store": kind, **served, "observe_log": f"{seconds:.0f} s"}


if __name__ == "__main__":
    rows = [costs(course, url) for course, url in zip_longest(COURSES, sys.argv[1:])]
    print_markdown("Median CPU time of observe and next, and in brackets the clock's", rows)
