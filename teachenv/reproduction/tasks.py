"""This topic scores the reference teachers on the benchmark's tasks."""

from collections.abc import Iterator
from dataclasses import replace

from teachenv.evaluation.benchmark_results import HEURISTIC, RANDOM, Benchmark
from teachenv.report.benchmark import curves_chart, score_table
from teachenv.report.tables import Code, Table, interval
from teachenv.reproduction import references
from teachenv.reproduction.bench import Bench, Part
from teachenv.reproduction.references import PLANNER, PPO
from teachenv.scenarios.tasks import BY_ID, short_name

_HEADINGS = {RANDOM: RANDOM, HEURISTIC: "heuristic", PPO: PPO, PLANNER: PLANNER}
#: The README shows only these rows and columns of the table of objectives.
_README_TASKS = ("Standard", "Timing", "Diagnosis", "Pacing", "LargeCourse")
_README_COLUMNS = ("task", RANDOM, "heuristic", PPO)


def parts(bench: Bench) -> Iterator[Part]:
    """Yield the table of objectives, its excerpt for the README, the scores and the curves."""
    results = references.all_scores(bench)
    rows = _objectives(results)
    yield Table("tasks", "Each task's objective, and PPO's lead over the heuristic", rows, 2)
    excerpt = [
        {column: row[column] for column in _README_COLUMNS}
        for row in rows
        if row["task"] in _README_TASKS
    ]
    yield Table("headline", "The README's excerpt of that table", excerpt)
    yield replace(score_table(results), name="task-scores")
    yield replace(curves_chart(results), name="task-curves")


def _objectives(results: Benchmark) -> list[dict[str, str]]:
    """Return a row for each task, with the heuristic that knows as much as its PPO does."""
    scores = results.scores()
    rows = []
    for id, task in BY_ID.items():
        own = scores[scores["task"] == id]
        own = own[(own["teacher"] != HEURISTIC) | (own["knowledge"] == task.knowledge)]
        own = own.set_index("teacher")
        rows.append(
            {"task": Code(short_name(id)), "knows": task.knowledge}
            | {heading: f"{own['objective'][name]:.3f}" for name, heading in _HEADINGS.items()}
            | {"PPO's lead": interval(own.loc[PPO], "lead", "+.3f")}
        )
    return rows
