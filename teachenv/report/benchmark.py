"""This module shows a benchmark's scores as tables, and its learning curves as a figure."""

import math
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from teachenv.evaluation.benchmark_results import HEURISTIC, ONE_SEED, RANDOM, Benchmark
from teachenv.evaluation.benchmark_runs import tested_scenario
from teachenv.report.charts import GREY, Chart, label
from teachenv.report.page import Section, section_title
from teachenv.report.styles import line_style
from teachenv.report.tables import Code, Table, interval, number
from teachenv.scenarios.tasks import BY_ID, short_name

_MEANING = (
    "A score is 0 for random, and 1 for the task's reference heuristic that knows as much as the "
    "teacher. IQM is the mean of the middle half of a teacher's scores, with every task weighing "
    "the same."
)


def benchmark_sections(folder: Path, name: str) -> list[Section]:
    """Return the section of a report for a stored benchmark."""
    results = Benchmark.load(folder)
    parts: list[Table | Chart] = [*benchmark_tables(results)]
    if len(results.curves):
        parts.append(curves_chart(results))
    return [Section(section_title("Benchmark", name), name, parts)]


def benchmark_tables(results: Benchmark) -> list[Table]:
    """Return the tables that show some teachers among the published ones."""
    results = results.with_published()
    scores = results.scores()
    tables = [score_table(results), lead_table(scores), second_student_table(scores)]
    return [table for table in tables if table.rows]


def score_table(results: Benchmark) -> Table:
    """Show each teacher's IQM, and its score on each task."""
    summary = results.summary().sort_values(["tasks", "iqm"], ascending=False)
    by_task = results.scores().pivot_table("score", "teacher", "task", sort=False)
    rows = []
    for teacher, row in summary.iterrows():
        cells = {
            "teacher": Code(teacher),
            "IQM": f"{row['iqm']:.2f} ({row['low']:.2f} to {row['high']:.2f})",
        }
        for task in by_task.columns:
            cells[short_name(task)] = number(by_task[task][str(teacher)], ".2f")
        rows.append(cells)
    notes = ["In brackets is a 95% interval that covers the seeds and the test students."]
    if summary["seeds"].min() == 1:
        notes.append(ONE_SEED)
    if summary["tasks"].nunique() > 1:
        notes.append("Compare two IQMs only if they are over the same tasks.")
    return Table("scores", "Scores", rows, 1, notes, [_MEANING], results.warnings)


def lead_table(scores: pd.DataFrame) -> Table:
    """Show each task's own objective, and each teacher's lead over the reference heuristic."""
    rows = []
    for _, row in _in_order(scores).iterrows():
        spread = f"{row['lowest']:.2f} to {row['highest']:.2f}"
        rows.append(
            {
                "task": _task_name(row["task"]),
                "teacher": _teacher_name(row),
                "knows": row["knowledge"],
                "objective": f"{row['objective']:.3f}",
                "minus the heuristic": _lead(row, "lead"),
                "never reviewed": number(row["never_reviewed"], ".0%"),
                "students": f"{row['runs']:,}",
                "seeds": row["seeds"],
                "scores of the seeds": spread if row["seeds"] > 1 else "",
            }
        )
    notes = [
        "± is the half-width of a 95% interval that covers the seeds and the test students. "
        "With one seed it can cover only the students."
    ]
    if scores.groupby("task")["runs"].nunique().max() > 1:
        notes.append(
            "Of a teacher that met fewer students, compare the lead and not the objective."
        )
    if not all(BY_ID[id].needs_feedback for id in scores["task"]):
        notes.append("† needs no feedback: with full knowledge, a plan made at once loses nothing.")
    return Table("leads", "Each task's own objective", rows, 3, notes)


def second_student_table(scores: pd.DataFrame) -> Table:
    """Show the history teachers on both kinds of student, beside the cards that they showed."""
    rows = []
    for _, row in _in_order(scores.dropna(subset="second_objective")).iterrows():
        cards = tested_scenario(row["task"]).skills
        rows.append(
            {
                "task": short_name(row["task"]),
                "teacher": _teacher_name(row),
                "objective": f"{row['objective']:.3f}",
                "lead": _lead(row, "lead"),
                "cards shown": f"{cards * (1 - row['never_reviewed']):.1f}",
                "second: objective": f"{row['second_objective']:.3f}",
                "second: lead": _lead(row, "second_lead"),
                "second: cards shown": f"{cards * (1 - row['second_never_reviewed']):.1f}",
            }
        )
    note = "The second student is another kind, fitted to the same people. No teacher knows of it."
    return Table("second-student", "On a second kind of student", rows, 2, [note])


def _in_order(scores: pd.DataFrame) -> pd.DataFrame:
    """Put the rows in the order of the tasks, and on each from the least lead to the greatest."""
    places = scores["task"].map(list(BY_ID).index)
    return scores.assign(place=places).sort_values(["place", "knowledge", "lead"])


def _task_name(id: str) -> str:
    """Return a task's name, with a mark if it needs no feedback."""
    return short_name(id) + ("" if BY_ID[id].needs_feedback else "†")


def _teacher_name(row: Any) -> str:
    return "reference heuristic" if row["teacher"] == HEURISTIC else Code(row["teacher"])


def _lead(row: Any, column: str) -> str:
    return "" if row["teacher"] == HEURISTIC else interval(row, column)


def curves_chart(results: Benchmark) -> Chart:
    """Draw a panel for each task, with each teacher's score against its steps of training."""
    means = results.scores().set_index(["teacher", "task", "knowledge"])["objective"]
    tasks = list(dict.fromkeys(results.curves["task"]))
    columns = min(len(tasks), 4)
    rows = math.ceil(len(tasks) / columns)

    def draw(figure: Figure) -> None:
        lines = {}
        for place, task in enumerate(tasks, 1):
            axes = figure.add_subplot(rows, columns, place)
            own = results.curves[results.curves["task"] == task]
            for (teacher, knowledge), curve in own.groupby(["teacher", "knowledge"], sort=False):
                floor = means[RANDOM, task, "history"]
                rival = means[HEURISTIC, task, knowledge]
                # The seeds may have been validated at different steps.
                by_seed = curve.pivot_table("objective", "steps", "seed").interpolate("index")
                scores = (by_seed.dropna().rename(lambda steps: steps / 1e6) - floor) / (
                    rival - floor
                )
                style: dict[str, Any] = line_style(str(teacher)) | {"marker": ""}
                (lines[label(teacher)],) = axes.plot(scores.mean(axis=1), **style)
                low = scores.min(axis=1)
                high = scores.max(axis=1)
                axes.fill_between(low.index, low, high, color=style["color"], alpha=0.15, lw=0)
            axes.axhline(1, color=GREY, linewidth=0.7, linestyle=":")
            axes.set_title(short_name(task))
            axes.set_ylim(bottom=max(axes.get_ylim()[0], -0.1))
        figure.legend(lines.values(), lines, loc="outside upper center", ncols=4)
        figure.supxlabel("millions of steps of training", size="medium")
        figure.supylabel("score", size="medium")

    caption = (
        "From the validation curricula, which for LargeCourse and UnknownStudent are of other "
        "sizes or kinds than the test's. A band spans the seeds, and 1 is the heuristic."
    )
    size = (1.5 + 2.2 * columns, 0.8 + 2.2 * rows)
    return Chart("learning-curves", "Learning curves", caption, draw, size)
