"""Measure how the time and memory of a fit grow with its log.

Give the folder of algebra05.tsv to time that log too (by default ../shared/logs).
"""

import tempfile
import time
from pathlib import Path

from common import data_folder, in_a_new_process, peak_megabytes, print_markdown

import teachenv

#: A simulated log has one curriculum, since `simulate_log` takes the students of one run.
COURSE = teachenv.Scenario.load("atypical", answers="drawn")


def costs(path: Path, q_matrix: Path | None = None) -> dict[str, object]:
    """Read a log, fit it with the defaults, and return a table's row of what that cost."""
    teachenv.fit(teachenv.simulate_log(COURSE, students=5))  # Compiles.
    start = time.process_time()
    log = teachenv.read_log(path, q_matrix=q_matrix)
    reading = time.process_time() - start
    teachenv.fit(log)
    return {
        "log": path.stem,
        "rows": f"{log.rows:,}",
        "reading": f"{reading:.1f} s",
        "all": f"{time.process_time() - start:.1f} s",
        "peak memory": f"{peak_megabytes():,.0f} MB",
    }


def write_log(students: int, path: Path) -> None:
    teachenv.simulate_log(COURSE, students=students).to_csv(path, index=False)


def main() -> None:
    logs = data_folder("logs")
    rows = []
    if logs.exists():
        rows.append(in_a_new_process(costs, logs / "algebra05.tsv", logs / "algebra05_q_mat.npz"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "simulated.csv")
        for students in (3_500, 35_000):
            in_a_new_process(write_log, students, path)
            rows.append(in_a_new_process(costs, path))
    print_markdown("A default fit, in CPU time", rows)


if __name__ == "__main__":
    main()
