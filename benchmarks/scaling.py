"""How the cost of an evaluation grows with students, runs and skills, and falls with jobs."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import in_a_new_process, keep_to_one_core, peak_megabytes, print_markdown

import teachenv

TEACHERS = ["random", "mu-back:mu=1", "threshold-multi:theta=0.2", "greedy", "greedy-multi"]
SIZES = [(100, 500), (100, 5000), (1000, 500), (20_000, 1), (200_000, 1)]
SKILLS = (10, 20, 40, 70, 100)
LONG = ["evaluate", "--runs", "200", "--quiet"]
REPEATS = 3


def evaluation(runs: int, students: int) -> tuple[float, float, float]:
    """Seconds to evaluate and store, peak memory, and the size of runs.csv."""
    keep_to_one_core()
    with tempfile.TemporaryDirectory() as folder:
        teachenv.evaluate(TEACHERS, runs=2, students=2).save(Path(folder, "warm"))
        start = time.perf_counter()
        teachenv.evaluate(TEACHERS, runs=runs, students=students).save(out := Path(folder, "out"))
        seconds = time.perf_counter() - start
        return seconds, peak_megabytes(), (out / "runs.csv").stat().st_size / 2**20


def samples() -> None:
    measured = [[in_a_new_process(evaluation, *size) for size in SIZES] for _ in range(REPEATS)]
    rows = []
    for (runs, students), repeats in zip(SIZES, zip(*measured, strict=True), strict=True):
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
    def seconds(count: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "teachenv", *LONG, "--out", folder]
            start = time.perf_counter()
            subprocess.run([*command, "--jobs", str(count)], check=True, capture_output=True)
            return time.perf_counter() - start

    one = seconds(1)
    two = seconds(2)
    print(
        f"\nteachenv {' '.join(LONG)}: {one:.0f} s, and {two:.0f} s with two jobs: {one / two:.2f}x"
    )


if __name__ == "__main__":
    samples()
    print_markdown("Skills", [in_a_new_process(course, skills) for skills in SKILLS])
    jobs()
