"""This module shows a benchmark's scores as tables, and its learning curves as a figure."""

import math
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from teachenv.evaluation.benchmark_results import HEURISTIC, ONE_SEED, RANDOM, Benchmark
from teachenv.report.charts import GREY, Chart, label
from teachenv.report.page import Section, section_title
from teachenv.report.styles import line_style
from teachenv.report.tables import Code, Table, interval, number
from teachenv.scenarios.tasks import short_name

_MEANING = (
    "A score is 0 for random, and 1 for the task's reference heuristic that knows as much as the "
    "teacher. IQM is the mean of the middle half of a teacher's scores, with every task weighing "
    "the same."
)


def benchmark_sections(folder: Path, name: str) -> list[Section]:
    """Return the section of a report for a stored benchmark."""
    results = Benchmark.load(folder)
    parts: list[Table | Chart] = [score_table(results), lead_table(results)]
    if len(results.curves):
        parts.append(curves_chart(results))
    return [Section(section_title("Benchmark", name), name, parts)]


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
    notes = ["In brackets is a 95% interval that covers the seeds and the test curricula."]
    if summary["seeds"].min() == 1:
        notes.append(ONE_SEED)
    if summary["tasks"].nunique() > 1:
        notes.append("Compare two IQMs only if they are over the same tasks.")
    return Table("scores", "Scores", rows, 1, notes, [_MEANING], results.warnings)


def lead_table(results: Benchmark) -> Table:
    """Show each task's own objective, and each teacher's lead over the reference heuristic."""
    rows = []
    for _, row in results.scores().iterrows():
        is_heuristic = row["teacher"] == HEURISTIC
        spread = f"{row['lowest']:.2f} to {row['highest']:.2f}"
        rows.append(
            {
                "task": short_name(row["task"]),
                "teacher": "reference heuristic" if is_heuristic else Code(row["teacher"]),
                "knows": row["knowledge"],
                "objective": f"{row['objective']:.3f}",
                "minus the heuristic": "" if is_heuristic else interval(row, "lead", "+.3f"),
                "seeds": row["seeds"],
                "scores of the seeds": spread if row["seeds"] > 1 else "",
            }
        )
    note = (
        "± is the half-width of a 95% interval that covers the seeds and the test curricula. "
        "With one seed it can cover only the curricula."
    )
    return Table("leads", "Each task's own objective", rows, 3, [note])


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
                scaled = (curve["objective"] - floor) / (rival - floor)
                scores = scaled.groupby(curve["steps"] / 1e6)
                style: dict[str, Any] = line_style(str(teacher)) | {"marker": ""}
                (lines[label(teacher)],) = axes.plot(scores.mean(), **style)
                low = scores.min()
                high = scores.max()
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
