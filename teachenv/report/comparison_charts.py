"""These figures show how teachers differ: in the end, over time, and by skill."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from teachenv.evaluation.results import Results, trained_teachers
from teachenv.evaluation.seeds import ONE_SEED
from teachenv.report.charts import GREY, Chart, add_legend, label, plot_band
from teachenv.report.scenario_charts import mark_skills
from teachenv.report.styles import line_style
from teachenv.report.tables import interval, metric_name

_BANDS = "Bands are 95% intervals over runs, not over training seeds."
_KNOWLEDGE: dict[str, tuple[dict[str, Any], str]] = {
    "full": ({"marker": "o", "markersize": 5}, "knows the student"),
    "history": (
        {"marker": "s", "markersize": 5, "markerfacecolor": "white"},
        "sees only the history",
    ),
}
#: Differences below this share of the largest are also shown close up.
_CLOSE = 0.1


def paired_differences(results: Results) -> Chart:
    """Draw each teacher's lead over the baseline, with its interval."""
    objective = results.scenario.objective
    baseline = results.record["baseline"]
    column = f"{objective}_diff"
    name = metric_name(objective)
    rows = results.summary().drop(baseline).sort_values(column, kind="stable")
    is_close = rows[column].abs() < _CLOSE * rows[column].abs().max()

    def draw(figure: Figure) -> None:
        panels = figure.subplots(1, 2 if is_close.any() else 1, sharey=True, squeeze=False)[0]
        _plot_intervals(panels[0], rows, column)
        if is_close.any():
            _plot_intervals(panels[1], rows.where(is_close), column)
            panels[1].set_title("the nearest, close up")
        panels[0].set_yticks(range(len(rows)), map(label, rows.index))
        panels[0].set_ylim(-0.6, len(rows) - 0.4)
        values = panels[-1].secondary_yaxis("right")
        values.set_yticks(range(len(rows)), [interval(row, column) for _, row in rows.iterrows()])
        values.tick_params(length=0)
        values.spines["right"].set_visible(False)
        keys = [
            Line2D([], [], ls="", color=GREY, label=text, **look)
            for look, text in _KNOWLEDGE.values()
        ]
        figure.legend(handles=keys, loc="outside upper center", ncols=2)
        figure.supxlabel(f"{name} minus that of {label(baseline)}", size="medium")

    caption = (
        f"{name} minus that of {baseline} on the same students, with 95% intervals over runs. "
        "These, and not the overlap of two teachers' own intervals, show who is ahead."
    )
    if trained_teachers(results):
        caption += f" {ONE_SEED}"
    size = (8.5, 1.4 + 0.24 * len(rows))
    return Chart("paired-differences", "Paired differences", caption, draw, size)


def over_time(results: Results, column: str, teachers: Sequence[str] | None = None) -> Chart:
    """Draw each teacher's "acp" or "relative_acp" against the day."""
    scenario = results.scenario
    is_relative = column != "acp"
    reading = scenario.protocol.reading
    name = f"relative {reading}" if is_relative else reading
    tests = scenario.calendar.readings[scenario.objective]
    is_shaded = len(tests) < len(scenario.calendar.reading_days)
    teachers = teachers or results.record["teachers"]
    hides_no_review = is_relative and "no-review" in teachers and len(teachers) > 2
    shown = [teacher for teacher in teachers if not (hides_no_review and teacher == "no-review")]

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        curves = results.curves.groupby("teacher")
        for teacher in shown:
            rows = curves.get_group(teacher)
            plot_band(axes, rows["day"], rows, column, teacher, **line_style(teacher))
        if is_shaded:
            axes.axvspan(tests[0], tests[-1], color="#eeeeee", linewidth=3, zorder=0)
            axes.annotate(
                metric_name(scenario.objective),
                (tests.mean(), 1),
                ha="center",
                va="bottom",
                xycoords=("data", "axes fraction"),
                color=GREY,
            )
        axes.set(xlabel="day", ylabel=name)
        add_legend(figure, axes)

    if not is_relative:
        meaning = f"The chance of recalling a {scenario.protocol.unit}, averaged over them all."
    elif results.record.get("ratio_of_means"):
        meaning = "The gain over random, as a share of random's mean recall on days when that is "
        meaning += "1% or more."
    else:
        meaning = "The gain over random on the same student and day, as a share of random's recall."
    caption = f"{meaning} {_BANDS}"
    if is_shaded:
        caption += " The objective averages the shaded days."
    if hides_no_review:
        caption += " no-review is left out, as it would set the scale."
    title = f"{name[0].upper()}{name[1:]} over time"
    return Chart(column.replace("_", "-"), title, caption, draw, (6, 3.8))


def by_skill(results: Results) -> Chart:
    """Draw each teacher's objective on each skill."""
    scenario = results.scenario
    name = metric_name(scenario.objective)
    unit = scenario.protocol.unit

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        scores = results.skills.groupby("teacher")
        for teacher in results.record["teachers"]:
            rows = scores.get_group(teacher)
            plot_band(axes, rows["skill"], rows, scenario.objective, teacher, **line_style(teacher))
        axes.set_ylabel(name)
        mark_skills(axes.xaxis, scenario)
        add_legend(figure, axes)

    caption = f"The objective, as if it counted one {unit} only. {_BANDS}"
    return Chart("by-skill", f"{name} by {unit}", caption, draw, (6, 3.8))


def training_curves(training: pd.DataFrame, baseline: str = "greedy-multi") -> Chart:
    """Draw each training's lead on its validation curricula, against its steps."""

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        curves = training.groupby("teacher")
        axes.axhline(0, color=GREY, linewidth=0.8)
        for teacher in training["teacher"].unique():
            rows = curves.get_group(teacher)
            plot_band(axes, rows["steps"], rows, "lead", teacher, **line_style(teacher))
        axes.set(xlabel="reviews trained on", ylabel=f"objective minus that of {baseline}", xlim=0)
        axes.xaxis.set_major_locator(MaxNLocator(5))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        add_legend(figure, axes)

    caption = (
        "On the validation curricula of each teacher's own training scenario, against "
        f"{baseline}, the best published heuristic. {_BANDS} The highest point became the "
        "teacher, so it flatters: report a comparison with the strongest heuristic instead."
    )
    return Chart("training-curves", "Training curves", caption, draw, (6, 3.4))


def _plot_intervals(axes: Axes, rows: pd.DataFrame, column: str) -> None:
    """Draw a row for each teacher, with a mark that shows what it knows."""
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.grid(axis="y", color="#eeeeee")
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.ticklabel_format(axis="x", scilimits=(-4, 4))
    for place, (teacher, row) in enumerate(rows.iterrows()):
        if pd.notna(row[column]):
            look = _KNOWLEDGE[row["knowledge"]][0] | {"color": line_style(teacher)["color"]}
            axes.errorbar(row[column], place, xerr=row[f"{column}_ci"], ls="", capsize=2, **look)
