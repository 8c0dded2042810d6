"""Measure how an evaluation's cost grows with students, runs and skills, and falls with jobs."""

import statistics
import tempfile
import time
from pathlib import Path

from common import (
    command_seconds,
    in_a_new_process,
    keep_to_one_core,
    peak_megabytes,
    print_markdown,
)

import teachenv

TEACHERS = ["random", "mu-back:mu=1", "threshold-multi:theta=0.2", "greedy", "greedy-multi"]
#: Each is a number of runs, and of students in a run.
SIZES = [(100, 500), (100, 5000), (1000, 500), (20_000, 1), (200_000, 1)]
SKILLS = (10, 20, 40, 70, 100)
LONG_COMMAND = "evaluate --runs 200 --quiet"
REPEATS = 3


def evaluation(runs: int, students: int) -> tuple[float, float, float]:
    """Return the seconds to evaluate and store, and the megabytes of memory and of runs.csv."""
    keep_to_one_core()
    with tempfile.TemporaryDirectory() as folder:
        teachenv.evaluate(TEACHERS, runs=2, students=2).save(Path(folder, "warm"))
        out = Path(folder, "out")
        start = time.perf_counter()
        teachenv.evaluate(TEACHERS, runs=runs, students=students).save(out)
        seconds = time.perf_counter() - start
        return seconds, peak_megabytes(), (out / "runs.csv").stat().st_size / 2**20


def samples() -> None:
    """Print the median costs of each size of sample."""
    measured = {size: [] for size in SIZES}
    for _ in range(REPEATS):  # The sizes take turns, so that a busy spell does not hit one alone.
        for size in SIZES:
            measured[size].append(in_a_new_process(evaluation, *size))
    rows = []
    for (runs, students), repeats in measured.items():
        seconds, peak, stored = map(statistics.median, zip(*repeats, strict=True))
        rows.append(
            {
                "runs x students": f"{runs:,} x {students:,}",
                "time": f"{seconds:.1f} s",
                "peak memory": f"{peak:.0f} MB",
                "runs.csv": f"{stored:.1f} MB",
            }
        )
    print_markdown("Students and runs", rows)


def course(skills: int) -> dict[str, object]:
    """Return a table's row of the time for each student, on a course of that many skills."""
    keep_to_one_core()
    scenario = teachenv.Scenario(skills=skills)
    teachenv.evaluate("greedy-multi", scenario, runs=1, students=1)
    row: dict[str, object] = {"skills": skills, "reviews": scenario.steps}
    for label, runs, students in (("100 students a run", 20, 100), ("1 student a run", 2000, 1)):
        start = time.perf_counter()
        teachenv.evaluate("greedy-multi", scenario, runs=runs, students=students)
        row[label] = f"{1000 * (time.perf_counter() - start) / (runs * students):.2f} ms"
    return row | {"peak memory": f"{peak_megabytes():.0f} MB"}


def jobs() -> None:
    """Print how much faster a long evaluation is with two jobs than with one."""
    one = command_seconds(f"{LONG_COMMAND} --out results --jobs 1")
    two = command_seconds(f"{LONG_COMMAND} --out results --jobs 2")
    speed_up = one / two
    print(f"\nteachenv {LONG_COMMAND}: {one:.0f} s, and {two:.0f} s with two jobs: {speed_up:.2f}x")


if __name__ == "__main__":
    samples()
    print_markdown("Skills", [in_a_new_process(course, skills) for skills in SKILLS])
    jobs()
